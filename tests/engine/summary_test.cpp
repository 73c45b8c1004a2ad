#include "engine/explore/summary.h"

#include <gtest/gtest.h>

namespace rerunproof {
namespace {

Status status_after(std::uint64_t hits, std::uint64_t misses) {
  CheckResult result{.id = "io-error"};
  settle(result, {}, {.planned = hits, .cases = hits, .own_cases = hits, .hits = hits, .misses = misses}, {});
  return result.status;
}

TEST(Settling, ACheckWhoseFaultsMostlyMissedIsInconclusive) {
  EXPECT_EQ(status_after(5, 5), Status::Pass);
  EXPECT_EQ(status_after(5, 6), Status::Inconclusive);
  EXPECT_EQ(status_after(0, 6), Status::Inconclusive);
}

}  // namespace
}  // namespace rerunproof

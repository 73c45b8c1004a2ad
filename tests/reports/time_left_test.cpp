#include "reports/render/time_left.h"

#include <gmock/gmock.h>

namespace rerunproof::test {
namespace {

using namespace std::chrono_literals;

WorkReading reading(std::chrono::milliseconds at, std::uint64_t done) {
  return {std::chrono::steady_clock::time_point(at), done};
}

TEST(TimeLeft, FollowsThePaceSinceTheFirstReading) {
  EXPECT_EQ(time_left(reading(0s, 0), reading(10s, 25), 100), 30s);
  EXPECT_EQ(time_left(reading(60s, 50), reading(70s, 55), 100), 90s);
}

TEST(TimeLeft, IsNeverZeroWhileWorkIsLeft) { EXPECT_EQ(time_left(reading(0s, 0), reading(2s, 999), 1000), 1s); }

TEST(TimeLeft, IsUnknownUntilThereIsAPace) {
  EXPECT_EQ(time_left(reading(0s, 1), reading(60s, 2), 100), std::nullopt);
  EXPECT_EQ(time_left(reading(0s, 0), reading(200ms, 50), 100), std::nullopt);
  EXPECT_EQ(time_left(reading(0s, 9), reading(60s, 3), 100), std::nullopt);
}

TEST(TimeLeft, IsUnknownWithNoTotalOrNothingLeft) {
  for (const std::uint64_t total : {0U, 20U, 25U})
    EXPECT_EQ(time_left(reading(0s, 0), reading(10s, 25), total), std::nullopt) << total;
}

TEST(TimeLeft, IsSaidInAUnitThatFits) {
  EXPECT_EQ(time_left_phrase(99s), "about 99 s left");
  EXPECT_EQ(time_left_phrase(100s), "about 2 min left");
  EXPECT_EQ(time_left_phrase(150min), "about 2.5 h left");
}

}  // namespace
}  // namespace rerunproof::test

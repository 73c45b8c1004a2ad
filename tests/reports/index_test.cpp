#include "reports/gate/index.h"

#include <gtest/gtest.h>

namespace rerunproof::test {
namespace {
using namespace std::chrono_literals;

TEST(SharedBudget, PassesOnWhatIsLeftAndStarvesNoPipeline) {
  EXPECT_EQ(share_of_budget(60s, 0s, 3, 3), 20s);
  EXPECT_EQ(share_of_budget(60s, 10s, 3, 2), 25s);
  EXPECT_EQ(share_of_budget(60s, 50s, 3, 2), 20s);
  EXPECT_EQ(share_of_budget(60s, 90s, 3, 1), 20s);
}

}  // namespace
}  // namespace rerunproof::test

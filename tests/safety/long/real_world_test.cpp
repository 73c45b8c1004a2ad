#include "tests/safety/real_world.h"

namespace rerunproof::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Safety, GeneratedPipelines, GeneratedPipelines::settings());

TEST_P(GeneratedPipelines, LeaveTheRealWorldAsItWasWithManySeeds) {
  for (std::uint64_t seed = 3; seed <= 14; ++seed) expect_nothing_touched(seed, seed % 4 == 0 ? 0 : 12);
}

}  // namespace
}  // namespace rerunproof::test

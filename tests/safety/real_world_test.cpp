#include "tests/safety/real_world.h"

namespace rerunproof::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Safety, GeneratedPipelines, GeneratedPipelines::settings());

TEST_P(GeneratedPipelines, LeaveTheRealFilesServersAndProcessesAsTheyWere) {
  expect_nothing_touched(1, 0);
  expect_nothing_touched(2, 12);
}

}  // namespace
}  // namespace rerunproof::test

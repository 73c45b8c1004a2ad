#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

TEST(BaselineDepth, IsAdoptedUnlessAFlagOrTheConfigChooses) {
  const Project project;
  ASSERT_EQ(project.run_config(merging("none"), "--only determinism --depth light --out old").status, 0);
  const std::string options = "--only determinism --baseline old/report.json";
  const auto is_light = [](const Checked& checked) {
    EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
    return checked.report.coverage.light;
  };
  EXPECT_TRUE(is_light(project.run(options)));
  EXPECT_FALSE(is_light(project.run(options + " --depth full")));
  EXPECT_FALSE(is_light(project.run_config(merging("none", "depth: full"), options)));
  ASSERT_EQ(project.run_config(merging("none"), "--only determinism --depth quick --out old").status, 0);
  EXPECT_TRUE(project.run(options).report.coverage.quick);
}

}  // namespace
}  // namespace rerunproof::test

#include <gmock/gmock.h>

#include "model/text.h"
#include "tests/records/system/verdict.h"
#include "tests/support/optional_tool.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;

class SqlExample : public testing::Test {
 protected:
  test::Verdict run(const std::string& example, const std::string& options) const {
    return {scratch_, shell_quote(SOURCE_DIR "/examples/sql/" + example + ".yaml") + " --cases 2 " + options};
  }

  void expect_fix_passes(const std::string& example, const std::string& check) const {
    const test::Verdict fixed = run(example + ".fixed", "");
    EXPECT_EQ(fixed.finished.status, 0) << fixed.text();
    EXPECT_EQ(fixed[check]["status"], "pass");
  }

 private:
  test::Scratch scratch_;
};

TEST_F(SqlExample, LoadedAtFollowsTheClock) {
  const test::Verdict broken = run("loaded-at.broken", "--only determinism");
  ASSERT_EQ(broken.finished.status, 1) << broken.text();
  EXPECT_EQ(broken["determinism"]["findings"][0]["cause"], "clock-column");
  EXPECT_EQ(broken["determinism"]["findings"][0]["columns"][0], "_loaded_at");
  expect_fix_passes("loaded-at", "determinism");
}

TEST_F(SqlExample, ThreeDayWindowDependsOnTheCurrentDate) {
  const test::Verdict broken = run("three-day-window.broken", "--only clock");
  NEEDS_TOOL(broken.finished.status == 1 || broken.text().find("faketime") == std::string::npos, "needs libfaketime");
  ASSERT_EQ(broken.finished.status, 1) << broken.text();
  EXPECT_EQ(broken["clock"]["findings"][0]["cause"], "clock-dependence");
  expect_fix_passes("three-day-window", "clock");
}

TEST_F(SqlExample, LookbackLosesEventsPastThreeHours) {
  const test::Verdict broken = run("lookback.broken", "--only rebatch");
  ASSERT_EQ(broken.finished.status, 1) << broken.text();
  const nlohmann::json finding = broken["rebatch"]["findings"][0];
  EXPECT_EQ(finding["cause"], "lookback-window");
  EXPECT_THAT(finding["summary"].get<std::string>(), HasSubstr("more than 3h late"));
  expect_fix_passes("lookback", "rebatch");
}

TEST_F(SqlExample, LiveSourceLosesWhatArrivesBetweenTwoReads) {
  const test::Verdict broken = run("live-source.broken", "--only source-change --depth light");
  ASSERT_EQ(broken.finished.status, 1) << broken.text();
  EXPECT_EQ(broken["source-change"]["findings"][0]["cause"], "missed-change");
  const test::Verdict fixed = run("live-source.fixed", "--only source-change --depth light");
  EXPECT_EQ(fixed["source-change"]["status"], "pass") << fixed.text();
}

}  // namespace
}  // namespace rerunproof

// No shortcut changes a verdict. RERUNPROOF_MORE_SEEDS=N tries N times as many scripts.
#include <cstdlib>
#include <map>
#include <set>

#include "tests/run/generated_script.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

const std::string kRecovery = "--only recovery --fail-fast --jobs 1 ";

auto seeds(std::size_t count) {
  const char* times = std::getenv("RERUNPROOF_MORE_SEEDS");
  return testing::Range(0U, static_cast<unsigned>(count * (times != nullptr ? std::stoul(times) : 1)));
}

// The exit status, and the keys of the findings.
auto verdict_in(const Checked& checked) {
  std::set<std::string> keys;
  for (const Finding& finding : checked.check("recovery").findings) keys.insert(finding.key);
  return std::pair(checked.status, keys);
}

// What a reader sees after a kill at each point, and what the retry does.
auto retried_points_of(const Checked& checked) {
  std::map<std::pair<std::string, std::uint64_t>, std::pair<Seen, Healing>> points;
  for (const Timeline& timeline : checked.report.timelines) {
    for (const Stretch& stretch : timeline.stretches) {
      for (std::uint64_t point = stretch.first; point <= stretch.last && stretch.retry != Healing::Untested; ++point)
        points[{timeline.run, point}] = {stretch.seen, stretch.retry};
    }
  }
  return points;
}

// An exhaustive run of a flawed script takes hundreds of runs after its first finding, so it stops there.
void expect_the_exhaustive_verdict(const GeneratedScript& generated, bool is_flawed) {
  SCOPED_TRACE(generated.script);
  const Project project;
  generated.write_to(project);
  ASSERT_EQ(project.shell(is_flawed ? generated.turn_on : "").status, 0);
  const Checked usual = project.run(kRecovery);
  std::filesystem::remove_all(project / "rerunproof-out");
  const Checked exhaustive = project.run(kRecovery + "--exhaustive");
  ASSERT_EQ(exhaustive.status, is_flawed ? 1 : 0) << exhaustive.out << exhaustive.err;
  EXPECT_EQ(verdict_in(usual), verdict_in(exhaustive)) << usual.out << exhaustive.out;

  const auto inferred = retried_points_of(usual);
  std::size_t compared = 0;
  for (const auto& [point, real] : retried_points_of(exhaustive)) {
    if (!inferred.contains(point)) continue;
    EXPECT_EQ(inferred.at(point), real) << point.first << ", point " << point.second;
    ++compared;
  }
  EXPECT_GT(compared, 0U);
}

using FlawedScript = testing::TestWithParam<unsigned>;
TEST_P(FlawedScript, FailsAsItDoesWithoutShortcuts) {
  expect_the_exhaustive_verdict(generate_script(GetParam()), true);
}
INSTANTIATE_TEST_SUITE_P(Generated, FlawedScript, seeds(kinds_of_trail()));

using SoundScript = testing::TestWithParam<unsigned>;
TEST_P(SoundScript, PassesAsItDoesWithoutShortcuts) {
  expect_the_exhaustive_verdict(generate_script(GetParam() + 1), false);
}
INSTANTIATE_TEST_SUITE_P(Generated, SoundScript, seeds(2));

using LongLoop = testing::TestWithParam<unsigned>;
TEST_P(LongLoop, FailsAsItDoesWithoutASample) {
  expect_the_exhaustive_verdict(generate_script(GetParam(), true), true);
}

// With its second kills, an exhaustive run of this would take thousands of runs.
TEST_P(LongLoop, PassesOnASampleIfItIsSound) {
  const Project project;
  generate_script(GetParam(), true).write_to(project);
  const Checked checked = project.run(kRecovery);
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  EXPECT_THAT(checked.check("recovery").untried, testing::Contains(HasSubstr("--exhaustive retries all")));
}
INSTANTIATE_TEST_SUITE_P(Generated, LongLoop, seeds(2));

using EditedScript = testing::TestWithParam<unsigned>;
TEST_P(EditedScript, GetsTheVerdictOfARunWithNoCache) {
  const GeneratedScript generated = generate_script(GetParam());
  SCOPED_TRACE(generated.script);
  const bool starts_flawed = GetParam() % 3 == 2;
  const Project project;
  generated.write_to(project);
  const auto run_after = [&](const std::string& edit, const std::string& flags) {
    EXPECT_EQ(project.shell("rm -rf rerunproof-out\n" + edit).status, 0);
    return project.run("--only recovery --depth light --jobs 1 " + flags);
  };
  const Checked first = run_after(starts_flawed ? generated.turn_on : "", "--cache ../cache");
  ASSERT_EQ(first.status, starts_flawed ? 1 : 0) << first.out << first.err;
  const Checked reused = run_after("echo unused > data/notes.txt", "--cache ../cache");
  EXPECT_THAT(reused.notes(), HasSubstr("reused from the cache")) << first.out;
  EXPECT_EQ(verdict_in(reused), verdict_in(first));

  const Checked cached = run_after(starts_flawed ? generated.turn_off : generated.turn_on, "--cache ../cache");
  const Checked uncached = run_after("", "");
  EXPECT_EQ(uncached.status, starts_flawed ? 0 : 1) << uncached.out << uncached.err;
  EXPECT_EQ(verdict_in(cached), verdict_in(uncached)) << cached.out;
}
INSTANTIATE_TEST_SUITE_P(Generated, EditedScript, seeds(kinds_of_switch()));

}  // namespace
}  // namespace rerunproof::test

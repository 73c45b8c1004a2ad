#include <fmt/core.h>
#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include "model/text.h"
#include "tests/gate/project.h"

// The templates' own scripts, run as their CI service would run them.
namespace rerunproof::test {
namespace {

using namespace ::testing;
using Inputs = std::map<std::string, std::string>;

Finished run_action(const Scratch& scratch, const Inputs& inputs, const std::string& id = "gate",
                    const std::string& prelude = "") {
  const YAML::Node action = YAML::LoadFile(SOURCE_DIR "/ci/github/action.yml");
  std::string script =
      "export GITHUB_ACTIONS=true GITHUB_OUTPUT=$PWD/../output GITHUB_STEP_SUMMARY=$PWD/../summary "
      "GITHUB_ACTION_PATH=" +
      shell_quote(SOURCE_DIR "/ci/github") + "\n: >$GITHUB_OUTPUT; : >$GITHUB_STEP_SUMMARY\n" + prelude;
  for (const YAML::Node& step : action["runs"]["steps"]) {
    if (step["id"].as<std::string>("") != id) continue;
    for (const auto& variable : step["env"]) {
      const std::string input = replace_all(replace_all(variable.second.Scalar(), "${{ inputs.", ""), " }}", "");
      const YAML::Node declared = action["inputs"][input];
      const std::string value = inputs.contains(input) ? inputs.at(input)
                                : declared             ? declared["default"].as<std::string>("")
                                                       : "";
      script += fmt::format("export {}={}\n", variable.first.Scalar(), shell_quote(value));
    }
    script += step["run"].Scalar();
  }
  return scratch.shell(script);
}

Finished run_gitlab_job(const Scratch& scratch, const std::string& job, const std::string& variables) {
  std::string script = fmt::format("set -e; export RERUNPROOF_ARGS='{}' {}\n", kQuickChecks, variables);
  for (const YAML::Node& line : YAML::LoadFile(SOURCE_DIR "/ci/gitlab/rerunproof.yml")[job]["script"]) {
    script += (line.IsSequence() ? line[0] : line).Scalar() + "\n";
  }
  return scratch.shell(script);
}

void commit(const Scratch& scratch, const std::string& subject) {
  const Finished done = scratch.shell(
      "git init -q && git add rerunproof.yaml load.sh data && git -c user.name=test -c "
      "user.email=test@example.invalid -c commit.gpgsign=false commit -qm " +
      shell_quote(subject));
  ASSERT_EQ(done.status, 0) << done.err;
}

// A release of the programs under test. Returns its URL.
// The other architecture's tarball is empty, and is listed first.
std::string publish_release(const Scratch& scratch) {
  const Finished done = scratch.shell(
      "mkdir -p ../release/top/bin ../temp && cd ../release && ln -s \"$(command -v rerunproof)\" top/bin/ && "
      "tar -czf rerunproof-1.2.3-linux-$(uname -m).tar.gz top && "
      "for other in aarch64 x86_64; do touch rerunproof-1.2.3-linux-$other.tar.gz; done && "
      "sha256sum $(ls -Sr *.tar.gz) >SHA256SUMS && printf %s \"$PWD\"");
  EXPECT_EQ(done.status, 0) << done.err;
  return "file://" + done.out;
}

constexpr const char* kBareRunner =
    "export PATH=/usr/bin:/bin RUNNER_TEMP=$PWD/../temp TMPDIR=$PWD/../temp GITHUB_PATH=$PWD/../path\n";
constexpr const char* kAlterRelease = "for file in ../release/*.tar.gz; do echo >>\"$file\"; done";

TEST(GitHubGate, InstallsAReleaseOnlyIfItsChecksumHolds) {
  const Scratch scratch;
  const std::string release = publish_release(scratch);
  const auto install = [&](const Inputs& inputs) { return run_action(scratch, inputs, "installed", kBareRunner); };

  EXPECT_EQ(install({{"release", release}}).status, 0);
  EXPECT_EQ(scratch.read("../output"), "found=true\n");
  EXPECT_THAT(scratch.shell("\"$(cat ../path)/rerunproof\" --help").out, HasSubstr("certify"));

  EXPECT_EQ(install({{"release", release}, {"sha256", std::string(64, '0')}}).status, 1);
  ASSERT_EQ(scratch.shell(kAlterRelease).status, 0);
  EXPECT_EQ(install({{"release", release}}).status, 1);
  EXPECT_EQ(scratch.read("../output"), "");
}

TEST(GitHubGate, FallsBackToTheSourceWithNoReleaseUnlessOneIsPinned) {
  const Scratch scratch;
  const std::string absent = publish_release(scratch) + "/absent";
  for (const Inputs& inputs : {Inputs{}, Inputs{{"release", absent}}}) {
    const Finished done = run_action(scratch, inputs, "installed", kBareRunner);
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_THAT(done.out, HasSubstr("built from source"));
    EXPECT_EQ(scratch.read("../output"), "");
  }
  EXPECT_EQ(run_action(scratch, {{"release", absent}, {"sha256", "0"}}, "installed", kBareRunner).status, 1);
}

TEST(GitLabGate, InstallsAReleaseOnlyIfItsChecksumHolds) {
  const Scratch scratch;
  write_project(scratch, true);
  const std::string variables = "RERUNPROOF_RELEASE=" + shell_quote(publish_release(scratch)) + "\n" + kBareRunner;
  const Finished green = run_gitlab_job(scratch, ".rerunproof", variables);
  EXPECT_EQ(green.status, 0) << green.out << green.err;

  ASSERT_EQ(scratch.shell(kAlterRelease).status, 0);
  const Finished refused = run_gitlab_job(scratch, ".rerunproof", variables);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.out, HasSubstr("FAILED"));
}

TEST(GitHubGate, IsGreenBeforeTheCommitThatBreaksAPipelineAndRedAfter) {
  const Scratch scratch;
  write_project(scratch, true);
  commit(scratch, "Load orders");
  write_project(scratch, false);
  commit(scratch, "Skip a slow delete");

  ASSERT_EQ(scratch.shell("git checkout -q HEAD~").status, 0);
  const Finished green = run_action(scratch, {{"args", kQuickChecks}, {"out", "../before"}});
  EXPECT_EQ(green.status, 0) << green.out << green.err;
  EXPECT_THAT(scratch.read("../summary"), StartsWith("## rerunproof: PASS"));
  EXPECT_THAT(scratch.read("../output"), HasSubstr("verdict=pass"));
  EXPECT_THAT(green.out, Not(HasSubstr("::error")));

  ASSERT_EQ(scratch.shell("git checkout -q -").status, 0);
  const Finished red =
      run_action(scratch, {{"args", kQuickChecks}, {"out", "../after"}, {"baseline", "../before/report.json"}});
  EXPECT_EQ(red.status, 1) << red.out << red.err;
  EXPECT_THAT(scratch.read("../summary"),
              AllOf(StartsWith("## rerunproof: FAIL"), HasSubstr("### replay: "),
                    HasSubstr("orders: 2 extra rows (2 duplicates)"), HasSubstr("**Fix:**")));
  EXPECT_THAT(red.out, HasSubstr("::error title=rerunproof replay (new)::"));

  const Finished adopted =
      run_action(scratch, {{"args", kQuickChecks}, {"out", "../again"}, {"baseline", "../after/report.json"}});
  EXPECT_EQ(adopted.status, 0) << adopted.out << adopted.err;
  EXPECT_THAT(scratch.read("../summary"), HasSubstr("known finding"));
  EXPECT_EQ(scratch.shell("git status --porcelain").out, "");
}

TEST(GitHubGate, LeavesTheVerdictOfShardsToTheMerge) {
  const Scratch scratch;
  write_project(scratch, false);
  for (const std::string index : {"1", "2"}) {
    EXPECT_EQ(run_action(scratch, {{"merge", "true"}}).status, 2) << "a shard is missing";
    const Finished shard = run_action(scratch, {{"args", kQuickChecks}, {"shard", index + "/2"}});
    EXPECT_EQ(shard.status, 0) << shard.err;
    EXPECT_THAT(shard.out, Not(HasSubstr("::error")));
    EXPECT_THAT(scratch.read("../output"), HasSubstr("suffix=-shard-" + index));
    ASSERT_EQ(scratch.shell("mkdir -p ../artifacts && mv rerunproof-out ../artifacts/rerunproof-shard-" + index).status,
              0);
  }
  ASSERT_EQ(scratch.shell("mv ../artifacts rerunproof-out-shards").status, 0);
  EXPECT_EQ(run_action(scratch, {{"merge", "true"}, {"redact", "true"}}).status, 1);
  EXPECT_THAT(scratch.read("../summary"), AllOf(HasSubstr("2 extra rows"), Not(HasSubstr("1200"))));
}

TEST(GitHubGate, IsRedOnABadConfigEvenInAShard) {
  const Scratch scratch;
  scratch.write("rerunproof-out/summary.md", "from an earlier run");
  EXPECT_EQ(run_action(scratch, {{"config", "absent; exit 0"}, {"shard", "1/2"}}).status, 2);
  EXPECT_EQ(scratch.read("../output"), "");
}

TEST(GitHubGate, ReusesAVerdictInTheNextJob) {
  const Scratch scratch;
  write_project(scratch, true);
  const std::string release = publish_release(scratch);
  const auto job = [&](const std::string& number) {
    const std::string runner =
        kBareRunner + ("rm -rf $GITHUB_PATH rerunproof-out; export GITHUB_RUN_ID=" + number + "\n");
    EXPECT_EQ(run_action(scratch, {{"release", release}}, "installed", runner).status, 0);
    const Finished done =
        run_action(scratch, {{"args", kQuickChecks}, {"depth", "light"}, {"cache", "true"}}, "gate",
                   kBareRunner + ("PATH=$(cat ../path):$PATH; export GITHUB_RUN_ID=" + number + "\n"));
    EXPECT_EQ(done.status, 0) << done.out << done.err;
    return scratch.read("../summary");
  };
  EXPECT_THAT(job("1"), AllOf(HasSubstr("light depth"), Not(HasSubstr("reused"))));
  EXPECT_THAT(job("2"), HasSubstr("reused"));
}

TEST(GitLabGate, ReusesAVerdictInTheNextJob) {
  const Scratch scratch;
  write_project(scratch, true);
  const std::string variables =
      "RERUNPROOF_DEPTH=light RERUNPROOF_CACHE=.cache RERUNPROOF_RELEASE=" + shell_quote(publish_release(scratch)) +
      "\n" + kBareRunner;
  EXPECT_THAT(run_gitlab_job(scratch, ".rerunproof", "CI_JOB_ID=1 " + variables).out, Not(HasSubstr("reused")));
  EXPECT_THAT(run_gitlab_job(scratch, ".rerunproof", "CI_JOB_ID=2 " + variables).out, HasSubstr("reused"));
}

TEST(GitHubGate, PublishesTheIndexOfShardsThoughOneConfigIsBroken) {
  const Scratch scratch;
  scratch.write("jobs/good/rerunproof.yaml", "run: echo a >out.csv; echo 1 >>out.csv\ntargets: [{files: out.csv}]\n");
  scratch.write("jobs/bad/rerunproof.yaml", "run: [\n");
  for (const std::string index : {"1", "2"}) {
    const Inputs inputs = {{"config", "jobs"},
                           {"args", "--only replay,recovery"},
                           {"shard", index + "/2"},
                           {"out", "rerunproof-out-shards/" + index}};
    EXPECT_EQ(run_action(scratch, inputs).status, 0);
  }
  EXPECT_EQ(run_action(scratch, {{"merge", "true"}}).status, 2);
  EXPECT_THAT(scratch.read("../output"), HasSubstr("verdict=broken"));
  EXPECT_THAT(scratch.read("../summary"), AllOf(HasSubstr("| `bad` | BROKEN"), HasSubstr("| `good` | PASS")));
}

TEST(GitLabGate, PassesASoundPipelineAndFailsABrokenOneInShards) {
  const Scratch scratch;
  write_project(scratch, true);
  const Finished green = run_gitlab_job(scratch, ".rerunproof", "");
  EXPECT_EQ(green.status, 0) << green.out << green.err;
  ASSERT_EQ(scratch.shell("mv rerunproof-out/report.json '../the baseline.json'").status, 0);

  write_project(scratch, false);
  EXPECT_EQ(run_gitlab_job(scratch, ".rerunproof", "").status, 1);
  for (const std::string index : {"1", "2"}) {
    EXPECT_EQ(run_gitlab_job(scratch, ".rerunproof-shard", "CI_NODE_TOTAL=2 CI_NODE_INDEX=" + index).status, 0);
  }
  const Finished red = run_gitlab_job(scratch, ".rerunproof-merge", "RERUNPROOF_BASELINE='../the baseline.json'");
  EXPECT_EQ(red.status, 1) << red.err;
  EXPECT_THAT(red.out, HasSubstr("[new]"));
  EXPECT_THAT(scratch.read("rerunproof-out/junit.xml"), HasSubstr("<failure"));
}

}  // namespace
}  // namespace rerunproof::test

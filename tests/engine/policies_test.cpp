// Sharing must give what real kills and real retries give, for any pipeline and any number of jobs.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "engine/explore/cached_oracle.h"
#include "engine/explore/prove.h"
#include "support/parallel.h"
#include "tests/engine/generated_programs.h"

namespace rerunproof::test {
namespace {

rc::Gen<std::vector<Step>> any_steps() {
  const auto step = rc::gen::apply(
      [](std::size_t batch, bool is_retry, bool is_killed, std::uint16_t where) {
        return Step{.kind = is_retry ? StepKind::Retry : StepKind::Run,
                    .batch = batch,
                    .fault = is_killed ? Fault{FaultKind::Kill, Aim::Somewhere, where} : Fault{}};
      },
      rc::gen::element<std::size_t>(0, 0, 1), rc::gen::arbitrary<bool>(), rc::gen::arbitrary<bool>(),
      rc::gen::arbitrary<std::uint16_t>());
  return rc::gen::container<std::vector<Step>>(4, step);
}

// Every file after every step, and not only what a reader sees.
std::vector<std::string> outcomes_of(const Trace& trace) {
  std::vector<std::string> outcomes;
  for (const StepTrace& step : trace.steps)
    outcomes.push_back(std::to_string(step.result.exit.status) + " " + step.after->tree.digest().hex());
  return outcomes;
}

class Policies : public testing::TestWithParam<std::uint64_t> {
 protected:
  unsigned jobs() const { return static_cast<unsigned>(GetParam() % 4 + 1); }
};

TEST_P(Policies, GiveTheSameHistories) {
  for (std::uint64_t round = 0; round < 10; ++round) {
    const Program program = sample(any_program(), GetParam() * 100 + round);
    SCOPED_TRACE(describe(program));
    MemoryExecutor executor(program, jobs());
    const auto cache = [&](Policy policy) {
      return std::make_unique<RunCache>(executor, policy, std::make_shared<StateCache>(executor, ReadOptions()), true);
    };
    const std::unique_ptr<RunCache> exact = cache(Policy::Exact);
    const std::unique_ptr<RunCache> sharing = cache(Policy::Sharing);
    const auto scenarios = sample(rc::gen::container<std::vector<std::vector<Step>>>(24, any_steps()), round);
    parallel_for(scenarios.size(), jobs(), [&](std::size_t i) {
      const Trace real = ScenarioRunner(*exact, {sample_batches(executor.snapshot().config), scenarios[i]}).finish();
      EXPECT_EQ(outcomes_of(ScenarioRunner(*sharing, real.scenario).finish()), outcomes_of(real)) << describe(program);
    });
  }
}

std::vector<std::string> outcomes_of(const Report& report) {
  std::vector<std::string> outcomes;
  for (const Timeline& timeline : report.timelines) {
    for (const Stretch& stretch : timeline.stretches) {
      const std::string outcome = timeline.run + std::to_string(static_cast<int>(stretch.seen)) +
                                  std::to_string(static_cast<int>(stretch.retry));
      outcomes.insert(outcomes.end(), stretch.last - stretch.first + 1, outcome);
    }
  }
  for (const CheckResult& check : report.checks)
    outcomes.push_back(check.id + std::to_string(static_cast<int>(check.status)));
  return outcomes;
}

Report report_of(MemoryExecutor& executor, const std::vector<std::string>& checks, bool exhaustive = false) {
  return prove(executor, {.only = checks, .plan = {.exhaustive = exhaustive}}).report;
}

TEST_P(Policies, GiveTheSameVerdictAtEveryPoint) {
  for (std::uint64_t round = 0; round < 4; ++round) {
    Program program = sample(any_program(), GetParam() * 100 + round);
    program.push_back({Instruction::Write, "out/@.csv"});
    MemoryExecutor one(program, 1);
    MemoryExecutor many(program, jobs());
    const std::vector<std::string> checks = {"determinism", "replay", "atomicity", "recovery"};
    EXPECT_EQ(outcomes_of(report_of(many, checks)), outcomes_of(report_of(one, checks, true))) << describe(program);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Policies, testing::Range<std::uint64_t>(1, 9));

const Program kAsideAndRename = {{Instruction::Write, "out/.aside"}, {Instruction::Rename, "out/.aside", "out/@.csv"}};

TEST(Sharing, ALogThatNoRunReadsCostsNoRunForEachLine) {
  const auto runs_with = [](std::size_t lines) {
    Program program(lines, {Instruction::Append, "work/log"});
    program.insert(program.end(), kAsideAndRename.begin(), kAsideAndRename.end());
    MemoryExecutor executor(program, 1);
    const Report report = report_of(executor, {"recovery"});
    EXPECT_EQ(report.verdict, Verdict::Pass);
    return report.coverage.pipeline_runs;
  };
  EXPECT_LT(runs_with(60), runs_with(2) + 30);
}

TEST(Sharing, TheReplayThatIsSweptIsRunOnce) {
  const auto runs_of = [](const std::vector<std::string>& checks) {
    MemoryExecutor executor(kAsideAndRename, 1);
    return report_of(executor, checks).coverage.pipeline_runs;
  };
  EXPECT_EQ(runs_of({"replay", "atomicity"}), runs_of({"replay"}));
}

TEST(Sharing, TheExactPolicyRetriesEveryPoint) {
  MemoryExecutor executor(kAsideAndRename, 1);
  const Coverage coverage = report_of(executor, {"recovery"}, true).coverage;
  EXPECT_GE(coverage.pipeline_runs, 2 * coverage.points);
}

TEST(Confirmation, OneFlakyRunCostsOneTry) {
  MemoryExecutor executor({{Instruction::Append, "out/all.csv"}, {Instruction::Append, "out/all.csv"}}, 1);
  // Past the two clean runs of each batch, a run that looks at every file is a confirmation's.
  int exact_runs = 0;
  executor.is_flaky = [&](const RunRequest& request) { return request.looks_at_every_file && ++exact_runs == 3; };
  const Report report = report_of(executor, {"replay", "atomicity"});
  EXPECT_GT(exact_runs, 3);
  EXPECT_EQ(find_check(report, "replay")->status, Status::Fail);
  EXPECT_EQ(find_check(report, "atomicity")->status, Status::Fail);
}

}  // namespace
}  // namespace rerunproof::test

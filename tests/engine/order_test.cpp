// The checks take turns, and quick depth takes the first turns only.
#include <gmock/gmock.h>

#include "engine/explore/prove.h"
#include "engine/explore/summary.h"
#include "tests/engine/generated_programs.h"

namespace rerunproof::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const std::vector<std::string> kChecksInMemory = {"determinism", "replay",    "atomicity", "recovery",
                                                  "late-batch",  "sequences", "interrupt", "io-error"};

// Sound, with a state for each of its notes, since it reads them all.
Program with_notes(std::size_t count) {
  Program program;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string note = "work/" + std::string(i + 1, 'z');
    program.insert(program.end(), {{Instruction::Remove, note}, {Instruction::Write, note}});
  }
  program.insert(program.end(), {{Instruction::Write, "out/.aside"}, {Instruction::Rename, "out/.aside", "out/@.csv"}});
  return program;
}

Program flawed_program(std::uint64_t seed) {
  Program program = sample(any_program(), seed);
  program.push_back({Instruction::Write, "out/@.csv"});
  return program;
}

Report proved(const Program& program, unsigned jobs, const ProofOptions& options) {
  MemoryExecutor executor(program, jobs);
  return prove(executor, options).report;
}

std::vector<std::string> findings_of(const Report& report) {
  std::vector<std::string> findings;
  for (const CheckResult& check : report.checks) {
    for (const Finding& finding : check.findings)
      findings.push_back(check.id + " " + finding.key + " " + testing::PrintToString(finding.steps));
  }
  return findings;
}

ProofOptions failing_fast(const std::vector<std::string>& checks) {
  return {
      .only = checks, .on_finding = [](const std::string&, const Finding&) { return false; }, .confirms_at_once = true};
}

TEST(Turns, EveryCheckHasOneScenarioBeforeAnyThatCostsRunsHasASecond) {
  std::vector<std::string> judged;
  static std::vector<std::string>* log;
  log = &judged;
  ProofOptions options = failing_fast({"replay", "recovery", "late-batch", "interrupt", "io-error", "determinism"});
  // `determinism` is made to watch the others.
  Check& watcher = *std::ranges::find(options.checks, std::string_view("determinism"), &Check::id);
  watcher.also_judges = [](std::string_view owner, const Scenario&) {
    log->emplace_back(owner);
    return false;
  };
  ASSERT_EQ(proved(with_notes(3), 1, options).verdict, Verdict::Pass);
  judged.resize(5);
  EXPECT_THAT(judged, testing::UnorderedElementsAre("replay", "recovery", "late-batch", "interrupt", "io-error"));
}

TEST(Turns, TheKillAfterACommitComesBeforeTheManyStatesThatPrecedeIt) {
  // Only a kill between the commit and the end of the lock leaves the retry stuck.
  Program program = with_notes(12);
  program.insert(program.end(), {{Instruction::Lock, "work/lock"}, {Instruction::Remove, "work/lock"}});
  std::swap(program[program.size() - 3], program[program.size() - 2]);
  const Report report = proved(program, 1, failing_fast({"recovery"}));
  EXPECT_EQ(report.verdict, Verdict::Fail);
  EXPECT_EQ(find_check(report, "recovery")->cases, 1U);
  EXPECT_GT(find_check(report, "recovery")->planned, 30U);
}

TEST(Turns, AFindingShowsThePlansFirstExampleWhicheverWasPlayedFirst) {
  const Report report = proved({{Instruction::Append, "out/all.csv"}}, 1, {.only = {"replay"}});
  ASSERT_EQ(find_check(report, "replay")->findings.size(), 1U);
  EXPECT_EQ(find_check(report, "replay")->findings.front().steps.size(), 2U);
}

TEST(Turns, AStoppedRunLeavesTheOtherChecksInDoubt) {
  const Report report = proved({{Instruction::Append, "out/all.csv"}}, 2, failing_fast({"replay", "recovery"}));
  EXPECT_EQ(find_check(report, "replay")->status, Status::Fail);
  EXPECT_EQ(find_check(report, "recovery")->status, Status::Inconclusive);
  EXPECT_EQ(find_check(report, "recovery")->cases, 0U);
}

TEST(Turns, GiveTheSameFindingsWithAnyNumberOfJobs) {
  const ProofOptions whole = {.only = {"replay", "atomicity", "recovery"}};
  const ProofOptions quick = {.only = kChecksInMemory, .depth = Depth::Quick};
  std::size_t findings = 0;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const Program program = flawed_program(seed);
    for (const ProofOptions& options : {whole, quick, failing_fast(kChecksInMemory)}) {
      const Report one = proved(program, 1, options);
      const Report many = proved(program, 4, options);
      EXPECT_EQ(findings_of(many), findings_of(one)) << describe(program);
      EXPECT_EQ(many.verdict, one.verdict) << describe(program);
      findings += findings_of(one).size();
    }
  }
  EXPECT_GT(findings, 18U);
}

TEST(QuickDepth, SpreadsFortyRunsOverEveryCheckAndSaysWhatItLeftOut) {
  const Report report = proved(with_notes(12), 2, {.only = kChecksInMemory, .depth = Depth::Quick});
  EXPECT_EQ(report.verdict, Verdict::Pass);
  EXPECT_EQ(report.coverage.pipeline_runs, 40U);
  EXPECT_TRUE(report.coverage.quick);
  for (const std::string& id : kChecksInMemory) EXPECT_GT(find_check(report, id)->cases, 0U) << id;
  EXPECT_THAT(find_check(report, "io-error")->untried, Contains(HasSubstr("Quick depth took a sample")));
  EXPECT_THAT(report.notes, Contains(AllOf(HasSubstr("this is a sample"), HasSubstr("40 runs"))));
}

TEST(QuickDepth, DoesNotPassACheckThatItHadNoRunsFor) {
  ProofOptions options = {.depth = Depth::Quick};
  std::erase_if(options.checks, [](const Check& check) { return check.id != std::string_view("replay"); });
  Check costly = options.checks.front();
  costly.id = "costly";
  costly.plan = [](const Oracle& oracle, const PlanOptions&) {
    Scenario scenario = oracle.clean_run().scenario;
    for (int day = 1; day <= 50; ++day) scenario.steps.push_back({.clock_shift = std::chrono::days(day)});
    return Plan{.experiments = {{scenario}}};
  };
  options.checks.push_back(costly);
  const Report report = proved(with_notes(0), 1, options);
  EXPECT_EQ(report.coverage.pipeline_runs, 40U);
  EXPECT_EQ(find_check(report, "costly")->status, Status::Skipped);
  EXPECT_EQ(report.verdict, Verdict::Pass);
  options.require = {"costly"};
  EXPECT_EQ(proved(with_notes(0), 1, options).verdict, Verdict::Inconclusive);
}

TEST(SpentBudget, LeadsToAStepThatWouldHelp) {
  using namespace std::chrono_literals;
  BudgetUse use{.budget = 2min, .spent = 2min, .share_played = 0.1, .quick_time = 30s};
  EXPECT_THAT(step_after_budget(use), AllOf(HasSubstr("should fit this budget"), HasSubstr("40m or more")));
  use.quick_time = 200s;
  EXPECT_THAT(step_after_budget(use), HasSubstr("`--depth quick --budget 7m`"));
  use.is_exhaustive = true;
  EXPECT_THAT(step_after_budget(use), HasSubstr("leave out `--exhaustive`"));
  use.is_quick = true;
  EXPECT_THAT(step_after_budget(use), AllOf(HasSubstr("`--budget` to 7m"), Not(HasSubstr("--depth"))));
}

}  // namespace
}  // namespace rerunproof::test

// A sample of a loop's like states must give the verdict that a retry of each gives.
#include <gmock/gmock.h>

#include "engine/explore/prove.h"
#include "tests/engine/generated_programs.h"

namespace rerunproof::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

// Each round writes a part of its own, and then does what `extras` has for it.
Program loop_of(std::size_t rounds, const std::multimap<std::size_t, Instruction>& extras = {}) {
  Program program;
  for (std::size_t round = 0; round < rounds; ++round) {
    program.push_back({Instruction::Write, "out/@-" + std::to_string(round) + ".csv"});
    for (auto [extra, end] = extras.equal_range(round); extra != end; ++extra) program.push_back(extra->second);
  }
  return program;
}

// Only the first batch is swept, and nothing is followed up, since an exhaustive run of the rest takes long.
Report swept(const Program& program, bool is_exhaustive) {
  ProofOptions options = {.only = {"recovery"}, .plan = {.exhaustive = is_exhaustive}};
  for (Check& check : options.checks) {
    check.plan_pairs = nullptr;
    check.plan = [whole = check.plan](const Oracle& oracle, const PlanOptions& plan_options) {
      Plan plan = whole(oracle, plan_options);
      plan.experiments.resize(1);
      plan.experiments.front().follow_ups.clear();
      return plan;
    };
  }
  // The search for a clean-up would play every point.
  options.on_finding = [](const std::string&, const Finding&) { return false; };
  MemoryExecutor executor(program, 1);
  return prove(executor, options).report;
}

const CheckResult& recovery_in(const Report& report) { return *find_check(report, "recovery"); }

TEST(LikeStates, OfALongLoopAreSampledAndTheReportSaysSo) {
  const Report report = swept(loop_of(60), false);
  EXPECT_EQ(report.verdict, Verdict::Pass);
  EXPECT_LT(report.coverage.pipeline_runs, 36U);
  EXPECT_THAT(recovery_in(report).untried, Contains(HasSubstr("like states")));
}

TEST(LikeStates, AreAllRetriedUpTo32AndWhenExhaustive) {
  for (const Report& report : {swept(loop_of(32), false), swept(loop_of(36), true)}) {
    EXPECT_EQ(report.verdict, Verdict::Pass);
    EXPECT_EQ(recovery_in(report).cases, report.coverage.points);
    EXPECT_THAT(recovery_in(report).untried, IsEmpty());
  }
}

TEST(LikeStates, AreEachJudgedByAtomicity) {
  ProofOptions options = {.only = {"atomicity"}};
  MemoryExecutor executor(loop_of(40), 1);
  const Report report = prove(executor, options).report;
  EXPECT_EQ(find_check(report, "atomicity")->cases, report.coverage.points);
}

TEST(LikeStates, DoNotHideTheOneRoundThatDoesSomethingNew) {
  const Program program =
      loop_of(60, {{22, {Instruction::Lock, "work/lock"}}, {23, {Instruction::Remove, "work/lock"}}});
  const Report report = swept(program, false);
  EXPECT_EQ(report.verdict, Verdict::Fail);
  EXPECT_THAT(recovery_in(report).untried, Contains(HasSubstr("like states")));
}

TEST(LikeStates, GiveTheVerdictOfAnExhaustiveRun) {
  constexpr std::size_t kRounds = 40;
  std::map<Verdict, int> sampled;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    // A few odd things happen in the rounds that the sample leaves out, and the last ones clear their files away.
    std::multimap<std::size_t, Instruction> extras;
    std::size_t round = 8 + seed % 12;
    for (const Instruction& odd : sample(any_program(3), seed)) extras.emplace(round += seed % 3, odd);
    for (const char* path : {"work/log", "work/@", "work/lock", "out/.aside"})
      extras.insert({round + 1 + seed % 4, {Instruction::Remove, path}});
    const Program program = loop_of(kRounds, extras);
    const Report report = swept(program, false);
    EXPECT_EQ(report.verdict, swept(program, true).verdict) << describe(program);
    if (!recovery_in(report).untried.empty()) ++sampled[report.verdict];
  }
  EXPECT_GT(sampled[Verdict::Pass], 2);
  EXPECT_GT(sampled[Verdict::Fail], 2);
}

}  // namespace
}  // namespace rerunproof::test

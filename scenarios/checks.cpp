#include <algorithm>

#include "scenarios/combination.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/oracles/requests.h"
#include "scenarios/workloads/other_runs.h"

namespace rerunproof {

// Each is defined in its own file under checks/.
namespace checks {
extern const Check kDeterminism, kReplay, kWatermark, kRawDamage, kIdReuse, kLateBatch, kSequences, kRebatch,
    kIsolation, kClock, kSideEffect, kOverlap, kAttempts, kSchemaDrift, kModel, kCompleteness, kExpect, kRebuild,
    kUpgrade, kSourceChange;
}  // namespace checks

namespace {

std::vector<FollowUp> after_a_kill() { return {{struck_retry}, {retry_then_next_batch}, {next_batch_then_retry}}; }

// These faults cost a real run each, so only some are followed up. A run that succeeds gets no retry to heal it.
std::vector<FollowUp> after_another_fault() {
  return {{.continuation = struck_retry, .one_in = 48},
          {.continuation = retry_then_next_batch, .one_in = 6, .follows_success = true},
          {.continuation = next_batch_then_retry, .one_in = 32}};
}

std::vector<Workload> other_workloads() {
  return {generated_run, late_run, run_with_new_column, rebuild_run, migration_run};
}

template <FaultKind Kind>
Judgement judge_recovery_from(const History& history, const Oracle& oracle) {
  return broken_rule(recovery_rule(Kind), history, oracle);
}

Judgement judge_atomicity(const History& history, const Oracle& oracle) {
  return broken_rule("atomicity", history, oracle);
}

// `recovery` kills retries, and a reader is there for those too.
bool kills_a_retry(std::string_view owner, const Scenario& scenario) {
  return owner == "recovery" && std::ranges::any_of(scenario.steps, [](const Step& step) {
           return step.kind == StepKind::Retry && step.fault;
         });
}

// A check's plan, from its rows.
Planner rows(std::vector<Combination> table, std::string if_none_fires = {}) {
  return [table = std::move(table), if_none_fires = std::move(if_none_fires)](const Oracle& oracle,
                                                                              const PlanOptions& options) {
    Plan plan{.if_none_fires = {if_none_fires}};
    for (const Combination& row : table) combine(plan, row, oracle, options);
    return plan;
  };
}

// The samples get the most points and every continuation. Each other workload gets a few points and a retry.
Check retried_fault(Check check, Faults faults, std::vector<Combination> more = {}, std::string if_none_fires = {}) {
  more.insert(more.begin(), {{struck_runs}, faults, retry, after_another_fault()});
  check.plan = rows(std::move(more), std::move(if_none_fires));
  check.plan_pairs = rows({{other_workloads(), faults, retry}});
  return check;
}

std::vector<Check> table_of_checks() {
  using namespace checks;
  using enum FaultKind;
  const Check atomicity = {.id = "atomicity",
                           .plan = rows({{{struck_runs}, kills, no_retry, {}, true}}),
                           .judge = judge_atomicity,
                           .also_judges = kills_a_retry,
                           .plans_unmasked = true};
  const Check recovery = {.id = "recovery",
                          .plan = rows({{{struck_runs}, kills, retry, after_a_kill(), true}}),
                          .judge = judge_recovery_from<Kill>,
                          .plan_pairs = rows({{other_workloads(), kills, retry}}),
                          .plans_unmasked = true};
  const Check interrupt = retried_fault({.id = "interrupt", .judge = judge_recovery_from<Terminate>}, signals,
                                        {{{only_usual_run}, dead_readers, retry}});
  const Check io_error = retried_fault(
      {.id = "io-error", .needs = needs_of_disk_errors, .judge = judge_recovery_from<IoError>}, disk_errors);
  const Check connection =
      retried_fault({.id = "connection", .needs = needs_of_dropped_connections, .judge = judge_failed_request},
                    dropped_connections, {}, "the pipeline made no request to a target or a source");
  const Check power_loss = retried_fault(
      {.id = "power-loss", .needs = needs_of_power_cuts, .judge = judge_recovery_from<PowerCut>}, power_cuts, {},
      "the pipeline writes through a shared mapping, whose syncs the harness cannot follow");
  return {kDeterminism, kReplay,    atomicity,     recovery,      kWatermark, kRawDamage,   kIdReuse,
          kLateBatch,   kSequences, kCompleteness, kRebatch,      kIsolation, kClock,       interrupt,
          io_error,     connection, kSideEffect,   kOverlap,      kAttempts,  kSchemaDrift, power_loss,
          kExpect,      kRebuild,   kUpgrade,      kSourceChange, kModel};
}

}  // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> all = table_of_checks();
  return all;
}

std::vector<std::string> check_ids() {
  std::vector<std::string> ids;
  for (const Check& check : all_checks()) ids.emplace_back(check.id);
  return ids;
}

}  // namespace rerunproof

#include <algorithm>

#include "scenarios/oracles/expectations.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_power_loss(const Config& config, const Abilities& /*abilities*/) {
  if (!config.promises.durable) return Unmet{"durability is not promised", "promises: {durable: true}"};
  const auto is_a_server = [](const SourceSpec& source) { return !source.command; };
  if (std::ranges::any_of(config.sources, is_a_server))
    return Unmet{"a source is a server, whose power the harness cannot cut"};
  const auto is_files = [](const TargetSpec& target) { return !disk_paths(target).empty(); };
  if (std::ranges::all_of(config.targets, is_files)) return std::nullopt;
  return Unmet{"a server's durability is its own, and the harness cannot cut its power", "targets: [{sqlite: FILE}]"};
}

Plan plan_power_loss(const Oracle& oracle, const PlanOptions& options) {
  std::vector<Fault> cuts;
  for (const PowerLoss loss : {PowerLoss::Everything, PowerLoss::Contents, PowerLoss::Names})
    cuts.push_back({.kind = FaultKind::PowerCut, .aim = Aim::Everywhere, .loss = loss});
  Plan plan = retried_faults(oracle, options, StepKind::Retry, {cuts});
  plan.if_none_fires = "the pipeline writes through a shared mapping, whose syncs the harness cannot follow";
  return plan;
}

Judgement judge_power_loss(const History& history, const Oracle& oracle) {
  return broken_rule("power-loss", history, oracle);
}

}  // namespace

extern const Check kPowerLoss = {.id = "power-loss",
                                 .needs = needs_of_power_loss,
                                 .plan = plan_power_loss,
                                 .judge = judge_power_loss,
                                 .phase = Phase::Samples};

}  // namespace rerunproof::checks

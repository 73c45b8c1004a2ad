#include <algorithm>
#include <set>

#include "scenarios/oracles/expectations.h"
#include "scenarios/planning.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {

constexpr std::size_t kFilesDamaged = 4;

std::optional<Unmet> needs_of_raw_damage(const Config& config, const Abilities& /*abilities*/) {
  return damage_is_moot(config);
}

// The last, and in the first two batches the first few; or with --exhaustive all.
std::set<std::size_t> files_to_damage(std::size_t count, DamageKind kind, const StruckRun& run,
                                      const PlanOptions& options) {
  if (count == 0) return {};
  if (kind == DamageKind::DropManifest) return {0};
  std::set<std::size_t> files = {count - 1};
  if (run.kind == StruckRun::Kind::Further && !options.exhaustive) return files;
  const std::size_t first_few = options.exhaustive ? count : std::min(count, kFilesDamaged - 1);
  for (std::size_t file = 0; file < first_few; ++file) files.insert(file);
  return files;
}

Plan plan_raw_damage(const Oracle& oracle, const PlanOptions& options) {
  Plan plan{.if_none_fires = {"no input holds a data file to damage"}, .notes = notes_on_struck_runs(oracle, options)};
  for (const StruckRun& run : struck_runs(oracle, options)) {
    if (run.kind == StruckRun::Kind::Replay) continue;
    const std::size_t count = oracle.clean_run().results[run.batch()].data_files.size();
    for (const DamageKind kind : damage_kinds(oracle.config())) {
      for (const std::size_t file : files_to_damage(count, kind, run, options)) {
        Scenario scenario = run.scenario;
        scenario.steps.back().damage = {kind, file};
        scenario.steps.push_back({.batch = run.batch()});  // A refusal must not stand in the way of the whole batch.
        plan.experiments.push_back({scenario});
      }
    }
  }
  return plan;
}

Judgement judge_raw_damage(const History& history, const Oracle& oracle) {
  return broken_rule("raw-damage", history, oracle);
}

}  // namespace

extern const Check kRawDamage = {"raw-damage", needs_of_raw_damage, plan_raw_damage, judge_raw_damage};

}  // namespace rerunproof::checks

// A full rebuild leaves the data as the incremental runs made it.
#include <algorithm>
#include <map>

#include "scenarios/generated_runs.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/planning.h"
#include "scenarios/records/answer/keyed_rows.h"
#include "scenarios/records/each_records.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_rebuild(const Config& config, const Abilities& /*abilities*/) {
  if (config.rebuild) return std::nullopt;
  return Unmet{"the config names no command that builds everything anew", "rebuild: dbt build --full-refresh"};
}

void end_with_rebuild(Scenario& scenario) {
  scenario.steps.push_back({.batch = scenario.batches.size() - 1, .stage = Stage::Rebuild});
}

Plan plan_rebuild(const Oracle& oracle, const PlanOptions& options) {
  const Scenario& clean = oracle.clean_run().scenario;
  const Promises& promises = oracle.config().promises;
  Plan plan{.experiments = {{clean}}};
  if (const std::size_t count = clean.steps.size();
      count > 1 && promises.on_late == OnLate::Apply && promises.order == BatchOrder::Any) {
    Scenario late = clean;
    std::swap(late.steps[count - 2], late.steps[count - 1]);
    if (is_within_lateness(oracle, {clean.batches[count - 1], clean.batches[count - 2]}))
      plan.experiments.push_back({late});
  }
  for (Experiment& each : plan.experiments) end_with_rebuild(each.scenario);
  for (Experiment& each : generated_runs(oracle, options, end_with_rebuild))
    plan.experiments.push_back(std::move(each));
  if (plan.experiments.size() == 1 && clean.steps.size() == 1)
    plan.notes.emplace_back("There is one batch and nothing could be generated, so no incremental run was compared.");
  return plan;
}

// A rebuild cannot know which batch brought a row.
records::Names columns_of_loading(const History& history, const std::string& relation, const Oracle& oracle) {
  if (oracle.config().metrics.contains(relation)) return {};
  try {
    return records::loading_columns(*records::profile_of(oracle), history.scenario.batches,
                                    *history.results.back().before, relation, oracle);
  } catch (const records::CannotGenerate&) {
    return {};
  }
}

std::optional<Violation> change_by_rebuild(const History& history, const Oracle& oracle) {
  const StepResult& rebuilt = history.results.back();
  if (rebuilt.after->unreadable) return mismatch(rebuilt.before, rebuilt.after);
  std::map<std::string, records::Names> unseen;
  std::vector<std::string> names = differing_relations(*rebuilt.after, *rebuilt.before);
  std::erase_if(names, [&](const std::string& name) {
    unseen[name] = columns_of_loading(history, name, oracle);
    return records::agree_in(*rebuilt.after, *rebuilt.before, {name}, unseen[name], {}, oracle);
  });
  std::optional<Violation> violation = mismatch(rebuilt.after, rebuilt.before, names);
  if (!violation) return violation;
  violation->cause = Cause::RebuildDiffers;
  violation->unseen_columns = unseen[violation->relation];
  for (Violation& other : violation->others) other.unseen_columns = unseen[other.relation];
  return violation;
}

Judgement judge_rebuild(const History& history, const Oracle& oracle) {
  const std::size_t last = history.results.size() - 1;
  if (history.scenario.steps[last].stage != Stage::Rebuild) return not_judged("nothing was rebuilt");
  for (std::size_t step = 0; step < last; ++step) {
    if (!history.results[step].exit.succeeded && !refused_an_empty_batch(history, step, oracle))
      return not_judged("a batch failed before the rebuild");
  }
  const StepResult& rebuilt = history.results[last];
  if (rebuilt.before->unreadable) return not_judged("a target could not be read");
  if (!rebuilt.exit.succeeded) {
    return violated({.rule = "rebuild",
                     .step = last,
                     .cause = rebuilt.exit.timed_out ? Cause::Hang : Cause::RebuildFails,
                     .summary = "Every batch succeeded, but `rebuild` failed (" + describe(rebuilt.exit) + ")"});
  }
  std::optional<Violation> violation = change_by_rebuild(history, oracle);
  if (!violation) return held();
  violation->rule = "rebuild";
  violation->step = last;
  violation->summary = violation->cause == Cause::Unreadable
                           ? "After `rebuild` the target cannot be read"
                           : "The incremental runs left other data than a rebuild gives";
  return violated(*violation);
}

}  // namespace

extern const Check kRebuild = {.id = "rebuild",
                               .needs = needs_of_rebuild,
                               .plan = records::for_each_records(plan_rebuild),
                               .judge = records::judged_by_its_records<judge_rebuild>};

}  // namespace rerunproof::checks

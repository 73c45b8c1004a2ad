#include "setup/promise_guess.h"

#include <algorithm>

#include "scenarios/mismatch.h"
#include "scenarios/planning.h"
#include "scenarios/records/learn/markers.h"
#include "scenarios/records/learn/profile.h"

namespace rerunproof {
namespace {

// Whether `id-reuse` has something to try under the oracle's config, and all of it holds.
bool reuse_holds(const Oracle& oracle) {
  const Check& check = *std::ranges::find(all_checks(), std::string_view("id-reuse"), &Check::id);
  const Plan plan = check.plan(oracle, {});
  return !plan.experiments.empty() && std::ranges::all_of(plan.experiments, [&](const Experiment& experiment) {
    const Judgement judgement = check.judge(*oracle.history_of(experiment.scenario), oracle);
    return judgement.is_judged() && judgement.violations.empty();
  });
}

}  // namespace

void guess_order(Draft& draft, const Oracle& oracle) {
  if (draft.config.promises.order == BatchOrder::Arrival) return;
  std::string sign;
  const std::optional<RecordsSpec>& spec = draft.config.records;
  if (std::ranges::any_of(all_records(draft.config), &RecordsSpec::whole)) sign = "Each batch replaces the one before";
  for (const auto& [name, relation] : oracle.clean_run().last_state()->relations) {
    std::vector<std::string> own = relation.columns;
    if (spec)
      std::erase_if(own, [profile = records::profile_of(oracle)](const std::string& column) {
        return records::find_column(profile->samples.columns, column).has_value();
      });
    if (records::looks_like_history(own)) sign = name + " keeps a history of what it has seen";
  }
  if (sign.empty()) return;
  Scenario swapped = oracle.clean_run().scenario;
  if (swapped.steps.size() > 1) {
    std::reverse(swapped.steps.begin(), swapped.steps.end());
    const auto history = oracle.history_of(swapped);
    if (history->succeeded() && same_state(*history->last_state(), *oracle.clean_run().last_state())) return;
  }
  draft.config.promises.order = BatchOrder::Arrival;
  draft.notes["promises"].push_back(
      sign + ", so batches are only sent in order. Remove `order` if any order must give the same rows.");
}

void guess_reuse(Draft& draft, Config& config, const Oracle& oracle) {
  const bool has_own_name =
      !config.batches.front().input.empty() && !config.batches.front().is_fixed && !cut_delivers(config);
  if (!has_own_name || draft.config.promises.order == BatchOrder::Arrival || !reuse_is_moot(config)) return;
  const std::optional<RecordsSpec> spec = config.records;
  for (const OnReuse promise : {OnReuse::Replace, OnReuse::Reject}) {
    config.promises.on_reuse = promise;
    // The samples come first, since a large generated batch is dear.
    config.records.reset();
    const bool holds_of_samples = reuse_holds(oracle);
    config.records = spec;
    if (!holds_of_samples || !reuse_holds(oracle)) continue;
    draft.config.promises.on_reuse = promise;
    draft.notes["promises"].emplace_back("on_reuse is what it was seen to do with other content under a used name.");
    return;
  }
  config.promises.on_reuse = OnReuse::Either;
  draft.notes["promises"].emplace_back(
      "Other content under a used name was not seen to be refused, or to replace the old. If it must, add on_reuse.");
}

}  // namespace rerunproof

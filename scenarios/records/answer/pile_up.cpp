#include "scenarios/records/answer/pile_up.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/records/answer/audit.h"
#include "scenarios/records/answer/lost_keys.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

constexpr std::size_t kMostPiledSamples = 3;

bool only_delivers(const Step& step) { return step.stage == Stage::Deliver; }

// The batches from `first` on are only delivered, and wait for the run of the last.
Experiment piled_from(const std::vector<Batch>& batches, std::size_t first) {
  Scenario scenario = clean_scenario(batches);
  for (std::size_t step = first; step + 1 < batches.size(); ++step) scenario.steps[step].stage = Stage::Deliver;
  return {.scenario = std::move(scenario), .shapes = {{"batches piled up", 1}}};
}

// The same deliveries and then a run for each, which a pipeline needs if it takes only the batch that it is told of.
Scenario with_a_run_for_each(Scenario piled) {
  piled.steps.back().stage = Stage::Deliver;
  for (const Step& step : std::vector(piled.steps)) {
    if (only_delivers(step)) piled.steps.push_back({.batch = step.batch});
  }
  return piled;
}

// A `deliver` that replaces the source lets nothing wait. Then the last delivery alone decides the result, which it
// does not for a pipeline that merely reads the newest of the batches that wait.
bool deliveries_replace(const History& history, const Oracle& oracle) {
  const auto outcome_after = [&](const auto& edit) {
    Scenario other = history.scenario;
    const auto first = std::ranges::find_if(other.steps, only_delivers);
    const auto end = std::find_if_not(first, other.steps.end(), only_delivers);
    // A retry delivers nothing.
    for (auto step = end; step != other.steps.end(); ++step) step->kind = StepKind::Retry;
    edit(first, end);
    return oracle.history_of(other);
  };
  const auto ends_alike = [&](const std::shared_ptr<const History>& other) {
    return same_state(*other->last_state(), *history.last_state()) &&
           std::ranges::equal(
               other->results, history.results, {}, [](const auto& each) { return each.exit.succeeded; },
               [](const auto& each) { return each.exit.succeeded; });
  };
  return ends_alike(outcome_after([](auto first, auto end) { std::fill(first, end - 1, end[-1]); })) &&
         !ends_alike(outcome_after([](auto first, auto end) { std::reverse(first, end); }));
}

std::optional<Violation> incompleteness(const History& history, const History& reference, const Oracle& oracle) {
  if (history.last_state()->unreadable) return mismatch(reference.last_state(), history.last_state());
  if (!oracle.config().records->table.empty() && !audit_of(reference, oracle)) {
    // The reference says which batches were due, since a run that found nothing left to do may have failed.
    History due = reference;
    due.results.back().after = history.last_state();
    return audit_of(due, oracle);
  }
  const std::vector<LostKeys> lost = lost_keys(reference, history.last_state(), oracle);
  return lost.empty() ? std::nullopt : std::optional(lost.front().violation);
}

// The first run after the deliveries must succeed. A later one may find nothing left to do, and say so by failing.
std::optional<Violation> fault_of(const History& history, const History& reference, const Oracle& oracle) {
  std::optional<Violation> violation = incompleteness(history, reference, oracle);
  for (std::size_t step = 1; step < history.results.size(); ++step) {
    const Exit& exit = history.results[step].exit;
    if (exit.succeeded || !(violation || only_delivers(history.scenario.steps[step - 1]))) continue;
    return Violation{.cause = exit.timed_out ? Cause::Hang : Cause::BatchBoundary,
                     .summary = fmt::format("the pipeline failed ({})", describe(exit))};
  }
  if (violation) violation->summary = "the pipeline left the wrong data";
  return violation;
}

}  // namespace

std::vector<Experiment> pile_ups(const Source& source, const Oracle& oracle) {
  const Config& config = oracle.config();
  // A step that only delivers does not move the clock on to its batch's `at`.
  const bool has_clock =
      std::ranges::any_of(config.batches, [](const BatchSpec& batch) { return batch.at.has_value(); });
  if (!delivers(config) || config.deliver_converts || has_clock) return {};
  std::vector<Experiment> experiments;
  std::vector<Batch> samples = sample_batches(config);
  samples.resize(std::min(samples.size(), kMostPiledSamples));
  if (samples.size() > 1) experiments.push_back(piled_from(samples, 0));
  if (source.unusable) return experiments;
  const auto convert = [&config, profile = source.profile](const DraftSeries& draft) {
    const std::vector<Batch> batches = after_samples(config, batches_of(*profile, draft));
    // A draft that has shrunk to one batch has the last sample wait with it.
    return piled_from(batches, std::min(config.batches.size(), batches.size() - 2));
  };
  experiments.push_back(shrinkable_experiment(source.profile, probed_draft(*source.profile, source.features), convert));
  return experiments;
}

bool is_pile_up(const Scenario& scenario) { return std::ranges::any_of(scenario.steps, only_delivers); }

Judgement judge_pile_up(const History& history, const Oracle& oracle) {
  const auto reference = oracle.clean(history.scenario.batches);
  if (!reference->succeeded()) return not_judged("the pipeline fails on these batches even one by one");
  if (!fault_of(history, *reference, oracle)) return held();
  const auto each = oracle.history_of(with_a_run_for_each(history.scenario));
  if (!each->fired()) return not_judged("`deliver` fails while a batch is waiting");
  std::optional<Violation> violation = fault_of(*each, *reference, oracle);
  if (!violation) return held();
  if (deliveries_replace(*each, oracle)) return not_judged("`deliver` replaces the batch before, so none can wait");
  const auto waiting = std::ranges::count_if(each->scenario.steps, only_delivers);
  violation->rule = "rebatch";
  violation->step = history.results.size() - 1;
  violation->summary = fmt::format("With {} batches waiting for one run, {}", waiting, violation->summary);
  violation->detail = fmt::format(
      "The last {} batches were all delivered before any of them ran. Giving each a run of its own does not help.",
      waiting);
  violation->fix =
      "A run must cope with all that has arrived since the last one. Apply the waiting batches one at a time, oldest "
      "first, or merge them so that no record hides what an earlier one said.";
  return violated(*violation);
}

}  // namespace rerunproof::records

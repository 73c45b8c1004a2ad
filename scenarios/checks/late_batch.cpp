#include <algorithm>
#include <numeric>
#include <set>

#include "scenarios/generated.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/planning.h"
#include "scenarios/records/answer/arrival.h"
#include "scenarios/records/answer/lookback.h"

namespace rerunproof::checks {
namespace {

using Order = std::vector<std::size_t>;

// Orders are drawn from this many batches, since each needs clean runs of its own to compare with.
constexpr std::size_t kBatchesShuffled = 4;

std::optional<Unmet> needs_of_late_batch(const Config& config, const Abilities& /*abilities*/) {
  const Promises& promises = config.promises;
  const bool compares_others = !promises.by_arrival.empty() && promises.on_late == OnLate::Apply;
  if (promises.order == BatchOrder::Arrival && !compares_others)
    return Unmet{"under `order: arrival` no batch comes late"};
  if (config.batches.size() > 1) return std::nullopt;
  return Unmet{"there is only one batch", "batches: [{id: first, input: a.jsonl}, {id: second, input: b.jsonl}]"};
}

// Each pair of neighbours swapped; and, if late batches are applied, the oldest last, and all reversed.
std::set<Order> late_orders(std::size_t count, OnLate on_late) {
  std::set<Order> orders;
  Order order;
  for (std::size_t size = 2; size <= count; ++size) {
    order.resize(size);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[size - 2], order[size - 1]);
    orders.insert(order);
  }
  if (on_late == OnLate::Reject) return orders;
  std::iota(order.begin(), order.end(), 0);
  orders.emplace(order.rbegin(), order.rend());
  std::rotate(order.begin(), order.begin() + 1, order.end());
  orders.insert(order);
  return orders;
}

Plan late_batches(const Oracle& oracle) {
  const Config& config = oracle.config();
  const std::vector<Batch>& samples = oracle.clean_run().scenario.batches;
  Plan plan;
  for (const Order& order : late_orders(std::min(samples.size(), kBatchesShuffled), config.promises.on_late)) {
    std::vector<Batch> arriving;
    for (const std::size_t batch : order) arriving.push_back(samples[batch]);
    if (is_within_lateness(oracle, arriving)) plan.experiments.push_back({in_order(oracle, order)});
  }
  if (!config.promises.max_lateness) return plan;
  if (const auto pair = barely_late_pair(oracle)) {
    std::vector<Batch> batches = samples;
    batches.insert(batches.end(), pair->begin(), pair->end());
    Scenario scenario = clean_scenario(batches);
    std::swap(scenario.steps[samples.size()], scenario.steps.back());
    plan.experiments.push_back({scenario});
  }
  if (plan.experiments.empty()) {
    plan.unmet = {"no order of the batches is known to stay within `promises.max_lateness`",
                  "records: {key: [id], version: updated_at}"};
  }
  return plan;
}

// The same runs with the batches listed as they arrive, and their right order as the reference.
Scenario listed_as_they_arrive(const Scenario& late, const Config& config) {
  std::vector<Batch> arriving;
  for (const Step& step : late.steps) arriving.push_back(late.batches[step.batch]);
  Scenario scenario = clean_scenario(arriving);
  scenario.reference.assign(late.batches.begin(), late.batches.begin() + std::ssize(arriving));
  if (config.expect.empty()) return scenario;
  // `expect` would take the batches that came so far for all there are, unless an older one is listed as still to come.
  scenario.batches.insert(scenario.batches.begin(), {.id = "(an older one)"});
  for (Step& step : scenario.steps) ++step.batch;
  return scenario;
}

bool changes_other_relations(const Oracle& oracle) {
  return std::ranges::any_of(oracle.clean_run().results, [&](const StepResult& run) {
    return std::ranges::any_of(differing_relations(*run.before, *run.after), [&](const std::string& name) {
      return !records::is_by_arrival(name, *run.before, *run.after, oracle.config());
    });
  });
}

Plan plan_late_batch(const Oracle& oracle, const PlanOptions& /*options*/) {
  Plan plan = late_batches(oracle);
  if (oracle.config().promises.by_arrival.empty()) return plan;
  records::require_relations_by_arrival(oracle);
  if (!changes_other_relations(oracle))
    return {.unmet = Unmet{"all that the pipeline writes is under `order: arrival`"}};
  for (Experiment& each : plan.experiments) each.scenario = listed_as_they_arrive(each.scenario, oracle.config());
  return plan;
}

// A pipeline that refuses a batch whose forerunner is missing does not apply batches out of order either.
std::optional<Violation> refusal_of_an_order(const History& history) {
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const Exit& exit = history.results[step].exit;
    if (exit.succeeded) continue;
    return Violation{.rule = "late-batch",
                     .step = step,
                     .cause = Cause::LateAgainstPromise,
                     .summary = "A batch that came before an older one failed (" + describe(exit) + ")"};
  }
  return std::nullopt;
}

Judgement judge_other_relations(const History& history, const Oracle& oracle) {
  const auto clean = oracle.clean(history.scenario.reference);
  if (!clean->succeeded()) return not_judged(kNoReference);
  if (const std::optional<Violation> refusal = refusal_of_an_order(history)) return violated(*refusal);
  const StatePtr &expected = clean->last_state(), &actual = history.last_state();
  std::vector<std::string> wrong = differing_relations(*expected, *actual);
  std::erase_if(wrong, [&](const std::string& name) {
    return records::is_by_arrival(name, *expected, *actual, oracle.config());
  });
  std::optional<Violation> violation = mismatch(expected, actual, wrong);
  if (!violation) return held();
  violation->rule = "late-batch";
  violation->step = history.results.size() - 1;
  violation->summary = "A batch that came after a newer one left the wrong data";
  explain_changes(*violation, Cause::OldOverwritesNew);
  return violated(*violation);
}

Judgement judge_late_batch(const History& history, const Oracle& oracle) {
  if (!history.scenario.reference.empty()) return judge_other_relations(history, oracle);
  Judgement judgement = broken_rule("late-batch", history, oracle);
  if (!judgement.violations.empty() || oracle.config().promises.on_late == OnLate::Reject) return judgement;
  const std::optional<Violation> refusal = refusal_of_an_order(history);
  if (!refusal) return judgement;
  return oracle.clean(history.scenario.batches)->succeeded() ? violated(*refusal) : not_judged(kNoReference);
}

}  // namespace

extern const Check kLateBatch = {.id = "late-batch",
                                 .needs = needs_of_late_batch,
                                 .plan = plan_late_batch,
                                 .judge = judge_late_batch,
                                 .refine = records::diagnose_lookback};

}  // namespace rerunproof::checks

#include "scenarios/workloads/struck_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/text.h"
#include "scenarios/faults/continuations.h"
#include "scenarios/planning.h"

namespace rerunproof {
namespace {

using Kind = StruckRun::Kind;

constexpr std::size_t kMostBatches = 8;
constexpr std::size_t kMostLightBatches = 4;

// Which relations a step made grow, shrink or change. New ones have no name here, since files are named by batch.
std::set<std::pair<std::string, int>> effect_of(const StepResult& result) {
  std::set<std::pair<std::string, int>> effect;
  for (const std::string& name : differing_relations(*result.before, *result.after)) {
    const std::uint64_t before = relation_in(*result.before, name).rows;
    const std::uint64_t after = relation_in(*result.after, name).rows;
    const bool lasts = result.before->relations.contains(name) && result.after->relations.contains(name);
    effect.emplace(lasts ? name : "", static_cast<int>(after > before) - static_cast<int>(after < before));
  }
  return effect;
}

// The first two and the last; then those that do something new, such as a compaction; then evenly among the rest.
std::set<std::size_t> struck_batches(const Oracle& oracle, const PlanOptions& options) {
  const std::vector<StepResult>& clean = oracle.clean_run().results;
  const std::size_t count = clean.size();
  const std::size_t most =
      options.exhaustive ? count : std::min(count, options.light ? kMostLightBatches : kMostBatches);
  std::set<std::size_t> chosen = {0, std::min<std::size_t>(1, count - 1), count - 1};
  std::set<std::pair<std::string, int>> seen;
  std::vector<std::size_t> rest;
  for (std::size_t batch = 0; batch < count; ++batch) {
    const std::size_t known = seen.size();
    seen.merge(effect_of(clean[batch]));
    if (seen.size() > known && chosen.size() < most) chosen.insert(batch);
    if (!chosen.contains(batch)) rest.push_back(batch);
  }
  const std::size_t wanted = most - chosen.size();
  for (std::size_t i = 0; i < wanted; ++i) chosen.insert(rest[(2 * i + 1) * rest.size() / (2 * wanted)]);
  return chosen;
}

StruckRun run_of(const Oracle& oracle, std::size_t batch) {
  const bool is_last = batch + 1 == oracle.config().batches.size();
  StruckRun run{Kind::Further, fmt::format("batch {}", batch + 1), after_batches(oracle, batch + 1),
                is_last ? std::nullopt : std::optional(batch + 1)};
  if (batch > 1) return run;
  run.kind = batch == 0 ? Kind::First : Kind::Second;
  run.name = batch == 0 ? "first batch" : "later batch";
  return run;
}

}  // namespace

Scenario StruckRun::with(const Fault& fault) const {
  Scenario struck = scenario;
  struck.steps.back().fault = fault;
  return struck;
}

Scenario StruckRun::retried(const Fault& fault, const Config& config) const {
  Scenario struck = with(fault);
  retry(struck, config);
  return struck;
}

std::vector<StruckRun> struck_runs(const Oracle& oracle, const PlanOptions& options) {
  const std::size_t count = oracle.config().batches.size();
  std::vector<StruckRun> runs = {{Kind::Replay, "replay", after_batches(oracle, count)}};
  runs.back().scenario.steps.push_back({.batch = count - 1});
  for (const std::size_t batch : struck_batches(oracle, options)) runs.push_back(run_of(oracle, batch));
  // A finding shows its first scenario, which a baseline compares with, so more batches must not change that.
  std::ranges::stable_sort(runs, {}, &StruckRun::kind);
  return runs;
}

std::vector<std::string> notes_on_struck_runs(const Oracle& oracle, const PlanOptions& options) {
  const std::vector<BatchSpec>& batches = oracle.config().batches;
  std::vector<std::string> ids;
  for (const std::size_t batch : struck_batches(oracle, options)) ids.push_back(batches[batch].id);
  if (ids.size() == batches.size()) return {};
  return {fmt::format("Struck {} of {} batches ({}); --exhaustive strikes all.", ids.size(), batches.size(),
                      join(ids, ", "))};
}

StruckRun usual_run(const Oracle& oracle) { return run_of(oracle, oracle.config().batches.size() > 1 ? 1 : 0); }

std::vector<StruckRun> only_usual_run(const Oracle& oracle, const PlanOptions& /*options*/) {
  return {usual_run(oracle)};
}

}  // namespace rerunproof

#include "scenarios/workloads/other_runs.h"

#include <algorithm>

#include "model/error.h"
#include "scenarios/generated_runs.h"
#include "scenarios/mismatch.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/oracles/shape.h"
#include "scenarios/planning.h"

namespace rerunproof {

namespace checks {
extern const Check kSchemaDrift;
}  // namespace checks

namespace {

// A retry may repeat a run that had finished, so the run must also bear being repeated.
std::vector<StruckRun> if_sound(const Scenario& scenario, const Oracle& oracle) {
  if (!is_within_order(oracle.config(), scenario)) return {};
  Scenario twice = scenario;
  twice.steps.push_back(twice.steps.back());
  const auto history = oracle.history_of(twice);
  const StepResult& again = history->results.back();
  if (!history->fired() || !history->succeeded() || !same_state(*again.before, *again.after) ||
      !same_shape(*again.before, *again.after) || !judge_steps(*history, oracle).judgement.violations.empty())
    return {};
  return {{StruckRun::Kind::Other, "", scenario}};
}

// The checks on data report samples that cannot be read.
std::vector<Experiment> unless_samples_are_bad(const std::function<std::vector<Experiment>()>& generate) {
  try {
    return generate();
  } catch (const UsageError&) {
    return {};
  }
}

std::size_t bytes_in(const Batch& batch) {
  std::size_t bytes = 0;
  for (const auto& [path, content] : batch.files) bytes += content.size();
  return bytes;
}

}  // namespace

std::vector<StruckRun> generated_run(const Oracle& oracle, const PlanOptions& options) {
  PlanOptions once = options;
  once.cases = 1;
  const auto drawn = unless_samples_are_bad([&] { return generated_runs(oracle, once, [](Scenario&) {}); });
  if (drawn.empty()) return {};
  Scenario scenario = drawn.front().scenario;
  const auto size_of = [&](const Step& step) { return bytes_in(scenario.batches[step.batch]); };
  scenario.steps.erase(std::ranges::max_element(scenario.steps, {}, size_of) + 1, scenario.steps.end());
  return if_sound(scenario, oracle);
}

std::vector<StruckRun> late_run(const Oracle& oracle, const PlanOptions& /*options*/) {
  const std::vector<Batch>& samples = oracle.clean_run().scenario.batches;
  if (samples.size() < 2 || oracle.config().promises.on_late != OnLate::Apply ||
      !is_within_lateness(oracle, {samples[1], samples[0]}))
    return {};
  return if_sound(in_order(oracle, {1, 0}), oracle);
}

std::vector<StruckRun> run_with_new_column(const Oracle& oracle, const PlanOptions& options) {
  if (checks::kSchemaDrift.needs(oracle.config(), {})) return {};
  const auto drifts = unless_samples_are_bad([&] { return checks::kSchemaDrift.plan(oracle, options).experiments; });
  if (drifts.empty()) return {};
  Scenario scenario = clean_scenario(drifts.front().scenario.batches);
  scenario.steps.resize(oracle.config().batches.size() + 1);
  return if_sound(scenario, oracle);
}

std::vector<StruckRun> rebuild_run(const Oracle& oracle, const PlanOptions& /*options*/) {
  if (!oracle.config().rebuild) return {};
  Scenario scenario = oracle.clean_run().scenario;
  scenario.steps.push_back({.batch = scenario.batches.size() - 1, .stage = Stage::Rebuild});
  return if_sound(scenario, oracle);
}

std::vector<StruckRun> migration_run(const Oracle& oracle, const PlanOptions& /*options*/) {
  if (!oracle.config().previous) return {};
  Scenario scenario = oracle.clean_run().scenario;
  if (scenario.steps.size() == 1) scenario.steps.push_back(scenario.steps.back());
  for (std::size_t step = 0; step + 1 < scenario.steps.size(); ++step) scenario.steps[step].stage = Stage::Previous;
  return if_sound(scenario, oracle);
}

}  // namespace rerunproof

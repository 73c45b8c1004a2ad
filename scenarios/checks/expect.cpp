// The config's own queries return no row after any successful step.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "model/error.h"
#include "scenarios/generated_runs.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/oracles/publications.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_expect(const Config& config, const Abilities& /*abilities*/) {
  if (!config.expect.empty()) return std::nullopt;
  return Unmet{"the config states no expectations",
               "expect: {no negative totals: select * from orders where total < 0}"};
}

Plan plan_expect(const Oracle& oracle, const PlanOptions& options) {
  for (const auto& [name, found] : oracle.clean_run().last_state()->unexpected) {
    if (found.error) throw Doubt(fmt::format("the query '{}' fails after the clean run: {}", name, *found.error));
  }
  Scenario replayed = oracle.clean_run().scenario;
  replayed.steps.push_back(replayed.steps.back());
  Plan plan{.experiments = {{replayed}}};
  for (Experiment& each : generated_runs(oracle, options, [](Scenario&) {}))
    plan.experiments.push_back(std::move(each));
  return plan;
}

// Follows a history, and tells when its input has all arrived and is as the user or the generator made it. Only then
// is a row that breaks an expectation the pipeline's doing.
class Arrivals {
 public:
  Arrivals(const History& history, const Oracle& oracle)
      : history_(history), oracle_(oracle), published_(history.scenario) {}

  // False once the harness has spoilt the data.
  bool follow(std::size_t index) {
    const Step& step = history_.scenario.steps[index];
    const StepResult& result = history_.results[index];
    if (!result.ran) return true;
    // Batches that wait, and a source that has lost its older part, are not input as the user made it.
    if (step.stage == Stage::Deliver || step.rotates) return false;
    if (spoils_input(step)) return !result.exit.succeeded && result.before->whole == result.after->whole;
    published_.note_end(step.batch, result.exit.succeeded || refused_an_empty_batch(history_, index, oracle_));
    if (result.other_exit && result.other_exit->stage == Stage::Run)
      published_.note_end(step.fault.other_batch, result.other_exit->succeeded);
    return !outlived_its_reader(step, result);
  }

  bool are_whole() const {
    const std::vector<Batch> batches = published_.batches();
    if (published_.awaits_retry() || batches.empty() || published_.has_gap()) return false;
    // Generated records may refer to those of any sample.
    const auto samples =
        static_cast<std::size_t>(std::ranges::count_if(batches, [](const Batch& each) { return each.files.empty(); }));
    return samples == batches.size() || samples == oracle_.config().batches.size();
  }

 private:
  bool spoils_input(const Step& step) const {
    const std::vector<Batch>& batches = history_.scenario.batches;
    const Batch& batch = batches[step.batch];
    const bool reuses_an_id = &*std::ranges::find(batches, batch.id, &Batch::id) != &batch;
    const bool has_other_content = !batch.sample.empty() && batch.sample != batch.id;
    return step.damage || batch.edit || reuses_an_id || has_other_content || step.attempt == Attempt::Existing;
  }

  const History& history_;
  const Oracle& oracle_;
  Publications published_;
};

Violation unexpected_rows(const std::string& name, const Unexpected& found, std::size_t step) {
  RowDiff diff{.columns = found.columns, .extra = found.rows};
  for (const Row& row : found.shown) diff.samples.push_back({.actual = row});
  return {.rule = "expect",
          .step = step,
          .cause = Cause::UnexpectedRows,
          .summary = "After a successful run, a query that must return nothing returns rows",
          .relation = name,
          .diff = std::move(diff)};
}

Judgement judge_expect(const History& history, const Oracle& oracle) {
  Judgement judgement{.not_judged = "no run succeeded on whole input", .applies = false};
  Arrivals arrivals(history, oracle);
  std::set<std::string> broken;
  for (std::size_t step = 0; step < history.results.size() && arrivals.follow(step); ++step) {
    const State& state = *history.results[step].after;
    if (!arrivals.are_whole() || state.unreadable || history.scenario.steps[step].stage == Stage::Previous) continue;
    if (!std::exchange(judgement.applies, true)) judgement.not_judged.reset();
    for (const auto& [name, found] : state.unexpected) {
      if (found.error) {
        judgement.not_judged = fmt::format("the query '{}' failed", name);
      } else if (broken.insert(name).second) {
        judgement.violations.push_back(unexpected_rows(name, found, step));
      }
    }
  }
  return judgement;
}

// A column that the harness has taken out of the input is bound to be NULL.
bool keeps_the_columns(std::string_view owner, const Scenario& /*scenario*/) { return owner != "schema-drift"; }

}  // namespace

extern const Check kExpect = {.id = "expect",
                              .needs = needs_of_expect,
                              .plan = plan_expect,
                              .judge = judge_expect,
                              .also_judges = keeps_the_columns};

}  // namespace rerunproof::checks

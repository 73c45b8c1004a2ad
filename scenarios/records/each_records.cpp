#include "scenarios/records/each_records.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"

namespace rerunproof::records {
namespace {

class OneRecordsOracle : public Oracle {
 public:
  OneRecordsOracle(const Oracle& oracle, RecordsSpec spec) : oracle_(oracle), config_(oracle.config()) {
    config_.records = std::move(spec);
    config_.more_records.clear();
  }

  const Config& config() const override { return config_; }
  std::shared_ptr<const History> history_of(const Scenario& scenario) const override {
    return oracle_.history_of(scenario);
  }
  void scan(const State& state, const std::string& relation, const RowVisitor& visit) const override {
    oracle_.scan(state, relation, visit);
  }
  Files sample_files(const std::string& id, std::uint64_t limit) const override {
    return oracle_.sample_files(id, limit);
  }
  bool any_kill(const Scenario& scenario, const std::function<bool(const StepResult&)>& holds) const override {
    return oracle_.any_kill(scenario, holds);
  }
  const History& clean_run() const override { return oracle_.clean_run(); }

 private:
  const Oracle& oracle_;
  Config config_;
};

// Its smaller variants are made later, from the config of `view`.
Experiment for_entry(Experiment experiment, std::size_t entry, const std::shared_ptr<const Oracle>& view) {
  experiment.scenario.records = entry;
  if (!experiment.shrinks) return experiment;
  experiment.shrinks = [shrinks = experiment.shrinks, entry, view]() -> Shrinks {
    return [next = shrinks(), entry, view] {
      const std::optional<Experiment> smaller = next();
      return smaller ? std::optional(for_entry(*smaller, entry, view)) : std::nullopt;
    };
  };
  return experiment;
}

}  // namespace

std::shared_ptr<const Oracle> seeing_records(const Oracle& oracle, std::size_t entry) {
  const std::vector<RecordsSpec>& more = oracle.config().more_records;
  if (entry == 0) return {&oracle, [](const Oracle* /*borrowed*/) {}};
  if (entry > more.size())
    throw UsageError(fmt::format("{}: `records` has no entry {}", oracle.config().file, entry + 1));
  return std::make_shared<OneRecordsOracle>(oracle, more[entry - 1]);
}

Planner for_each_records(Planner plan) {
  return [plan = std::move(plan)](const Oracle& oracle, const PlanOptions& options) {
    if (oracle.config().more_records.empty()) return plan(oracle, options);
    const std::vector<RecordsSpec> specs = all_records(oracle.config());
    Plan all;
    bool any_is_met = false;
    for (std::size_t entry = 0; entry < specs.size(); ++entry) {
      const std::shared_ptr<const Oracle> view = seeing_records(oracle, entry);
      Plan own = plan(*view, options);
      for (Experiment& each : own.experiments) all.experiments.push_back(for_entry(std::move(each), entry, view));
      if (own.unmet) own.notes.push_back(fmt::format("Not all was tried, as {}.", own.unmet->reason));
      for (const std::string& note : own.notes) all.notes.push_back(specs[entry].of + ": " + note);
      if (!all.unmet) all.unmet = own.unmet;
      any_is_met = any_is_met || !own.unmet;
    }
    if (any_is_met) all.unmet.reset();
    return all;
  };
}

}  // namespace rerunproof::records

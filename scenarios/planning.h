#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/check.h"

// Parts that several checks' plans share.
namespace rerunproof {

// The config's batches, with a step for each of the first `count`.
Scenario after_batches(const Baseline& baseline, std::size_t count);

// The config's batches, run in this order.
Scenario in_order(const Baseline& baseline, const std::vector<std::size_t>& order);

// A run worth striking. The last step of its scenario is the one to fault.
struct StruckRun {
  std::string name;
  Scenario scenario;
  std::optional<std::size_t> next;  // The batch that would follow.
  bool is_replay = false;

  std::size_t batch() const { return scenario.steps.back().batch; }
  Scenario with(const Fault& fault) const;
  // The fault, and then a retry.
  Scenario retried(const Fault& fault, StepKind retry = StepKind::Retry) const;
};

// The first batch into an empty target, a later batch if there is one, and a replay.
std::vector<StruckRun> struck_runs(const Baseline& baseline);

// The one of those that is most like an ordinary day's: the later batch, or else the first.
StruckRun usual_run(const Baseline& baseline);

// A timeline for each struck run: a kill at every point, and if asked a retry.
std::vector<Experiment> kills_everywhere(const Baseline& baseline, bool with_retry);

// Each fault in each struck run, and then a retry. If `elsewhere` is given, only the usual run gets `faults`.
std::vector<Experiment> retried_faults(const Baseline& baseline, StepKind retry, const std::vector<Fault>& faults,
                                       const std::vector<Fault>& elsewhere = {});

// Whether it uses only the config's batches, and at most one step that a clean run would not take, retries aside.
bool is_unmixed(const Scenario& scenario);

// Whether the batches may be run in this order, by `promises.max_lateness`.
bool is_within_lateness(const Baseline& baseline, const std::vector<Batch>& order);

// Why reusing an id would show nothing about this pipeline.
std::optional<Unmet> reuse_is_moot(const Config& config);

// The batch's id and place, with another batch's input.
Batch with_content_of(Batch batch, const Batch& other);

// Why damaging an input would show nothing about this pipeline.
std::optional<Unmet> damage_is_moot(const Config& config);

// Deleting a file; with a manifest, every other kind too.
std::vector<DamageKind> damage_kinds(const Config& config);

}  // namespace rerunproof

#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "engine/cache/run_cache.h"
#include "engine/exec/failed_run.h"

namespace rerunproof {

// One step as it was played, before any state is read.
struct StepTrace {
  StepResult result;
  WorldPtr before;
  WorldPtr after;
  WorldPtr unfaulted;
  Digest view;                         // Equal for steps whose commands could not tell their worlds apart.
  Duration processor_time{0};          // Of the pipeline's own commands.
  std::shared_ptr<const Sweep> sweep;  // The points of the command that the fault aimed at, if it was recorded.
};

struct Trace {
  Scenario scenario;  // With each fault's point chosen.
  std::vector<StepTrace> steps;
};

// Whether its fault aims at many points.
bool is_swept(const Step& step);

// The runs of one step's commands, up to the first that failed.
using StepRuns = std::vector<CachedRun>;

struct RunnerOptions {
  bool lists_data_files = false;
  std::size_t swept_steps = 0;  // The first so many are recorded even with no fault, for the sweeps to come.
  bool records_points = false;  // Even for a fault that has its point, and is injected for real.
};

// Plays a scenario's steps through the cache. It is a value: a copy goes on from the same place, so the steps before a
// fault are played once for all of its points.
class ScenarioRunner {
 public:
  // Throws FailedRun if `setup` fails.
  ScenarioRunner(RunCache& runs, Scenario scenario, RunnerOptions options = {});

  // Plays up to the step whose fault aims at many points, and records that step's commands. Null if there is none, or
  // it cannot be reached.
  const Step* run_to_sweep();
  const StepRuns& recordings() const { return recordings_; }
  // Those of the last step before it that had a fault.
  const StepRuns& earlier_recordings() const { return earlier_recordings_; }

  // For a change of the source: the files that deliveries change, and the folders to which the next one adds.
  std::set<std::string> source_paths();

  // Plays the rest, with that fault at `point`.
  Trace finish(const std::optional<Point>& point = std::nullopt) &&;

 private:
  // Where a batch id stands.
  struct AttemptState {
    unsigned attempt = 0;
    Digest content;
    bool extracted = false;  // The attempt is whole.
  };

  Step& step() { return trace_.scenario.steps[trace_.steps.size()]; }
  const Batch& batch(std::size_t index) const { return trace_.scenario.batches[index]; }
  StepResult& result() { return current_.result; }
  AttemptState& attempt_of(std::size_t index) { return attempts_[batch(index).id]; }
  bool has_steps_left() const { return trace_.steps.size() < trace_.scenario.steps.size(); }

  void set_up();
  bool begin_step();
  void run_commands();
  void end_step();

  bool prepare(std::size_t index);
  bool place_input(std::size_t index);
  bool deliver(std::size_t index);
  bool deliver_rows(std::size_t index);
  bool rotate(std::size_t index);
  bool extract(std::size_t index);
  bool damage();
  void list_data_files();
  void note_end(std::size_t index, const Exit& exit);
  void note_other_end(const Exit& exit);

  Tree entry_at(const std::string& path) const;
  void put(const std::string& path, const Tree& entry);
  Placeholders values_of(std::size_t index);
  std::string damageable();
  Invocation invocation(Stage stage, std::size_t index);

  CachedRun run(const WorldPtr& world, const Invocation& command, Recording recording = Recording::None);
  Recording recording_of_step();
  StepRuns run_unfaulted();
  void run_faulted();
  CachedRun struck(const CachedRun& usual);
  void adopt(const CachedRun& cached);

  RunCache* runs_;
  const Snapshot* snapshot_;
  RunnerOptions options_;

  Trace trace_;
  StepTrace current_;
  bool has_begun_ = false;  // The current step, whose commands are next.
  StepRuns recordings_;
  StepRuns earlier_recordings_;
  WorldPtr world_;
  std::map<std::string, AttemptState> attempts_;
  std::set<Digest> delivered_;
  std::vector<CachedRun> deliveries_;
  // The batches whose rows `cut` has delivered, and their inputs, in that order.
  std::set<Digest> cut_batches_;
  std::vector<Tree> cut_inputs_;
  std::set<std::size_t> failed_;
  std::optional<Instant> clock_;  // It never goes back, even for an old batch.
  FaultKind last_fault_ = FaultKind::None;
};

// Reads the state after each step.
History history_of(const Trace& trace, StateCache& states, const Equivalence& equivalence);

}  // namespace rerunproof

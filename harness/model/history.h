#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/operation.h"
#include "model/scenario.h"
#include "model/state.h"

namespace rerunproof {

// How a step's last command ended.
struct Exit {
  bool succeeded = true;  // By `ok_exit`.
  int status = 0;
  bool timed_out = false;
  Stage stage = Stage::Run;
  std::string output;
};

// One line of a file under `side_effects`, or a whole file that holds no text.
struct Notice {
  std::string place;  // The entry of `side_effects`.
  std::string file;
  std::string text;

  auto operator<=>(const Notice&) const = default;
};
using Notices = std::vector<Notice>;  // Sorted.
using NoticesPtr = std::shared_ptr<const Notices>;

struct StepResult {
  bool ran = true;  // False for a RetryIfFailed with nothing to retry.
  Exit exit;
  std::optional<Exit> other_exit;  // Of the run that overlapped this one.
  bool other_stalled = false;      // That run had not ended when this one went on, so the two took turns.

  StatePtr before;     // After `deliver`, just before the pipeline's own commands.
  StatePtr after;      //
  StatePtr unfaulted;  // For a step with a fault at a point: where the same step leads without it.

  // All the notices at the same three moments. Null without `side_effects`.
  NoticesPtr sent_before;
  NoticesPtr sent;
  NoticesPtr sent_unfaulted;

  bool fired = true;                     // False if the step's fault or damage found nothing to strike.
  bool at_exit = false;                  // The fault's point is the exit of `run`, which would have succeeded.
  std::vector<std::string> litter;       // Files that a faulted run left and the unfaulted one would not have.
  std::vector<std::string> notices;      // Files under `side_effects` that the step added or changed.
  std::vector<std::string> rotated;      // The files that Step::rotates renamed.
  std::vector<std::string> clock_blind;  // Programs that wrote data and would not see a moved clock.

  std::string raw;                      // The attempt's folder, with `extract`.
  std::vector<std::string> data_files;  // What Damage::file counts, as paths in the workspace.
  std::vector<Operation> raw_changes;   // With `extract`, in a step with no fault: its changes to files, in order.
};

struct History {
  Scenario scenario;  // Every fault has its point.
  std::vector<StepResult> results;

  // Whether every fault and damage struck. If not, the history shows nothing and is not judged.
  bool fired() const;
  bool succeeded() const;
  const StatePtr& last_state() const { return results.back().after; }
};

}  // namespace rerunproof

#pragma once

#include <functional>
#include <optional>

#include "engine/explore/point_selection.h"
#include "engine/explore/prove.h"
#include "engine/explore/quick_runs.h"
#include "engine/explore/tally.h"
#include "engine/explore/volatiles.h"

// What the parts of the search for violations share.
namespace rerunproof {

struct PlannedCheck {
  const Check* check = nullptr;
  std::optional<Plan> plan;  // Once its first turn has come.
};

// An experiment, with the steps before its fault played.
struct Trial {
  const Check* check;
  Experiment experiment;
  Round round;
  std::uint64_t place;
  std::optional<ScenarioRunner> runner;
  std::size_t swept = 0;  // The fault's step.
};

// One scenario.
struct Task {
  const Trial* trial;
  std::optional<SelectedPoint> at;
  std::optional<Trace> trace;

  std::uint64_t order() const { return order_of(trial->round, trial->place, at ? at->number : 0); }
};

struct Search {
  const Oracles& oracles;
  const ProofOptions& options;
  const PlanOptions& plan;
  const QuickRuns& quick_runs;
  Guarded<RunTally>& tally;

  const Config& config() const { return oracles.unmasked().config(); }

  // Quick depth ends at a count of runs, which only one job reaches at the same scenario every time.
  unsigned jobs() const { return plan.quick ? 1 : oracles.unmasked().runs().executor().jobs(); }

  // Whatever goes wrong within one check leaves that check in doubt, and no other. False if the work did not end.
  bool guarded(const Check& check, const std::function<void()>& work) const;
};

}  // namespace rerunproof

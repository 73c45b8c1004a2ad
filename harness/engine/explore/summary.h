#pragma once

#include <set>
#include <string>

#include "engine/explore/scheduler.h"

// The parts of a report that follow from a tally and an oracle.
namespace rerunproof {

// Sets the status, the reason, the counts and the notes of a check that was planned and already has its findings.
void settle(CheckResult& result, const Plan& plan, const CheckTally& tally, const Config& config);

// Adds the timelines, the coverage of points, and the shapes.
void add_coverage(Report& report, const RunTally& tally);

// What a quick run sampled, once the report has its timelines.
std::string note_on_quick_depth(const Report& report, std::uint64_t most_runs);

struct BudgetUse {
  Duration budget;
  Duration spent;
  double share_played = 0;  // Of the work that had been planned by then.
  Duration quick_time;      // What quick depth would take, at the pace of the clean run.
  bool is_quick = false;
  bool is_exhaustive = false;
};

// The next step for a run whose budget ran out.
std::string step_after_budget(const BudgetUse& use);

void add_reading(std::vector<Metric>& metrics, const std::string& moment, const State& state);

// Each metric after the clean run and, if `with_replays`, after each replay.
std::vector<Metric> metrics_of(const CachedOracle& oracle, bool with_replays);

// `columns` are those of the volatiles' names that are columns, as against whole relations.
std::vector<Mask> masks_of(const Config& config, const Volatiles& volatiles, const std::set<std::string>& columns);

// Those that show in the states of a clean run.
std::set<BlindSpot> blind_spots_in(const History& clean);

// Adds each name once, marks those that the config accepts, and notes an accepted name that matches none.
void add_blind_spots(Report& report, const std::set<BlindSpot>& spots, const Config& config);

}  // namespace rerunproof

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/report.h"
#include "scenarios/causes/diagnosis.h"
#include "scenarios/check.h"

namespace rerunproof {

// Of two scenarios with one finding, the one of the earlier round is the better example.
enum class Round { Saved, Planned, FollowUp, Paired, Racy, Borrowed };

// A round, then an experiment's place in its plan, then a point's number.
std::uint64_t order_of(Round round, std::uint64_t place, std::uint64_t point);

// Violations that will be one finding, if one of them can be confirmed.
struct Suspect {
  std::map<std::uint64_t, Experiment> examples;  // The first few, by their place in the plan.
  std::string summary;
  std::uint64_t scenarios = 0;
  bool keeps_row_count = false;  // In some scenario only values differ, as they do when time has passed.
  std::map<std::string, std::set<std::uint64_t>> points;  // By timeline.
  RelationCauses relations;                               // Of all its scenarios.
  Reruns reruns;                                          // Of all its scenarios.
};

struct CheckTally {
  std::uint64_t planned = 0;
  std::uint64_t cases = 0;
  std::uint64_t not_judged = 0;
  std::uint64_t own_cases = 0;        // Of its own plan, as against other checks' histories.
  std::uint64_t other_shards = 0;     // Scenarios left to them.
  std::uint64_t hits = 0;             // Faults at a recorded point that struck.
  std::uint64_t misses = 0;           // Faults at a recorded point that the real run never reached.
  std::uint64_t possible_points = 0;  // Of faults that strike only some points.
  std::uint64_t chosen_points = 0;
  std::uint64_t like_states = 0;  // In loops of whose states only a sample gets a retry.
  std::uint64_t like_states_taken = 0;
  bool cut_short = false;
  bool out_of_runs = false;  // Quick depth left some of its work out.
  std::optional<Unsettled> doubt;
  std::vector<std::string> notes;
  std::set<std::string> why_not_judged;
  std::optional<Unmet> unmet;               // A need that showed only in a scenario.
  std::set<std::string> reported_under;     // The checks whose own scenarios its failures shrank to.
  std::map<std::string, Suspect> suspects;  // By finding key.
};

// The kills of one run.
struct Chart {
  Timeline timeline;
  std::size_t sweeps = 0;                       // How many checks sweep it.
  std::map<std::uint64_t, std::size_t> judged;  // Point: by how many of them.
  std::set<Digest> states;
};

// What the scenarios have shown so far.
struct RunTally {
  std::map<std::string, CheckTally> checks;
  std::map<std::size_t, Chart> charts;  // By the place of the run among the first check's experiments.
  std::map<std::string, std::uint64_t> shapes;
};

// Counts a judge's answer for a scenario that was planned, and notes its violations for confirmation.
void add_judgement(CheckTally& tally, const Judgement& judgement, const Experiment& experiment, std::uint64_t order);

}  // namespace rerunproof

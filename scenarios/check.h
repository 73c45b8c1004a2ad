#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/history.h"
#include "model/report.h"
#include "scenarios/oracle.h"

namespace rerunproof {

// The likely cause of a violation. Each has a name and a usual fix, in diagnosis.cpp.
enum class Cause {
  DoubledRows,
  LostRows,
  ChangedRows,
  OldOverwritesNew,
  ClockColumn,
  UnstableColumn,
  FloatOrder,
  PartialState,
  Unreadable,
  StaleLock,
  Stuck,
  Hang,
  RerunFails,
  FalseSuccess,
  RepeatedNotice,
  WatermarkAhead,
  WatermarkRewinds,
  DamageAccepted,
  FailedButChanged,
  ReuseIgnored,
  ReuseMixed,
  ReuseAgainstPromise,
  LateAgainstPromise,
  Lookback,
  BatchBoundary,
  OtherPartition,
  SchemaDrift,
  ClockDependence,
  TimeZone,
  Race,
  UnsafeAttempt,
  NotDurable,
  WrongShape,
  RepeatedRequest,
  IgnoredFailure,
  PartialFailure,
  OrphanRace,
  NoticeLost,
  NoticeSentTwice,
  NoticeSentEarly,
  UnexpectedRows,
  RebuildDiffers,
  RebuildFails,
  UpgradeDiffers,
  UpgradeFails,
  MissedChange,
  // Against what the records say.
  MissingKeys,
  DoubledKey,
  KeyInTwoPartitions,
  StaleVersion,
  WrongValues,
  RevivedDelete,
  MissedDelete,
  ReturnLost,
  TieOrder,
  NullVersion,
  FieldsErased,
  ChunkBoundary,
  LeftoverRows,
  ClockChange,
  // Against the publisher contract.
  UnlistedFile,
  InvalidAccepted,
  ValidRefused,
  WrongReplay,
  ConflictMissed,
  WrongFacts,
  WrongHistory,
  WrongLedger,
  WrongWatermark,
  WrongRetry,
  HeldBackByNotice,
};

// What a judge says. The engine confirms it with a real fault, fetches the row diff, and makes it a Finding.
// Violations of one check with the same cause and relation are one finding.
struct Violation {
  std::string rule;  // The check whose rule is broken.
  std::size_t step = 0;
  Cause cause = Cause::ChangedRows;
  // What went wrong, with no cell values and no full stop: "Running batch 7 again changed the data". If `relation`
  // is set, the counts of its row diff are added.
  std::string summary;
  std::string detail;  // May hold values.
  std::string fix;     // Empty: the cause's usual one.

  std::string relation;
  std::vector<std::string> columns;  // Empty: those that the row diff shows.
  StatePtr expected;                 // Both are needed for a row diff.
  StatePtr actual;
  std::vector<std::string> unseen_columns;  // Left out of the row diff.
  // If set, only rows for which this holds are in the row diff.
  RowFilter row_filter;
  std::vector<std::string> clean_up;  // Likely locks: a guess, which is played before any report gives it.
  std::optional<RowDiff> diff;        // From a judge that has the expected rows itself, and no state that holds them.
  // The other relations that are wrong at this step. Of each, only the cause and what gives its row diff count.
  std::vector<Violation> others;
  // Found once it is confirmed, and shown in place of `cause`. The finding keeps its key, so a baseline still knows it.
  std::optional<Cause> closer_cause;
};

// Why a check cannot run.
struct Unmet {
  std::string reason;
  std::string enable;  // The config line, or the command, that would enable it.
};

// Why a check that ran has no verdict.
struct Unsettled {
  std::string reason;
  std::string next_step;  // Whole sentences. Empty if there is none but to remove the cause.
};

// A judge's answer: the rule held, it was violated, or the history does not tell.
struct Judgement {
  std::vector<Violation> violations;
  // With no violation: why nothing can be said. No cell values, no batch ids and no full stop.
  std::optional<std::string> not_judged;
  std::optional<Unmet> unmet;        // With `not_judged`: the check's other scenarios cannot make up for this one.
  std::vector<std::string> remarks;  // What was seen and breaks no rule, in whole sentences with no cell values.
  bool applies = true;               // If not, another check's history is not counted at all.

  bool is_judged() const { return !violations.empty() || !not_judged; }
};

inline Judgement held() { return {}; }
inline Judgement violated(Violation violation) { return {.violations = {std::move(violation)}}; }
inline Judgement not_judged(std::string why) { return {.not_judged = std::move(why)}; }

// Adds to a scenario whose last step is struck. False if that cannot follow here.
using Continuation = bool (*)(Scenario&, const Config&);

// Another way to go on from a fault, which is tried once the first way has passed there.
struct FollowUp {
  Continuation continuation;
  unsigned one_in = 1;           // Of the points at which the struck run failed. An exhaustive plan takes them all.
  bool follows_success = false;  // It is also tried wherever the struck run succeeded.
};

struct Experiment;
// Each call gives the next smaller variant, most promising first, and nothing when there are no more.
using Shrinks = std::function<std::optional<Experiment>()>;

struct Experiment {
  Scenario scenario;                            // At most one fault aims at more than one point.
  std::string timeline;                         // If set, its kills are charted and counted under this run's name.
  std::map<std::string, std::uint64_t> shapes;  // Of its generated batches.
  std::function<Shrinks()> shrinks;             // May be empty.
  std::size_t swept_steps = 0;                  // Its first steps that kills will sweep: one run serves for both.
  std::vector<FollowUp> follow_ups;
};

struct PlanOptions {
  std::uint64_t seed = 0;
  unsigned cases = 0;  // How many generated scenarios a check tries.
  bool exhaustive = false;
  bool light = false;  // Runs are dear: a check that takes a sample is to take a small one.
  bool quick = false;  // As well as `light`: few scenarios will be played, so a plan is to spend no runs on the rest.
  Instant now;         // When the harness started.
};

// What this machine can do.
struct Abilities {
  bool moves_clock = true;
};

struct Plan {
  std::vector<Experiment> experiments;
  std::optional<Unmet> unmet;  // A need that shows only in the clean run or the samples: skipped, unless it fails.
  Unsettled if_none_fires;     // What to say if nothing could be tried.
  std::vector<std::string> notes;
};

using Planner = std::function<Plan(const Oracle&, const PlanOptions&)>;

// None of these functions starts a process or opens a file. A plan may throw UsageError for a bad sample; any other
// exception makes the check inconclusive.
struct Check {
  const char* id;
  std::optional<Unmet> (*needs)(const Config&, const Abilities&);  // Null: it needs nothing.
  Planner plan;
  Judgement (*judge)(const History&, const Oracle&);

  Planner plan_pairs = nullptr;  // Optional. Its faults on other workloads, which come last of all.
  // Optional. Improves the confirmed, shrunk violation, and may ask the oracle for more runs to do so.
  void (*refine)(Violation&, const History&, const Oracle&) = nullptr;
  // Optional. Which scenarios of other checks it judges too.
  bool (*also_judges)(std::string_view owner, const Scenario&) = nullptr;
  bool plans_unmasked = false;  // Its plan does not depend on the data, so it can start before the masks are known.
  bool sees_variation = false;  // What differs between two clean runs is not masked for it.
  bool moves_clock = false;     // A stamp that was seen to change only later is not masked for it.
};

// In the order of the report.
const std::vector<Check>& all_checks();
std::vector<std::string> check_ids();

}  // namespace rerunproof

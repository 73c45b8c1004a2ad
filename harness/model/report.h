#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/blind_spot.h"
#include "model/config.h"
#include "model/state.h"

// What report.json holds. Only members marked "data" may contain cell values, and --redact drops those.
namespace rerunproof {

enum class Verdict { Pass, Fail, Inconclusive };
enum class Status { Pass, Fail, Inconclusive, Skipped, Waived };

// A row that is only expected (missing), only found (extra), or both under one key (changed).
struct RowChange {
  std::optional<Row> expected;
  std::optional<Row> actual;
  std::uint64_t times = 1;
};

struct RowDiff {
  std::vector<std::string> columns;          // Of the sample rows.
  std::vector<std::string> key;              // What rows were paired by; empty if they were not.
  std::vector<std::string> changed_columns;  // Those that differ in a changed row, or exist on one side only.
  std::uint64_t missing = 0;
  std::uint64_t extra = 0;
  std::uint64_t changed = 0;
  std::uint64_t doubled = 0;       // Of the extra rows, those that repeat an expected row.
  std::vector<RowChange> samples;  // data
};

// Neighbouring points of one run, numbered from 1.
struct PointRange {
  std::string run;  // The name of a Timeline.
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  // By run, then by place in it.
  auto operator<=>(const PointRange&) const = default;
};

struct RelationDiff {
  std::string relation;
  std::string cause;
  RowDiff diff;
  bool inherits = false;  // Each run builds it anew from the finding's own relation.
};

struct Finding {
  std::string key;    // Cause and relation: the same from run to run, and unique within its check.
  std::string cause;  // doubled-rows, lost-rows, stale-lock and so on.
  std::string summary;
  std::string detail;  // data
  std::string relation;
  std::vector<std::string> columns;
  RowDiff diff;
  // The other relations that differ, in any of its scenarios, once for each cause. Only those that differ in the
  // scenario shown have a diff. Unset in a report of a release that did not look for them.
  std::optional<std::vector<RelationDiff>> others;
  std::string fix;
  std::vector<std::string> clean_up;  // Files to remove before a rerun. A * stands for any text within one name.

  std::vector<std::string> steps;  // The minimal scenario, a sentence a step.
  std::size_t failing_step = 0;    // From 1.
  std::string output;              // data: the last that the pipeline printed in that step.
  std::string case_file;           // Relative to the report.
  std::string replay;              // The command that reproduces it.

  std::uint64_t scenarios = 1;  // How many ended this way.
  std::vector<PointRange> ranges;
  std::uint64_t order = 0;  // Where its scenario stands in the check's plan. Of two with one key, the lower is shown.

  std::string rule;  // The check whose rule is broken, which for `sequences` is another.
  // In some scenario it is a rerun that goes wrong: after a batch's first run died, or once the batch was published.
  bool after_first_run = false;
  bool after_publishing = false;
  // In how many scenarios `clean_up` and a retry gave the clean data. With none, it is a guess of an older release.
  std::uint64_t clean_up_cases = 0;
  bool mended_by_rebuild = false;  // `rebuild` was run after its scenario, and gave the right rows.

  // Where the project's text writes `relation`, as far as that was found.
  std::string file;  // From the report's working folder.
  std::uint64_t line = 0;
  std::string statement;    // data
  std::string largest_key;  // The key that the largest relation would give it, by which the first release knew it.

  std::string flaw;          // Shared by findings, of any check, that one change would mend. Empty if it is not known.
  bool step_failed = false;  // In the failing step the pipeline ended with a failure, and not by a kill.
};

struct CheckResult {
  std::string id;
  Status status = Status::Skipped;
  std::optional<std::string> reason;  // Why it is skipped, waived or inconclusive.
  std::string enable;                 // For a skipped check, the config line or package that would enable it.
  std::uint64_t cases = 0;            // Scenarios judged.
  std::uint64_t not_judged = 0;       // Scenarios that were played, and of which nothing could be said.
  std::uint64_t planned = 0;          // Scenarios planned; more than `cases` if the run was cut short.
  std::vector<Finding> findings;      // A waived check keeps its findings.
  std::vector<std::string> notes;
  std::vector<std::string> untried;  // Those of the notes that say what the check left out.
  std::string next_step;             // What would settle its doubt, if the run could tell.
};

enum class Seen { Untested, Before, After, Partial, Unreadable };
enum class Healing { Untested, Healed, Wrong, Stuck };

// Neighbouring points at which a kill has one result.
struct Stretch {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::string first_operation;
  std::string last_operation;
  Seen seen = Seen::Untested;                         // By a reader, after the kill.
  Healing retry = Healing::Untested;                  // After the retry.
  std::map<std::string, std::uint64_t> rows;          // Each relation's row count after the kill.
  std::map<std::string, std::uint64_t> retried_rows;  // The same after the retry.
};

struct ByFirstPoint {
  bool operator()(const Stretch& one, const Stretch& other) const { return one.first < other.first; }
};

struct Timeline {
  std::string run;  // "first batch", "later batch" or "replay".
  std::string batch;
  std::uint64_t points = 0;
  std::set<Stretch, ByFirstPoint> stretches;  // Points in none were not covered.
};

struct MetricReading {
  std::string moment;  // "clean run", "replay 1", ...; the first reading is the clean run's.
  std::string checksum;
  std::uint64_t rows = 0;
  std::vector<Row> values;  // data: the first rows.
};

struct Metric {
  std::string name;
  std::vector<std::string> columns;
  std::vector<MetricReading> readings;
};

struct Mask {
  std::string name;  // relation or relation.column
  std::string reason;
  bool is_volatile = false;  // Found by `determinism`, not named in the config.
  // How far it is still compared. Unset: not at all.
  std::optional<Volatility> compared_as;
};

struct Tolerance {
  std::string name;  // relation.column
  double relative = 0;
};

struct Coverage {
  std::uint64_t points = 0;  // Of the swept runs, whichever shard covers them.
  std::uint64_t points_covered = 0;
  std::uint64_t distinct_states = 0;
  std::uint64_t pipeline_runs = 0;
  bool exhaustive = false;       // Every point got a real kill.
  bool light = false;            // The checks that take samples took small ones.
  bool cut_short = false;        // The budget ran out.
  unsigned generated_cases = 0;  // How many generated scenarios a check tried. 0 if the report does not say.
  bool quick = false;            // Only a few scenarios of each check were played.
};

struct Shard {
  unsigned index = 1;  // From 1.
  unsigned count = 1;
};

enum class Standing { New, Worse, Known, Fixed, Untried /* Not found, by a run that tried less. */ };

struct ComparedFinding {
  std::string check;
  std::string key;  // Empty for a failed check whose findings are all reported under other checks.
  Standing standing = Standing::New;
  std::string note;  // How it got worse, or the summary of one that was not found.
};

// A metric whose clean value differs from the baseline's. One that a side lacks has no readings there.
struct MovedMetric {
  Metric before;
  Metric after;
};

// How a run compares with the report named by --baseline.
struct Comparison {
  std::string file;
  std::vector<ComparedFinding> findings;
  std::vector<std::string> lost_checks;  // They ran for the baseline, and no longer do.
  bool same_batches = false;             // If not, metrics were not compared.
  std::vector<MovedMetric> moved_metrics;
  std::vector<std::string> loosened;  // What the config now lets pass, as in "`ignore` now has payments".
};

struct Report {
  std::string name;
  std::string harness_version;
  std::string command;  // The pipeline's `run`, as written.
  Verdict verdict = Verdict::Inconclusive;
  std::optional<std::string> reason;  // Doubt about the whole run, such as a clean run that fails.
  std::string next_step;              // What would settle that, if the run could tell.
  std::string output;                 // data: the pipeline's last output, if that is the reason.
  std::uint64_t seed = 0;
  Shard shard;
  std::string plan_digest;     // Of the config, the inputs and the options: equal among the shards of one run.
  std::string batches_digest;  // Of the batches' ids and inputs: metrics are comparable only if it is equal.
  std::string started;
  double seconds = 0;
  bool redacted = false;

  Coverage coverage;
  std::vector<CheckResult> checks;
  std::vector<Timeline> timelines;
  std::vector<Metric> metrics;
  std::vector<Mask> masks;
  std::vector<BlindSpot> blind_spots;
  bool strict = false;                          // A blind spot that is not accepted is doubt.
  std::map<std::string, std::uint64_t> shapes;  // How often each awkward shape occurred in generated batches.
  std::vector<std::string> notes;
  std::optional<Comparison> baseline;
  std::optional<std::vector<Tolerance>> tolerances;  // Unset in a report of a release that did not list them.
  std::string working_folder;                        // Absolute. The findings' replay commands run from here.
};

// Adds to the finding's `others` each of these that it does not name yet, without its diff.
void add_others(Finding& finding, const std::vector<RelationDiff>& more);

// Adds a finding, or folds it into the one with the same key, or with another half-finished state. The order of calls
// makes no difference to the result.
void add_finding(std::vector<Finding>& findings, Finding finding);

// Adds a stretch, keeping them in order and joining neighbours with the same result. Where one check judged what
// was seen and another the retry, the two are combined.
void add_stretch(Timeline& timeline, Stretch stretch);

// Null if no check has that id.
const CheckResult* find_check(const Report& report, std::string_view id);

// What the baseline says of a finding. Null without a baseline.
const ComparedFinding* find_compared(const Report& report, const CheckResult& check, const Finding& finding);

// Whether the check fails the run: it failed, and not only with findings that the baseline knows.
bool fails_the_run(const Report& report, const CheckResult& check);

// A failed check with a `reason` is in doubt too, which matters once a baseline excuses its findings.
bool is_in_doubt(const CheckResult& check);

// Whether the budget ran out, or a run that is not a shard left points uncovered.
bool is_incomplete(const Report& report);

// A violation outranks doubt, and doubt a pass. A report in which no check passed or failed is in doubt, and so is an
// incomplete one, and a strict one with a blind spot that is not accepted. With a baseline, a lost check or a looser
// config is a violation, and a known finding is none.
Verdict verdict_of(const Report& report);

int exit_status(Verdict verdict);

}  // namespace rerunproof

#include "scenarios/causes/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "model/fault_type.h"
#include "model/text.h"
#include "scenarios/narration.h"

namespace rerunproof {
namespace {

constexpr std::size_t kOthersNamed = 3;
constexpr std::size_t kOthersDiffed = 32;  // Each diff reads two states, and a folder can hold thousands of relations.

struct Advice {
  Cause cause;
  const char* name;
  const char* fix;
};

constexpr Advice kAdvice[] = {
    // These three and `stuck` say only what was seen, so causes/fixes.cpp looks for their fix.
    {Cause::DoubledRows, "doubled-rows", ""},
    {Cause::LostRows, "lost-rows", ""},
    {Cause::ChangedRows, "changed-rows", ""},
    {Cause::OldOverwritesNew, "old-overwrites-new",
     "Guard the update with the record's version, so that only a newer version replaces a row."},
    {Cause::ClockColumn, "clock-column",
     "The column follows the clock. Derive it from the batch or its records; if it is only for audit, list it under "
     "`volatile` as a `clock`."},
    {Cause::UnstableColumn, "unstable-column",
     "Derive generated ids from the natural key, and give every choice among rows a full ORDER BY; if the values do "
     "not matter, list the column under `volatile` as a `surrogate`."},
    {Cause::FloatOrder, "float-order",
     "Floats were summed in varying order. Sum integers or decimals, or give the column a `tolerance`."},
    {Cause::PartialState, "partial-state",
     "Commit all of a batch in one transaction, or write it aside and swap it in with one rename. If nobody reads "
     "while the job runs, waive `atomicity` or set `promises.atomic: per-table`."},
    {Cause::Unreadable, "unreadable-target",
     "Write files under a temporary name and rename them when whole, and leave a database's journal to the database."},
    {Cause::StaleLock, "stale-lock",
     "A file that marks a run outlives a kill. Hold a lock that dies with the process (flock, or the database's own)."},
    {Cause::Stuck, "stuck", ""},
    {Cause::Hang, "hang",
     "Look for a wait on a lock or a process that is gone. If the run is only slow, raise `timeout`."},
    {Cause::RerunFails, "rerun-fails",
     "Treat a batch that is already published as a success. If the pipeline says so with its own exit status, add that "
     "to `ok_exit`."},
    {Cause::FalseSuccess, "false-success",
     "Exit with a failure whenever the work is not done: let write errors and signals propagate, and use `set -e` and "
     "`pipefail` in scripts."},
    {Cause::RepeatedNotice, "repeated-side-effect", "Send notifications only from the run that publishes the batch."},
    {Cause::WatermarkAhead, "watermark-ahead",
     "Move the watermark in the same transaction as the rows, or after them."},
    {Cause::WatermarkRewinds, "watermark-rewinds",
     "Set the watermark to the greater of its old value and the batch's, and leave it alone for an empty batch."},
    {Cause::DamageAccepted, "damage-accepted",
     "Read only the files that the manifest lists, check each one's size and checksum before any write, and fail on a "
     "missing file."},
    {Cause::FailedButChanged, "failed-but-changed", "Validate before the first write, and roll back on any failure."},
    {Cause::ReuseIgnored, "reuse-ignored",
     "Keep a fingerprint of each batch's content in the ledger, and fail when a known id comes with another."},
    {Cause::ReuseMixed, "reuse-mixed",
     "Refuse a known id with other content, or delete all of the old batch's rows in the transaction that adds the "
     "new."},
    {Cause::ReuseAgainstPromise, "reuse-against-promise",
     "Make the pipeline do what `promises.on_reuse` says, or change the promise."},
    {Cause::LateAgainstPromise, "late-against-promise",
     "Make the pipeline do what `promises.on_late` says, or change the promise."},
    {Cause::Lookback, "lookback-window",
     "Choose rows by when they arrived, or measure the window from the batch's own earliest event. If nothing is ever "
     "that late, say so in `promises.max_lateness`."},
    {Cause::BatchBoundary, "batch-boundary",
     "Keep the newest version of each key, whole, whether its versions come in one batch or several, in any order."},
    {Cause::OtherPartition, "other-partition", "Limit the delete or overwrite to the partitions that the batch holds."},
    {Cause::SchemaDrift, "schema-drift",
     "On a new or missing column, alter the table or refuse the batch; never rebuild the table from one batch."},
    {Cause::ClockDependence, "clock-dependence",
     "The result depends on when the batch runs. Take dates and windows from the batch, not from the current time."},
    {Cause::TimeZone, "time-zone", "The result depends on the machine's time zone. Name the zone in every conversion."},
    {Cause::Race, "race",
     "Take the write lock before checking whether the batch is published, and hold it until the commit; or never let "
     "runs overlap, and drop `promises.concurrent`."},
    {Cause::UnsafeAttempt, "unsafe-attempt",
     "Create the attempt's folder exclusively, write the data, rename the manifest into place last, and never touch "
     "the folder again."},
    {Cause::NotDurable, "not-durable",
     "Sync each file, and its folder after a create, rename or delete, before reporting success. In SQLite, use "
     "`pragma synchronous = extra`."},
    {Cause::WrongShape, "wrong-shape",
     "Change keys, indexes and views in the same transaction as the rows, or set them, and any marker file, on every "
     "run, even one that finds its batch done. Give temporary files a name that starts with a dot, and remove old "
     "ones. Write each report, workbook or branch anew, and put a row in the same file each time."},
    {Cause::MissingKeys, "missing-keys",
     "Records were sent, the run succeeded, and their keys are in no row. Look for a filter, a join or a cursor that "
     "passes them over. If they are left out on purpose, point `records.table` at a table that has them all."},
    {Cause::DoubledKey, "doubled-key",
     "Reduce the batch to one record for each key before the merge, and match on the key alone. If the table keeps "
     "every version on purpose, point `records.table` at a metric that selects the current rows."},
    {Cause::KeyInTwoPartitions, "key-in-two-partitions",
     "Look a key up in the whole table, not only in its new partition, and remove it from the partition that it left."},
    {Cause::StaleVersion, "stale-version",
     "Of a key's records, in the batch and in the table, keep the one with the highest version, whichever came last."},
    {Cause::WrongValues, "wrong-values",
     "Set every column from the key's newest record, even where that is NULL or was the value once before."},
    {Cause::RevivedDelete, "revived-delete",
     "Keep a deleted key's version, as a marked row or in a table of deleted keys, even if the key was never seen, "
     "and let only a newer change bring the key back."},
    {Cause::MissedDelete, "missed-delete",
     "Apply deletes in the order of their versions with the other changes, and remove or mark a key that is gone. If "
     "a column of your own marks it, point `records.table` at a metric that selects the live rows."},
    {Cause::ReturnLost, "return-lost",
     "Compare a record with the key's current row alone, not with its history or its delete, so that a key or a "
     "value that comes back is current again."},
    {Cause::TieOrder, "tie-order",
     "Order a key's changes by all the columns of `records.version` together, both within a batch and against the "
     "stored row."},
    {Cause::NullVersion, "null-version",
     "A NULL passes no comparison. Read rows whose version is NULL as well, and let any version replace a NULL one."},
    {Cause::FieldsErased, "uneven-fields",
     "Take each record's fields from that record: do not pad it to the shape of its batch, or take the columns from "
     "the first records alone."},
    {Cause::ChunkBoundary, "chunk-boundary",
     "It goes wrong only in a large batch. Look at each limit, page and chunk: read until none is left, keep what "
     "earlier chunks wrote, and resume from a unique position, since many rows may share one version."},
    {Cause::LeftoverRows, "leftover-rows",
     "Remove all that the earlier run of the batch wrote, even parts or partitions that the new content does not "
     "reach, and even if it is empty."},
    {Cause::ClockChange, "clock-change",
     "When the clocks change, a local day has 23 or 25 hours, and an hour is skipped or comes twice. Name partitions "
     "and cut windows in UTC, or keep the offset in the name."},
    {Cause::RepeatedRequest, "repeated-request",
     "A request that gets no answer may still have taken effect. Before trying again, ask the server afresh what is "
     "done, or make the write safe to repeat: upsert by the natural key, and keep an object's name between tries."},
    {Cause::IgnoredFailure, "ignored-failure",
     "A failed request is not the end of the data, a missing object or a finished write. Try it again, from the start "
     "of its transaction, or exit with a failure."},
    {Cause::PartialFailure, "partial-failure",
     "The run notices the failure only after it has published. Check that every step and child has succeeded, and that "
     "a stream has reached its proper end, before the commit or the rename; and on failure leave the old data alone."},
    {Cause::OrphanRace, "orphan-race",
     "The lock dies with the parent while its child goes on writing. Let the child hold the lock too, or check again "
     "inside the child's transaction whether the batch is published."},
    {Cause::NoticeLost, "lost-notice",
     "A retry that finds its batch published must still send what was not sent. Store each notice in the transaction "
     "of its rows, and mark it as sent only afterwards."},
    {Cause::NoticeSentTwice, "repeated-notice",
     "Give each notice an id that follows from the batch, and have a retry leave out those that were sent, or write "
     "each to a file of that name."},
    {Cause::NoticeSentEarly, "early-notice",
     "Send a notice only after the commit that it announces, and have a retry send whatever is still missing."},
    {Cause::UnexpectedRows, "unexpected-rows",
     "Trace the rows shown back through the steps to the write that made them. Change related tables in one "
     "transaction, and remove what an update replaces."},
    {Cause::RebuildDiffers, "rebuild-differs",
     "The incremental run passes over something that a full one sees: a late row, an update, a delete, or an old "
     "total. Choose rows by when they arrived, and work out again every key or partition that they touch."},
    {Cause::RebuildFails, "rebuild-fails",
     "A full run meets every version of every record at once. Keep each key's newest version there too."},
    {Cause::UpgradeDiffers, "upgrade-differs",
     "The new release reads or writes stored state in another way. Keep keys, cursors and ledger entries as the last "
     "release spelt them, or migrate them, and fill new columns, before the first write."},
    {Cause::UpgradeFails, "upgrade-fails",
     "Migrate what the last release left, even by a killed run, before using it: CREATE IF NOT EXISTS adds no column "
     "to an old table."},
    {Cause::MissedChange, "missed-change",
     "Read the source in one snapshot, or page by the last key read rather than by offset. Take the next cursor from "
     "the rows that were read, and clear away only those."},
    {Cause::UnlistedFile, "unlisted-file", "Read the files that the manifest lists, and never scan the folder."},
    {Cause::InvalidAccepted, "invalid-accepted",
     "Check the manifest's version, datasets, paths, sizes, row counts and checksums first, roll back on a bad record, "
     "and give the signal that `certify.outcomes.invalid` names."},
    {Cause::ValidRefused, "valid-refused",
     "Publish every valid attempt with a new id, even an empty or late one, or one whose records are all known."},
    {Cause::WrongReplay, "wrong-replay",
     "Fingerprint a batch by its files' datasets and checksums alone. If the ledger has it, change nothing and give "
     "the signal that `certify.outcomes.already_published` names."},
    {Cause::ConflictMissed, "conflict-missed",
     "Compare the fingerprint with the ledger's, and if they differ give the signal that `certify.outcomes.conflict` "
     "names."},
    {Cause::WrongFacts, "wrong-facts",
     "Load every record of every listed file with its values as they are, and keep each key's newest version."},
    {Cause::WrongHistory, "wrong-history",
     "Add each version to the history once, even one that is older than the fact or shares a batch with a newer one."},
    {Cause::WrongLedger, "wrong-ledger", "Give each published batch one row in the ledger, even an empty batch."},
    {Cause::WrongWatermark, "wrong-watermark",
     "Keep one watermark for each dataset, under the dataset's name: the newest version published so far."},
    {Cause::WrongRetry, "wrong-retry",
     "Let only the ledger say whether a batch is published, and leave no lock or marker that outlives a kill."},
    {Cause::HeldBackByNotice, "held-back-by-side-effect",
     "Commit the batch first, and send notifications afterwards, so that their failure cannot undo it."},
};

const Advice& advice_for(Cause cause) {
  const auto* found =
      std::find_if(std::begin(kAdvice), std::end(kAdvice), [&](const Advice& advice) { return advice.cause == cause; });
  if (found == std::end(kAdvice)) throw std::logic_error("a cause has no advice");
  return *found;
}

// The cause that another relation would have if it were the only one to differ.
const char* cause_beside(const Violation& violation, const Violation& other) {
  const bool is_told_by_step = !is_told_by_rows(violation.cause) && is_told_by_rows(other.cause);
  return advice_for(is_told_by_step ? violation.cause : other.cause).name;
}

std::string counts_of(const RowDiff& diff) {
  std::vector<std::string> counts;
  if (diff.missing > 0) counts.push_back(count_of(diff.missing, "missing row"));
  if (diff.extra > 0) counts.push_back(count_of(diff.extra, "extra row"));
  if (diff.changed > 0) counts.push_back(count_of(diff.changed, "changed row"));
  return join(counts, ", ");
}

// The relation's name in every run: a leftover table is often named after the moment.
std::string steady_relation(const Violation& violation) {
  const bool is_leftover = violation.expected && !violation.expected->relations.contains(violation.relation);
  return without_stamps(violation.relation, is_leftover);
}

bool fails_by_itself(const Step& step, const StepResult& result) {
  if (step.fault.kind == FaultKind::Kill || step.fault.kind == FaultKind::PowerCut) return false;
  return !result.exit.succeeded || (result.other_exit && !result.other_exit->succeeded);
}

// " Also, payments has 2 extra rows; revenue has 1 changed row."
std::string sentence_on(const Violation& violation, const std::vector<RelationDiff>& others) {
  std::vector<std::string> phrases;
  for (std::size_t i = 0; i < others.size(); ++i) {
    const Violation& other = violation.others[i];
    const std::string counts = counts_of(others[i].diff);
    if (other.cause == Cause::WrongShape) {
      if (!other.summary.empty()) phrases.push_back(other.summary);
    } else {
      phrases.push_back(other.relation + (counts.empty() ? " differs" : " has " + counts));
    }
  }
  if (phrases.size() > kOthersNamed) {
    const std::size_t more = phrases.size() - kOthersNamed;
    phrases.resize(kOthersNamed);
    phrases.push_back("and " + count_of(more, "more relation differs", "more relations differ"));
  }
  return phrases.empty() ? "" : " Also, " + join(phrases, "; ") + ".";
}

}  // namespace

std::string usual_fix(Cause cause) { return advice_for(cause).fix; }

bool is_told_by_rows(Cause cause) {
  return cause == Cause::DoubledRows || cause == Cause::LostRows || cause == Cause::ChangedRows ||
         cause == Cause::OldOverwritesNew || cause == Cause::BatchBoundary;
}

RelationCauses relations_in(const Violation& violation) {
  RelationCauses relations;
  for (const Violation& other : violation.others)
    relations.emplace(steady_relation(other), cause_beside(violation, other));
  if (!violation.relation.empty()) relations.emplace(steady_relation(violation), advice_for(violation.cause).name);
  return relations;
}

Reruns reruns_in(const Violation& violation, const Scenario& scenario) {
  const std::vector<Step>& steps = scenario.steps;
  if (violation.step >= steps.size() || steps[violation.step].fault || violation.rule == "watermark") return {};
  if (steps[violation.step].stage == Stage::Rebuild) return {};
  // What a dead run left may trouble only a later step, which then breaks the rule of that fault's check.
  std::size_t run = violation.step;
  for (std::size_t i = 0; i < violation.step; ++i) {
    if (steps[i].fault && violation.rule == type_of(steps[i].fault.kind).check) run = i;
  }
  while (run > 0 && steps[run].kind != StepKind::Run) --run;
  const bool was_published =
      std::any_of(steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(run),
                  [&](const Step& step) { return step.batch == steps[run].batch && !step.damage; });
  return {!was_published && steps[run].fault, was_published};
}

std::string finding_key(const Violation& violation) {
  const std::string name = advice_for(violation.cause).name;
  return violation.relation.empty() ? name : name + ":" + steady_relation(violation);
}

Finding finding_from(const Violation& violation, const History& history, const Differ& diff_of) {
  const RowDiff diff = diff_of(violation);
  std::vector<RelationDiff> others;
  for (const Violation& other : violation.others) {
    others.push_back({steady_relation(other), cause_beside(violation, other),
                      others.size() < kOthersDiffed ? diff_of(other) : RowDiff()});
  }
  const Advice& advice = advice_for(violation.closer_cause.value_or(violation.cause));
  const std::string counts = counts_of(diff);
  const std::string inputs = generated_inputs(history.scenario);
  const Reruns reruns = reruns_in(violation, history.scenario);
  Finding finding{
      .key = finding_key(violation),
      .cause = advice.name,
      .summary = violation.summary + (counts.empty() ? "." : fmt::format(": {} has {}.", violation.relation, counts)) +
                 sentence_on(violation, others),
      .detail = violation.detail + (violation.detail.empty() || inputs.empty() ? "" : "\n") + inputs,
      .relation = steady_relation(violation),
      .columns = violation.columns.empty() ? diff.changed_columns : violation.columns,
      .diff = diff,
      .others = others,
      .fix = violation.fix.empty() ? advice.fix : violation.fix,
      .steps = narrate(history),
      .failing_step = violation.step + 1,
      .output = history.results.at(violation.step).exit.output,
      .rule = violation.rule,
      .after_first_run = reruns.after_first_run,
      .after_publishing = reruns.after_publishing,
  };
  finding.step_failed = fails_by_itself(history.scenario.steps.at(violation.step), history.results[violation.step]);
  add_others(finding, {});
  return finding;
}

}  // namespace rerunproof

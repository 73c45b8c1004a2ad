#include "scenarios/causes/fixes.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/fault_type.h"
#include "model/text.h"
#include "scenarios/causes/batch_signs.h"
#include "scenarios/causes/diagnosis.h"

namespace rerunproof {
namespace {

constexpr const char* kUpserts = R"(upsert|merge|on\s+conflict|on\s+duplicate|or\s+(replace|ignore)|overwrite)";
constexpr const char* kReadFromThePosition =
    "Rows that share the saved position's version are passed over. Read from that version on, with `>=`, and upsert; "
    "or save a position that is unique, such as the version with the key.";
constexpr const char* kReadInOrder =
    "The saved position passes rows that are not stored yet. Read in order of version, in the first sync too, or save "
    "the position only at the end.";

// A column of the key that is NULL in an extra row.
std::string null_key_column(const Evidence& evidence) {
  const RowDiff& diff = evidence.diff;
  for (const std::string& name : evidence.key) {
    const auto cell = static_cast<std::size_t>(std::ranges::find(diff.columns, name) - diff.columns.begin());
    const auto is_null = [&](const RowChange& row) {
      return !row.expected && cell < row.actual->size() && (*row.actual)[cell].kind == CellKind::Null;
    };
    if (std::ranges::any_of(diff.samples, is_null)) return name;
  }
  return "";
}

bool has_a_delete(const Evidence& evidence) {
  return std::ranges::count(evidence.project.statements_writing(evidence.violation.relation),
                            WritingStatement::Kind::Delete, &WritingStatement::kind) > 0;
}

// Whether the struck run had changed the violation's relation.
bool had_committed(const StruckStep& fault, const Evidence& evidence) {
  const std::string& table = evidence.violation.relation;
  return !fault.result.after->unreadable &&
         !same_rows(relation_in(*fault.result.before, table), relation_in(*fault.result.after, table));
}

bool is_stopped_from_outside(const Fault& fault) {
  using enum FaultType::Means;
  const FaultType::Means means = means_of(fault);
  return means == KillAll || means == SignalAll || means == KillFirst || means == KillCaller;
}

// A run that went on from a failed write, and did harm only later.
std::string fix_for_unchecked_write(const Evidence& evidence) {
  const std::optional<StruckStep> fault = evidence.struck();
  if (!fault || fault->is_the_violation || !fault->result.exit.succeeded) return "";
  const FaultType::Means means = means_of(fault->step.fault);
  if ((means != FaultType::Means::FailCall && means != FaultType::Means::FillDisk) || !evidence.is_safe_to_replay())
    return "";
  return fmt::format(
      "The run went on after its change to {} had failed, and reported success. Check that write, and "
      "exit with a failure if it fails.",
      fault->step.fault.point.file);
}

// A finished batch is skipped or replaced, but not one whose run died between its rows and its record of them.
std::string fix_for_late_record(const Evidence& evidence) {
  const std::optional<StruckStep> fault = evidence.struck();
  if (!fault || fault->is_the_violation || pauses(fault->step.fault) || !fault->result.unfaulted ||
      !had_committed(*fault, evidence) || !evidence.is_safe_to_replay())
    return "";
  const std::string& table = evidence.violation.relation;
  if (fault->step.fault.kind == FaultKind::SideEffects)
    return fmt::format(
        "When a notice fails, the rows stay in {} but the batch does not count as done. Mark it as done "
        "with its rows, and let no failure of a notice take that back.",
        table);
  // A run that outlived its fault may have made the record in time, and then undone it.
  if (!is_stopped_from_outside(fault->step.fault)) return "";
  const State& whole = *fault->result.unfaulted;
  std::vector<std::string> left = differing_relations(*fault->result.after, whole);
  std::erase_if(left, [&](const std::string& name) { return name == table || relation_in(whole, name).is_metric; });
  return fmt::format(
      "The retry did again what the dead run had committed to {}, since nothing said yet that it was done. Commit {} "
      "in the same transaction as those rows, or make the write safe to repeat.",
      table, left.size() == 1 ? left.front() : "the record of what is done");
}

std::string fix_for_doubled_rows(const Evidence& evidence) {
  using Kind = WritingStatement::Kind;
  const std::string& table = evidence.violation.relation;
  if (const std::string column = null_key_column(evidence); !column.empty()) {
    return fmt::format(
        "The key column {} is NULL in these rows, and NULLs never conflict. Fill it, or make the key of columns that "
        "are never NULL.",
        column);
  }
  if (std::string fix = fix_for_late_record(evidence); !fix.empty()) return fix;
  std::vector<WritingStatement> adding = evidence.project.statements_writing(table);
  std::erase_if(adding, [](const WritingStatement& each) { return !each.adds_rows(); });
  if (adding.empty()) {
    if (evidence.project.matches(kUpserts) || evidence.diff.doubled == 0 || evidence.is_safe_to_replay()) return "";
    return fmt::format(
        "Each run appends to {}. Replace the batch's rows, merge them by their key, or record the batch in the same "
        "commit and skip one that is there.",
        table);
  }
  const auto all_are = [&](Kind kind) {
    return std::ranges::count(adding, kind, &WritingStatement::kind) == std::ssize(adding);
  };
  if (all_are(Kind::Model)) {
    const bool appends = has_match(adding[0].text, "incremental") &&
                         !has_match(adding[0].text, "unique_key|microbatch|insert_overwrite");
    return appends ? "The model only appends. Give it a `unique_key`, with the strategy `merge` or `delete+insert`."
                   : "";
  }
  if (all_are(Kind::Upsert) && evidence.key.empty() &&
      has_match(adding[0].text, R"(on\s+(conflict|duplicate)|\A\w+\s+(or|ignore)\s|\Areplace)"))
    return fmt::format(
        "The statement upserts, but {} has no primary or unique key for a row to conflict with. Add one.", table);
  if (!all_are(Kind::Insert)) return "";
  if (has_a_delete(evidence))
    return "The delete does not reach every row that the insert adds. Make the two cover the same rows, or upsert by "
           "the natural key.";
  const bool has_a_ledger = evidence.is_safe_to_replay();
  return fmt::format(
      "The statement only inserts, and no key of {} stops a second copy. Upsert by a natural key{}.", table,
      has_a_ledger ? "" : ", or record the batch in a ledger in the same transaction and skip one that is there");
}

// A file of the pipeline's own that the fault caught between its truncation and its last write.
std::string torn_state_file(const Evidence& evidence) {
  const std::optional<StruckStep> fault = evidence.struck();
  if (!fault) return "";
  const Point& point = fault->step.fault.point;
  if (point.moment != Moment::None || point.call.find("write") == std::string::npos) return "";
  const std::string& file = point.file;
  return has_match(file, R"(\.(db|sqlite3?|duckdb|wal)\z|-(journal|wal)\z)") ? "" : file;
}

std::string fix_for_failure(const Evidence& evidence) {
  const std::string& output = evidence.result().exit.output;
  if (has_match(output,
                R"(unique constraint|duplicate (key|entry)|E11000|constraint failed: .*\.|violates primary key)"))
    return "The rerun inserts a key that is already there. Upsert by that key, or commit all of the batch at once with "
           "a mark that a rerun skips by.";
  if (has_match(output, "already exists|file exists|not empty"))
    return "The rerun creates something that is already there. Create it only if it is missing, or drop what the last "
           "run left first.";
  if (has_match(output, R"(cannot affect row a second time|multiple source rows)"))
    return "One statement meets a key twice. Reduce its input to the newest record of each key first.";
  if (const std::string file = torn_state_file(evidence); !file.empty())
    return fmt::format(
        "The fault left {} half written, and the next run fails on it. Write it under another name, and rename it when "
        "it is whole.",
        file);
  if (has_match(output, R"(no such table|(relation|table) .* does(n't| not) exist)"))
    return "The dead run had dropped or renamed a table that the rerun needs. Make that change and its replacement in "
           "one transaction.";
  return "";
}

std::string fix_for_lost_rows(const Evidence& evidence) {
  const std::optional<StruckStep> fault = evidence.struck();
  if (!fault) {
    if (is_lost_after_null_versions(evidence))
      return "The lost records come after some whose version is NULL. Pass over those and read on: a page that has "
             "no version in it is not the end of the data.";
    return has_a_delete(evidence) ? "The delete removes rows that this batch does not bring back. Limit it to the "
                                    "batch's own keys or partitions."
                                  : "";
  }
  if (fault->is_the_violation || !evidence.result().exit.succeeded) return "";
  if (evidence.held_a_missing_row(*fault->result.after)) return "";
  if (evidence.held_a_missing_row(*fault->result.before))
    return "The dead run had deleted these rows, and no later run brings them back. Delete and insert in one "
           "transaction.";
  return "The next run passed over rows that the struck one never stored, so a cursor, a mark or a moved file said "
         "that they were done. Save that with the rows or after them, and only as far as every earlier row is stored.";
}

std::string fix_for_changed_rows(const Evidence& evidence) {
  for (const WritingStatement& statement : evidence.project.statements_writing(evidence.violation.relation)) {
    for (const std::string& column : evidence.diff.changed_columns) {
      const bool is_plain = column.find_first_not_of(
                                "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
      if (is_plain && has_match(statement.text, fmt::format(R"(\b{0}\s*=\s*(\w+\.)?{0}\s*[-+|])", column)))
        return fmt::format(
            "The statement adds to {} on every run. Work the value out anew from the stored records, or skip a batch "
            "that a ledger has.",
            column);
    }
  }
  return fix_for_late_record(evidence);
}

// The same for any cause that says only how rows differ.
std::string fix_for_any_rows(const Evidence& evidence) {
  if (std::string fix = fix_for_unchecked_write(evidence); !fix.empty()) return fix;
  if (is_padded_with_nulls(evidence)) return usual_fix(Cause::FieldsErased);
  if (evidence.diff.missing <= evidence.diff.extra) return "";
  const LostPlace place = evidence.place_of_lost_rows();
  return place == LostPlace::AtNewest ? kReadFromThePosition : place == LostPlace::BeforeNewest ? kReadInOrder : "";
}

std::optional<std::string> fix_for_race(const Evidence& evidence) {
  const std::optional<StruckStep> fault = evidence.struck();
  if (!fault || fault->step.fault.other_batch == fault->step.batch) return std::nullopt;
  return "Runs of two batches get in each other's way, through something that both use. Give each run work tables "
         "and temporary files of its own, or hold one lock from the first read to the last commit; or never let runs "
         "overlap, and drop `promises.concurrent`.";
}

std::optional<std::string> fix_for_partial_state(const Evidence& evidence) {
  const Step& step = evidence.history.scenario.steps[evidence.violation.step];
  if (step.kind == StepKind::Run || !evidence.held_a_missing_row(*evidence.result().before)) return std::nullopt;
  return "The retry takes published rows away before it puts them back. Leave what is published in place, and write "
         "only what is missing; or build the new copy aside, and swap it in.";
}

std::optional<std::string> fix_for_schema_drift(const Evidence& evidence) {
  const RowDiff& diff = evidence.diff;
  if (diff.missing == 0 || diff.changed + diff.extra > 0) return std::nullopt;
  if (!evidence.held_a_missing_row(*evidence.result().before))
    return "Records of the batch itself are lost where its fields change. At a new field, add the column and go on: do "
           "not clear, or start again, what the batch has written so far.";
  if (!evidence.project.matches(R"(alter\s+table)")) return std::nullopt;
  return "A change of columns also removes stored rows. Keep them when the table is altered, or refuse the batch.";
}

std::optional<std::string> fix_for_missing_keys(const Evidence& evidence) {
  if (!evidence.project.matches(R"(\bbetween\b|<=)")) return std::nullopt;
  const std::string column = column_cut_at_midnight(evidence);
  if (column.empty()) return std::nullopt;
  return fmt::format(
      "Rows are stored only up to the midnight that starts their last day, as when {} is compared with a plain date. "
      "End the range before the next day, with `<`, in place of BETWEEN or `<=`.",
      column);
}

std::optional<std::string> fix_for_accepted_damage(const Evidence& evidence) {
  const DamageKind kind = evidence.history.scenario.steps[evidence.violation.step].damage.kind;
  if (kind == DamageKind::Delete) return "Fail when an input file is missing, and do not take it for an empty one.";
  if (kind != DamageKind::Alter || evidence.oracle.config().manifest.empty()) return std::nullopt;
  return "Compare each file's checksum with the manifest's before any write. Its size does not show an altered value.";
}

// The usual fix is to compare versions, which is no news to a statement that does.
bool compares_versions(const Evidence& evidence) {
  const std::optional<RecordsSpec>& spec = evidence.oracle.config().records;
  if (!spec || !has_match(spec->version, R"(\A\w+\z)")) return false;
  const std::string guard = fmt::format(R"(\w\.{0}\s*[<>]=?\s*(\w+\.)?{0}\b)", spec->version);
  const std::vector<WritingStatement> all = evidence.project.statements_writing(evidence.violation.relation);
  return !all.empty() && std::ranges::all_of(all, [&](const auto& each) { return has_match(each.text, guard); });
}

}  // namespace

std::optional<std::string> fix_from(const Evidence& evidence) {
  const Cause cause = evidence.cause();
  if (cause == Cause::Lookback && evidence.oracle.config().promises.max_lateness == Duration::zero())
    return kReadFromThePosition;
  if (!evidence.violation.fix.empty()) return std::nullopt;
  if (is_told_by_rows(cause) || cause == Cause::ChunkBoundary || cause == Cause::WatermarkAhead) {
    if (std::string fix = fix_for_any_rows(evidence); !fix.empty()) return fix;
  }
  switch (cause) {
    case Cause::DoubledRows:
      return fix_for_doubled_rows(evidence);
    case Cause::LostRows:
      return fix_for_lost_rows(evidence);
    case Cause::ChangedRows:
      return fix_for_changed_rows(evidence);
    case Cause::Stuck:
      return fix_for_failure(evidence);
    case Cause::RerunFails: {
      const std::string fix = fix_for_failure(evidence);
      return fix.empty() ? std::nullopt : std::optional(fix);
    }
    case Cause::BatchBoundary:
      return evidence.violation.relation.empty() ? std::optional(fix_for_failure(evidence)) : std::nullopt;
    case Cause::OldOverwritesNew:
      return compares_versions(evidence) ? std::optional<std::string>("") : std::nullopt;
    case Cause::WatermarkAhead:
      return evidence.struck() && had_committed(*evidence.struck(), evidence) ? std::optional(kReadInOrder)
                                                                              : std::nullopt;
    case Cause::DamageAccepted:
      return fix_for_accepted_damage(evidence);
    case Cause::Race:
      return fix_for_race(evidence);
    case Cause::PartialState:
      return fix_for_partial_state(evidence);
    case Cause::SchemaDrift:
      return fix_for_schema_drift(evidence);
    case Cause::MissingKeys:
      return fix_for_missing_keys(evidence);
    default:
      return std::nullopt;
  }
}

}  // namespace rerunproof

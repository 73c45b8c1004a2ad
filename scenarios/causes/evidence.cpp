#include "scenarios/causes/evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr const char* kUpserts = R"(upsert|merge|on\s+conflict|on\s+duplicate|or\s+(replace|ignore)|overwrite)";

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

// The last step up to the violation that a fault struck. Null if there is none.
const Step* struck_step(const Evidence& evidence) {
  const std::vector<Step>& steps = evidence.history.scenario.steps;
  for (std::size_t i = std::min(evidence.violation.step + 1, steps.size()); i-- > 0;) {
    if (steps[i].fault) return &steps[i];
  }
  return nullptr;
}

const StepResult& result_of(const Step& step, const History& history) {
  return history.results[static_cast<std::size_t>(&step - history.scenario.steps.data())];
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
  std::vector<WritingStatement> adding = evidence.project.statements_writing(table);
  const bool deletes = std::ranges::count(adding, Kind::Delete, &WritingStatement::kind) > 0;
  std::erase_if(adding, [](const WritingStatement& each) { return !each.adds_rows(); });
  if (adding.empty()) {
    if (evidence.project.matches(kUpserts) || evidence.diff.doubled == 0) return "";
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
  if (deletes)
    return "The delete does not reach every row that the insert adds. Make the two cover the same rows, or upsert by "
           "the natural key.";
  return fmt::format(
      "The statement only inserts, and no key of {} stops a second copy. Upsert by a natural key, or record the batch "
      "in a ledger in the same transaction and skip one that is there.",
      table);
}

// A file of the pipeline's own that the fault caught between its truncation and its last write.
std::string torn_state_file(const Evidence& evidence) {
  const Step* step = struck_step(evidence);
  if (step == nullptr || step->fault.point.moment != Moment::None ||
      step->fault.point.call.find("write") == std::string::npos)
    return "";
  const std::string& file = step->fault.point.file;
  return has_match(file, R"(\.(db|sqlite3?|duckdb|wal)\z|-(journal|wal)\z)") ? "" : file;
}

std::string fix_for_failure(const Evidence& evidence) {
  const std::string& output = evidence.history.results[evidence.violation.step].exit.output;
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
  const Step* step = struck_step(evidence);
  if (step == nullptr) {
    const std::vector<WritingStatement> all = evidence.project.statements_writing(evidence.violation.relation);
    const bool deletes = std::ranges::count(all, WritingStatement::Kind::Delete, &WritingStatement::kind) > 0;
    return deletes ? "The delete removes rows that this batch does not bring back. Limit it to the batch's own keys or "
                     "partitions."
                   : "";
  }
  const StepResult& retry = evidence.history.results[evidence.violation.step];
  const StepResult& struck = result_of(*step, evidence.history);
  const std::string& table = evidence.violation.relation;
  if (&retry == &struck || !retry.exit.succeeded) return "";
  if (relation_in(*struck.after, table).rows < relation_in(*struck.before, table).rows)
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
  return "";
}

}  // namespace

std::optional<std::string> fix_from(const Evidence& evidence) {
  switch (evidence.violation.closer_cause.value_or(evidence.violation.cause)) {
    case Cause::DoubledRows:
      return fix_for_doubled_rows(evidence);
    case Cause::LostRows:
      return fix_for_lost_rows(evidence);
    case Cause::ChangedRows:
      return fix_for_changed_rows(evidence);
    case Cause::Stuck:
      return fix_for_failure(evidence);
    default:
      return std::nullopt;
  }
}

}  // namespace rerunproof

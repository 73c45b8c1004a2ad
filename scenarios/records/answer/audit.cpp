#include "scenarios/records/answer/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/error.h"
#include "model/text.h"

namespace rerunproof::records {
namespace {

constexpr std::size_t kRowsShown = 5;

struct AuditSummary {
  Cause cause;
  const char* words;
};

// The most telling first.
constexpr AuditSummary kAuditSummaries[] = {
    {Cause::MissingKeys, "Keys that were sent have no row"},
    {Cause::DoubledKey, "A key has more than one row"},
    {Cause::KeyInTwoPartitions, "A key that moved is still in its old partition too"},
    {Cause::StaleVersion, "A key does not have its newest version"},
    {Cause::MissedDelete, "A key that is gone still has a live row"},
    {Cause::RevivedDelete, "An older change brought a deleted key back"},
    {Cause::ReturnLost, "A key or a value that came back is not current"},
    {Cause::TieOrder, "Of two changes at one instant, the earlier one won"},
    {Cause::NullVersion, "A record with no version was not loaded, or was never replaced"},
    {Cause::FieldsErased, "A field is lost from a batch whose records have different fields"},
    {Cause::WrongValues, "A row does not have the values of its key's newest record"},
};

// Change feeds send such a text in place of a large value that has not changed.
bool stands_for_unchanged(const std::string& plain) {
  return plain.find("unavailable") != std::string::npos || plain.find("unchanged") != std::string::npos;
}

// Judges the keys of one table, and gathers a diff for each cause.
class KeyJudge {
 public:
  KeyJudge(const Profile& profile, const Answer& answer, const KeyedTable& table,
           const std::map<std::size_t, std::string>& copied)
      : profile_(profile), answer_(answer), table_(table), copied_(copied) {}

  void judge(const KeyAnswer& key, const std::vector<const Row*>& rows) {
    const std::vector<RecordValue>& values = *key.winner().values;
    const bool has_null_part =
        std::ranges::any_of(profile_.key, [&](std::size_t index) { return values[index].is_null(); });
    if (key.fate == KeyAnswer::Fate::Gone) {
      // A pipeline that forgets its deletes revives a key in a tie too, though it orders the ties of live keys well.
      const bool is_revived = is_followed_by_older(key) && !(is_won_by_tie(key) && diffs_.contains(Cause::TieOrder));
      const Cause cause = is_revived           ? Cause::RevivedDelete
                          : is_won_by_tie(key) ? Cause::TieOrder
                                               : Cause::MissedDelete;
      for (const Row* row : rows) add(cause, nullptr, row);
    } else if (rows.size() > 1) {
      const auto is_newest = [&](const Row* row) { return wrong_columns(key, *row).empty(); };
      const auto kept = std::ranges::find_if(rows, is_newest);
      for (const Row* row : rows) {
        if (row != (kept == rows.end() ? rows.front() : *kept)) add(cause_of_doubles(key, rows), nullptr, row);
      }
    } else if (key.fate == KeyAnswer::Fate::Live && !rows.empty()) {
      judge_values(key, *rows.front());
    } else if (key.fate == KeyAnswer::Fate::Live && !has_null_part) {
      const Cause cause = key.winner().lacks_version()                ? Cause::NullVersion
                          : key.was_gone || repeats_older_values(key) ? Cause::ReturnLost
                                                                      : Cause::MissingKeys;
      add(cause, &key.winner(), nullptr);
    }
  }

  std::optional<Violation> most_telling() const {
    for (const AuditSummary& summary : kAuditSummaries) {
      const auto found = diffs_.find(summary.cause);
      if (found != diffs_.end())
        return Violation{.cause = summary.cause, .summary = summary.words, .diff = found->second};
    }
    return std::nullopt;
  }

 private:
  std::string form_in(const SentRecord& record, std::size_t index) const {
    return plain_form(profile_.columns[index], (*record.values)[index]);
  }

  std::string form_in(const Row& row, std::size_t index) const {
    return plain_form(profile_.columns[index], std::string_view(table_.cell(row, copied_.at(index)).text));
  }

  // Differs from one record of a key to the next, even if nothing else does.
  bool is_stamp(std::size_t index) const {
    const ColumnProfile& column = profile_.columns[index];
    return column.role != ColumnProfile::Role::Plain || (column.time && column.changes) ||
           profile_.deleted.contains(index);
  }

  bool is_wrong(const KeyAnswer& key, const Row& row, std::size_t index) const {
    const std::string cell = form_in(row, index);
    for (const std::size_t newest : key.newest) {
      const RecordValue& value = (*key.sent[newest].values)[index];
      const std::string wanted = form_in(key.sent[newest], index);
      // A field that is left out, or an empty one that is not listed as nullable, may mean "as before".
      const bool says_nothing =
          value.kind == RecordValue::Kind::Absent || (value.is_null() && !profile_.columns[index].nullable);
      if (cell == wanted || says_nothing || stands_for_unchanged(wanted)) return false;
    }
    if (cell.empty()) return !is_stamp(index) || index == profile_.version;
    return std::ranges::any_of(key.sent, [&](const SentRecord& older) { return form_in(older, index) == cell; });
  }

  // A pipeline may pass over an update that changes nothing but stamps.
  std::vector<std::size_t> wrong_columns(const KeyAnswer& key, const Row& row) const {
    std::vector<std::size_t> wrong;
    bool sees_changes = false;
    for (const auto& entry : copied_) {
      if (is_wrong(key, row, entry.first)) wrong.push_back(entry.first);
      sees_changes = sees_changes || (profile_.columns[entry.first].changes && !is_stamp(entry.first));
    }
    if (sees_changes && std::ranges::all_of(wrong, [&](std::size_t index) { return is_stamp(index); })) wrong.clear();
    return wrong;
  }

  bool has_same_values(const SentRecord& one, const SentRecord& other) const {
    return std::ranges::all_of(copied_, [&](const auto& entry) {
      return is_stamp(entry.first) || form_in(one, entry.first) == form_in(other, entry.first);
    });
  }

  // Whether the newest record has the values of an earlier one, and another came between.
  bool repeats_older_values(const KeyAnswer& key) const {
    const auto is_like_it = [&](const SentRecord& record) { return has_same_values(record, key.winner()); };
    const auto end = key.sent.begin() + static_cast<std::ptrdiff_t>(key.newest.back());
    return std::find_if_not(std::find_if(key.sent.begin(), end, is_like_it), end, is_like_it) != end;
  }

  Cause cause_of_doubles(const KeyAnswer& key, const std::vector<const Row*>& rows) const {
    if (!profile_.partition) return Cause::DoubledKey;
    std::set<std::string> partitions;
    for (const SentRecord& record : key.sent) partitions.insert(form_in(record, *profile_.partition));
    return rows.size() <= partitions.size() ? Cause::KeyInTwoPartitions : Cause::DoubledKey;
  }

  void judge_values(const KeyAnswer& key, const Row& row) {
    const std::vector<std::size_t> wrong = wrong_columns(key, row);
    if (wrong.empty()) return;
    const auto is_the_row = [&](const SentRecord& record) {
      return std::ranges::all_of(
          copied_, [&](const auto& entry) { return form_in(record, entry.first) == form_in(row, entry.first); });
    };
    const auto older = std::ranges::find_if(key.sent, is_the_row);
    const auto is_erased = [&](std::size_t index) { return form_in(row, index).empty(); };
    Cause cause = Cause::StaleVersion;
    if (older == key.sent.end()) {
      const bool is_uneven = answer_.is_uneven(key.winner().batch) && std::ranges::all_of(wrong, is_erased);
      cause = is_uneven ? Cause::FieldsErased : Cause::WrongValues;
    } else if (older->lacks_version()) {
      cause = Cause::NullVersion;
    } else if (older->version.size() > 1 && older->version.front() == key.winner().version.front()) {
      cause = Cause::TieOrder;
    } else if (older < key.sent.begin() + static_cast<std::ptrdiff_t>(key.newest.back()) && repeats_older_values(key)) {
      cause = Cause::ReturnLost;
    }
    Names& changed = add(cause, &key.winner(), &row).changed_columns;
    for (const std::size_t index : wrong) {
      if (std::ranges::count(changed, copied_.at(index)) == 0) changed.push_back(copied_.at(index));
    }
  }

  // A record's value as a cell; the row's own if that says the same, so that only true differences show.
  Cell cell_for(const SentRecord& record, std::size_t index, const Cell* actual) const {
    const RecordValue& value = (*record.values)[index];
    const ColumnProfile& column = profile_.columns[index];
    if (actual != nullptr && (value.kind == RecordValue::Kind::Absent ||
                              plain_form(column, std::string_view(actual->text)) == plain_form(column, value)))
      return *actual;
    if (value.is_null()) return {};
    const bool is_integer =
        value.kind == RecordValue::Kind::Bare && value.text.find_first_not_of("0123456789") == std::string::npos;
    return {is_integer ? CellKind::Integer : CellKind::Text, value.text};
  }

  RowDiff& add(Cause cause, const SentRecord* expected, const Row* actual) {
    std::vector<std::pair<std::size_t, std::string>> shown;
    for (std::size_t part = 0; part < profile_.key.size(); ++part) {
      const std::size_t index = profile_.key[part];
      shown.emplace_back(index, table_.key.empty() ? profile_.columns[index].name : table_.key[part]);
    }
    shown.insert(shown.end(), copied_.begin(), copied_.end());
    RowDiff& diff = diffs_[cause];
    ++(expected == nullptr ? diff.extra : actual == nullptr ? diff.missing : diff.changed);
    if (diff.samples.size() == kRowsShown) return diff;

    RowChange& change = diff.samples.emplace_back();
    if (expected != nullptr) change.expected.emplace();
    if (actual != nullptr) change.actual.emplace();
    diff.columns.clear();
    for (const auto& [index, name] : shown) {
      diff.columns.push_back(name);
      const Cell* cell = actual != nullptr ? &table_.cell(*actual, name) : nullptr;
      if (expected != nullptr) change.expected->push_back(cell_for(*expected, index, cell));
      if (cell != nullptr) change.actual->push_back(*cell);
    }
    diff.key.assign(diff.columns.begin(), diff.columns.begin() + std::ssize(profile_.key));
    return diff;
  }

  const Profile& profile_;
  const Answer& answer_;
  const KeyedTable& table_;
  const std::map<std::size_t, std::string>& copied_;
  std::map<Cause, RowDiff> diffs_;
};

[[noreturn]] void refuse_unknown_table(const Config& config, const State& clean) {
  Names names;
  for (const auto& entry : clean.relations) names.push_back(entry.first);
  throw UsageError(
      fmt::format("{}: `records.table` is '{}', which is not the name of one relation or metric after the clean run; "
                  "the nearest is '{}'",
                  config.file, config.records->table, nearest(config.records->table, names)));
}

}  // namespace

TableAudit::TableAudit(const Oracle& oracle)
    : oracle_(oracle), profile_(profile_of(oracle)), table_(oracle.config().records->table) {
  const State& clean = *oracle.clean_run().last_state();
  const Names relations = relations_named(table_, clean);
  if (relations.empty()) refuse_unknown_table(oracle.config(), clean);
  const KeyedTable table = read_keyed_table(clean, relations, oracle);
  const auto has_rows = [&](const std::string& name) { return relation_in(clean, name).rows > 0; };
  Answer samples(*profile_);
  samples.add_published(oracle.clean_run(), oracle.clean_run().results.size() - 1, oracle);
  const auto is_held = [&](const auto& key) { return table.rows.contains(key.first); };
  if (std::ranges::none_of(samples.keys(), is_held) && std::ranges::any_of(relations, has_rows)) {
    throw Doubt(
        fmt::format("no column of {} holds the values of {}; point `records.table` at a metric that selects them",
                    table_, join(oracle.config().records->key, " and ")));
  }
  live_.emplace(*profile_, table);
  copied_ = copied_columns(table_, *profile_, oracle);
}

std::optional<Violation> TableAudit::audit(const State& state, const Answer& answer) const {
  const Names relations = relations_named(table_, state);
  const KeyedTable table = read_keyed_table(state, relations, oracle_);
  KeyJudge keys(*profile_, answer, table, copied_);
  for (const bool gone : {false, true}) {
    for (const auto& [plain, key] : answer.keys()) {
      if ((key.fate == KeyAnswer::Fate::Gone) == gone) keys.judge(key, live_->of(table, plain, key));
    }
  }
  std::optional<Violation> violation = keys.most_telling();
  if (violation) violation->relation = relations.size() == 1 ? relations.front() : table_;
  return violation;
}

std::optional<Violation> audit_of(const History& history, const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  Answer answer(*profile);
  answer.add_published(history, history.results.size() - 1, oracle);
  return TableAudit(oracle).audit(*history.last_state(), answer);
}

bool is_won_by_tie(const KeyAnswer& key) {
  const SentRecord& winner = key.winner();
  return winner.version.size() > 1 && std::ranges::any_of(key.sent, [&](const SentRecord& other) {
           return other.version.front() == winner.version.front() && other.version != winner.version;
         });
}

bool is_followed_by_older(const KeyAnswer& key) {
  return key.winner().is_delete && key.newest.back() + 1 < key.sent.size();
}

}  // namespace rerunproof::records

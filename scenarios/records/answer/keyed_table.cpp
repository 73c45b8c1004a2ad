#include "scenarios/records/answer/keyed_table.h"

#include <algorithm>
#include <set>

namespace rerunproof::records {
namespace {

// The keys that have one live row in a table, each with that row.
class SingleRows {
 public:
  SingleRows(const History& history, const std::string& name, const Profile& profile, const Oracle& oracle)
      : profile_(profile),
        answer_(profile),
        table_(read_keyed_table(*history.last_state(), relations_named(name, *history.last_state()), oracle)) {
    answer_.add_published(history, history.results.size() - 1, oracle);
    const LiveRows live(profile, table_);
    for (const auto& [plain, key] : answer_.keys()) {
      const std::vector<const Row*> rows = live.of(table_, plain, key);
      if (key.fate == KeyAnswer::Fate::Live && rows.size() == 1) pairs_.emplace_back(&key, rows.front());
    }
  }

  const KeyedTable& table() const { return table_; }

  bool holds_some_version(std::size_t index, const std::string& name) const {
    const ColumnProfile& column = profile_.columns[index];
    bool has_values = false;
    for (const auto& pair : pairs_) {
      const std::string cell = plain_form(column, std::string_view(table_.cell(*pair.second, name).text));
      const auto has_it = [&](const SentRecord& record) { return plain_form(column, (*record.values)[index]) == cell; };
      if (!cell.empty() && std::ranges::none_of(pair.first->sent, has_it)) return false;
      has_values = has_values || !cell.empty();
    }
    return has_values;
  }

  // A column such as first_seen has the newest value too, until a key is updated.
  bool follows_updates(std::size_t index, const std::string& name) const {
    const ColumnProfile& column = profile_.columns[index];
    std::set<std::string> values;
    bool was_updated = false;
    for (const auto& pair : pairs_) {
      const RecordValue& newest = (*pair.first->winner().values)[index];
      if (pair.first->newest.size() > 1 || newest.kind == RecordValue::Kind::Absent) continue;
      const std::string cell = plain_form(column, std::string_view(table_.cell(*pair.second, name).text));
      if (cell != plain_form(column, newest)) return false;
      if (values.size() < 2) values.insert(cell);
      was_updated = was_updated || plain_form(column, (*pair.first->sent.front().values)[index]) != cell;
    }
    return was_updated && values.size() > 1;
  }

 private:
  const Profile& profile_;
  Answer answer_;
  KeyedTable table_;
  std::vector<std::pair<const KeyAnswer*, const Row*>> pairs_;
};

// A name such as max_amount says that the column is no copy, whatever a few rows show.
bool names_an_aggregate(const std::string& name) {
  return has_word(name, {"max", "min", "highest", "lowest", "peak", "first", "best", "sum", "count"});
}

}  // namespace

const std::vector<Row>& KeyedTable::rows_of(const std::string& plain) const {
  static const std::vector<Row> none;
  const auto found = rows.find(plain);
  return found == rows.end() ? none : found->second;
}

const Cell& KeyedTable::cell(const Row& row, const std::string& column) const {
  static const Cell null;
  const auto found = std::ranges::lower_bound(columns, column);
  return found == columns.end() || *found != column ? null : row[static_cast<std::size_t>(found - columns.begin())];
}

KeyedTable read_keyed_table(const State& state, const Names& relations, const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  const std::shared_ptr<const KeyPlaces> places = key_places_of(oracle);
  std::set<std::string> all_columns;
  for (const std::string& name : relations) {
    const Names& columns = relation_in(state, name).columns;
    all_columns.insert(columns.begin(), columns.end());
  }
  KeyedTable table{.columns = {all_columns.begin(), all_columns.end()}};
  for (const std::string& name : relations) {
    const std::optional<Names> key = places->key_in(relation_in(state, name));
    if (!key) continue;
    table.key = *key;
    if (relation_in(state, name).rows == 0) continue;
    const std::vector<std::size_t> key_cells = *places_of(*key, table.columns);
    std::optional<std::vector<std::size_t>> cells;
    oracle.scan(state, name, [&](const Names& columns, const Row& row) {
      if (!cells) cells = places_of(columns, table.columns);
      Row sorted(table.columns.size());
      for (std::size_t i = 0; i < row.size(); ++i) sorted[cells.value()[i]] = row[i];
      std::vector<Row>& rows = table.rows[plain_key(*profile, sorted, key_cells)];
      rows.push_back(std::move(sorted));
    });
  }
  return table;
}

RowFilter rows_by_key(const Names& key, std::set<std::string> keys, bool among, const Oracle& oracle) {
  return [key, among, profile = profile_of(oracle),
          keys = std::make_shared<const std::set<std::string>>(std::move(keys))](const Names& columns, const Row& row) {
    const std::optional<std::vector<std::size_t>> cells = places_of(key, columns);
    return (cells && keys->contains(plain_key(*profile, row, *cells))) == among;
  };
}

LiveRows::LiveRows(const Profile& profile, const KeyedTable& example) {
  for (const auto& [index, value] : profile.deleted) {
    if (const auto column = find_column(example.columns, profile.columns[index].name))
      marker_[example.columns[*column]] = value;
  }
  if (marker_.size() < profile.deleted.size()) marker_.clear();
  for (const std::string& column : example.columns) {
    const RowMark mark = mark_of_column(column);
    if (mark == RowMark::None || find_column(profile.samples.columns, column)) continue;
    const auto is_unmarked = [&](const Row& row) { return !says_not_live(mark, example.cell(row, column).text); };
    const auto has_unmarked = [&](const auto& entry) { return std::ranges::any_of(entry.second, is_unmarked); };
    if (example.rows.empty() || std::ranges::any_of(example.rows, has_unmarked)) marks_[column] = mark;
  }
}

bool LiveRows::is_live(const KeyedTable& table, const Row& row, const KeyAnswer& key) const {
  const auto has_marker = [&](const auto& marker) {
    return is_marker_value(table.cell(row, marker.first).text, marker.second);
  };
  if (!marker_.empty() && std::ranges::all_of(marker_, has_marker)) return false;
  return std::ranges::none_of(marks_, [&](const auto& entry) {
    // A flag that may be the business's own can excuse the row of a deleted key, but condemns no other.
    const bool is_sure =
        entry.second == RowMark::Deleted || entry.second == RowMark::Closed || entry.second == RowMark::Current;
    return (is_sure || key.fate != KeyAnswer::Fate::Live) &&
           says_not_live(entry.second, table.cell(row, entry.first).text);
  });
}

std::vector<const Row*> LiveRows::of(const KeyedTable& table, const std::string& plain, const KeyAnswer& key) const {
  std::vector<const Row*> live;
  for (const Row& row : table.rows_of(plain)) {
    if (is_live(table, row, key)) live.push_back(&row);
  }
  return live;
}

std::map<std::size_t, std::string> copied_columns(const std::string& table, const Profile& profile,
                                                  const Oracle& oracle) {
  using Role = ColumnProfile::Role;
  const SingleRows clean(oracle.clean_run(), table, profile, oracle);
  std::map<std::size_t, std::string> copied;
  std::vector<std::size_t> unplaced;
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    const ColumnProfile& column = profile.columns[index];
    if (column.in_key || column.role == Role::Period || column.role == Role::Offset) continue;
    if (const std::optional<std::size_t> named = find_column(clean.table().columns, column.name)) {
      if (clean.holds_some_version(index, clean.table().columns[*named])) copied[index] = clean.table().columns[*named];
    } else if (column.changes || column.role == Role::Version) {
      unplaced.push_back(index);
    }
  }

  std::optional<SingleRows> updated;
  for (const std::size_t index : unplaced) {
    for (const std::string& name : clean.table().columns) {
      if (find_column(profile.samples.columns, name) || names_an_aggregate(name) ||
          !clean.holds_some_version(index, name))
        continue;
      if (!updated) {
        const std::shared_ptr<const History> run = telling_run(profile, oracle);
        updated.emplace(run ? *run : oracle.clean_run(), table, profile, oracle);
      }
      if (updated->follows_updates(index, name)) copied.try_emplace(index, name);
    }
  }
  return copied;
}

}  // namespace rerunproof::records

#include "scenarios/records/cut/source_rows.h"

#include <set>

#include "model/scenario.h"

namespace rerunproof::records {

SourceRows::SourceRows(const Feed& feed, const Config& config) : feed_(feed) {
  for (const std::string& name : config.cut->load) {
    if (const std::optional<std::size_t> column = find_column(feed.table.columns, name))
      loads_.emplace_back(feed, *column);
  }
  for (const RecordsSpec& spec : all_records(config)) {
    if (key_.empty() && (spec.of.empty() || spec.of == feed.name)) learn_key(spec);
  }
}

void SourceRows::learn_key(const RecordsSpec& spec) {
  const Table& table = feed_.table;
  std::vector<std::string> names = spec.key;
  if (!spec.version.empty()) names.push_back(spec.version);
  names.insert(names.end(), spec.tie_breakers.begin(), spec.tie_breakers.end());
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    const std::optional<std::size_t> column = find_column(table.columns, name);
    if (!column) return;
    columns.push_back(*column);
  }
  key_.assign(columns.begin(), columns.begin() + std::ssize(spec.key));
  std::set<std::string> seen;
  for (const Record& record : table.records) {
    const std::optional<std::string> key = key_of(record);
    if (key && !seen.insert(*key).second) return key_.clear();
  }
  for (std::size_t i = key_.size(); i < columns.size(); ++i)
    versions_.emplace_back(columns[i], Scale(table.records, columns[i]));
}

std::optional<std::string> SourceRows::key_of(const Record& record) const {
  if (key_.empty()) return std::nullopt;
  std::string key;
  for (const std::size_t column : key_) {
    if (record.values[column].is_null()) return std::nullopt;
    key += record.values[column].text + '\0';
  }
  return key;
}

bool SourceRows::is_older(const Record& one, const Record& other) const {
  for (const auto& [column, scale] : versions_) {
    const auto own = scale.place_of(one.values[column]);
    const auto others = scale.place_of(other.values[column]);
    if (own != others) return own < others;
  }
  return false;
}

SourceRows::Change SourceRows::deliver(const std::string& content) {
  const std::vector<std::string>& columns = feed_.table.columns;
  const Table batch =
      read_table(feed_.path.empty() ? feed_.name : feed_.path, content, {feed_.column}).value_or(Table());
  std::vector<Record> records(batch.records.size(), {std::vector<RecordValue>(columns.size())});
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::optional<std::size_t> source = find_column(batch.columns, columns[column]);
    for (std::size_t row = 0; source && row < records.size(); ++row)
      records[row].values[column] = batch.records[row].values[*source];
  }
  for (LoadColumn& load : loads_) load.stamp(records);

  Change change;
  const std::size_t first = rows_.size();
  for (Record& record : records) {
    if (const std::optional<std::string> key = key_of(record)) {
      const auto [known, is_new] = rows_by_key_.try_emplace(*key, rows_.size());
      if (!is_new) {
        std::optional<Record>& old = rows_[known->second];
        if (is_older(record, *old)) continue;
        if (known->second < first) change.replaced.push_back(*old);
        old.reset();
        known->second = rows_.size();
      }
    }
    rows_.emplace_back(std::move(record));
  }
  for (std::size_t row = first; row < rows_.size(); ++row) {
    if (rows_[row]) change.added.push_back(*rows_[row]);
  }
  return change;
}

Table SourceRows::table() const {
  Table table{feed_.table.dialect, feed_.table.columns, {}};
  for (const std::optional<Record>& row : rows_) {
    if (row) table.records.push_back(*row);
  }
  return table;
}

}  // namespace rerunproof::records

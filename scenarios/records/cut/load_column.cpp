#include "scenarios/records/cut/load_column.h"

#include <algorithm>
#include <map>

namespace rerunproof::records {
namespace {

// A generated batch may come a month after the one before, and is not loaded before its events have happened.
constexpr Duration kBetweenLoads = 32 * one_day;

}  // namespace

LoadColumn::LoadColumn(const Feed& feed, std::size_t column) : column_(column), scale_(feed.table.records, column) {
  const std::vector<Record>& records = feed.table.records;
  std::map<Scale::Place, std::vector<std::size_t>> rows_by_value;
  for (std::size_t row = 0; row < records.size(); ++row) {
    if (const auto place = scale_.place_of(records[row].values[column])) rows_by_value[*place].push_back(row);
  }
  std::map<std::size_t, std::size_t> ends;
  for (const auto& [place, rows] : rows_by_value) {
    values_.push_back(records[rows.front()].values[column]);
    for (const std::size_t row : rows) ends[feed.batches[row]] = values_.size();
  }
  for (const auto& [batch, end] : ends) ends_.push_back(end);
  counts_rows_ = values_.size() == records.size() && values_.size() > ends_.size();
}

RecordValue LoadColumn::value_at(std::size_t index) const {
  if (index < values_.size()) return values_[index];
  const RecordValue& last = values_.back();
  const auto steps = static_cast<std::int64_t>(index - values_.size() + 1);
  const std::optional<TimeSpelling>& time = scale_.time();
  if (!time) return {last.kind, successor(last.text, steps)};
  const Duration later = counts_rows_ ? kBetweenLoads + steps * time->unit() : steps * kBetweenLoads;
  return {last.kind, time->write(*time->read(last.text) + later)};
}

void LoadColumn::stamp(std::vector<Record>& records) {
  std::map<Scale::Place, std::vector<Record*>> by_value;
  for (Record& record : records) {
    if (const auto place = scale_.place_of(record.values[column_])) by_value[*place].push_back(&record);
  }
  if (by_value.empty() || values_.empty()) return;
  if (counts_rows_) {
    for (const auto& [place, some] : by_value) {
      for (Record* record : some) record->values[column_] = value_at(used_++);
    }
    return;
  }
  // The highest value goes to the highest, and so on down. Any that are left over share the lowest.
  const std::size_t first = used_;
  used_ = std::max(deliveries_ < ends_.size() ? ends_[deliveries_] : 0, first + 1);
  ++deliveries_;
  std::size_t above = by_value.size();
  for (const auto& [place, some] : by_value) {
    const RecordValue value = value_at(used_ - std::min(above--, used_ - first));
    for (Record* record : some) record->values[column_] = value;
  }
}

}  // namespace rerunproof::records

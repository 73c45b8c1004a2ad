#include "reports/metric_diff.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace rerunproof {
namespace {

using Places = std::vector<std::size_t>;

Row cells_at(const Row& row, const Places& places) {
  Row cells;
  for (const std::size_t place : places) cells.push_back(place < row.size() ? row[place] : Cell());
  return cells;
}

// How many rows these columns pair. Nothing if they do not tell a side's rows apart.
std::optional<std::size_t> pairs_by(const Places& key, const MetricReading& one, const MetricReading& other) {
  std::set<Row> all;
  for (const MetricReading* side : {&one, &other}) {
    std::set<Row> own;
    for (const Row& row : side->values) own.insert(cells_at(row, key));
    if (own.size() < side->values.size()) return std::nullopt;
    all.merge(own);
  }
  return one.values.size() + other.values.size() - all.size();
}

// A metric has no declared key. Its labels are one if they are unique; or else they and the number that pairs the most.
std::optional<Places> metric_key(std::size_t width, const MetricReading& one, const MetricReading& other) {
  Places labels;
  Places numbers;
  for (std::size_t place = 0; place < width; ++place) {
    const auto is_label = [&](const Row& row) { return place < row.size() && row[place].kind >= CellKind::Text; };
    (std::ranges::any_of(one.values, is_label) ? labels : numbers).push_back(place);
  }
  if (pairs_by(labels, one, other)) return labels;
  std::optional<Places> best;
  std::size_t most = 0;
  for (const std::size_t place : numbers) {
    Places key = labels;
    key.push_back(place);
    if (const std::size_t pairs = pairs_by(key, one, other).value_or(0); pairs > most) {
      most = pairs;
      best = std::move(key);
    }
  }
  return best;
}

}  // namespace

RowDiff metric_diff(const std::vector<std::string>& columns, const MetricReading& expected,
                    const MetricReading& found) {
  RowDiff diff{.columns = columns};
  const std::optional<Places> key = metric_key(columns.size(), expected, found);
  for (const std::size_t place : key.value_or(Places())) diff.key.push_back(columns[place]);
  const auto name_of_row = [&](const Row& row) { return key ? cells_at(row, *key) : row; };
  std::multimap<Row, Row> unpaired;
  for (const Row& row : found.values) unpaired.emplace(name_of_row(row), row);

  for (const Row& row : expected.values) {
    const auto partner = unpaired.extract(name_of_row(row));
    if (partner && partner.mapped() != row) {
      ++diff.changed;
      diff.samples.push_back({row, partner.mapped()});
    } else if (!partner && found.values.size() == found.rows) {
      ++diff.missing;
      diff.samples.push_back({row, std::nullopt});
    }
  }
  if (expected.values.size() < expected.rows) return diff;
  diff.extra = unpaired.size();
  for (const auto& [name, row] : unpaired) diff.samples.push_back({std::nullopt, row});
  return diff;
}

}  // namespace rerunproof

#include "scenarios/records/cut/feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/error.h"
#include "model/text.h"
#include "model/urls.h"
#include "scenarios/records/cut/scale.h"

namespace rerunproof::records {
namespace {

using Places = std::vector<std::optional<Scale::Place>>;

std::size_t cut_column_of(const Feed& feed, const Config& config) {
  if (const std::optional<std::size_t> column = find_column(feed.table.columns, feed.column)) return *column;
  throw UsageError(fmt::format("{}: `cut` names the column '{}', which {} lacks; the nearest is '{}'", config.file,
                               feed.column, feed.name, nearest(feed.column, feed.table.columns)));
}

// The first value of each batch but the first. The earlier batches get any that are left over.
std::vector<Scale::Place> even_bounds(const std::set<Scale::Place>& values, std::size_t count) {
  const std::vector<Scale::Place> sorted(values.begin(), values.end());
  const std::size_t filled = std::min(count, sorted.size());
  std::vector<Scale::Place> bounds;
  for (std::size_t batch = 1; batch < filled; ++batch)
    bounds.push_back(sorted[(batch * sorted.size() + filled - 1) / filled]);
  return bounds;
}

std::vector<Scale::Place> bounds_from_ids(const Feed& feed, const Scale& scale, const Config& config) {
  std::vector<Scale::Place> bounds;
  for (const BatchSpec& batch : config.batches) {
    const std::optional<Scale::Place> place = scale.place_of({RecordValue::Kind::Bare, batch.id});
    if (!place || (!bounds.empty() && *place <= bounds.back())) {
      throw UsageError(
          fmt::format("{}: with `cut`, the batches' ids must be rising values of {} in {}, and '{}' is not",
                      config.file, feed.column, feed.name, batch.id));
    }
    bounds.push_back(*place);
  }
  bounds.erase(bounds.begin());
  return bounds;
}

void refuse_empty_batches(const std::vector<Feed>& feeds, const Config& config) {
  std::set<std::size_t> filled;
  for (const Feed& feed : feeds) filled.insert(feed.batches.begin(), feed.batches.end());
  if (filled.empty()) throw UsageError(fmt::format("{}: `cut` finds no row in {}", config.file, feeds.front().name));
  if (config.cut->into == 0 || filled.size() == config.batches.size()) return;
  throw UsageError(fmt::format("{}: `cut` cannot make {} batches, as its rows have only {} to cut by", config.file,
                               config.batches.size(), count_of(filled.size(), "value")));
}

}  // namespace

Table Feed::part(std::size_t batch) const {
  Table own{table.dialect, table.columns, {}};
  for (std::size_t row = 0; row < batches.size(); ++row) {
    if (batches[row] == batch) own.records.push_back(table.records[row]);
  }
  return own;
}

std::string path_of_table(const std::string& table) { return percent_encoded(table) + ".jsonl"; }

void assign_batches(std::vector<Feed>& feeds, const Config& config) {
  std::vector<Scale> scales;
  std::vector<Places> places;
  std::map<std::string, std::set<Scale::Place>> pools;
  const auto pool_of = [&](std::size_t feed) { return scales[feed].time() ? "" : lower_case(feeds[feed].column); };
  for (const Feed& feed : feeds) {
    const std::size_t column = cut_column_of(feed, config);
    const Scale& scale = scales.emplace_back(feed.table.records, column);
    Places& own = places.emplace_back();
    std::set<Scale::Place>& pool = pools[pool_of(scales.size() - 1)];
    for (const Record& record : feed.table.records) {
      if (const auto& place = own.emplace_back(scale.place_of(record.values[column]))) pool.insert(*place);
    }
  }
  for (std::size_t index = 0; index < feeds.size(); ++index) {
    Feed& feed = feeds[index];
    if (feed.table.records.empty()) continue;
    const std::vector<Scale::Place> bounds = config.cut->into == 0
                                                 ? bounds_from_ids(feed, scales[index], config)
                                                 : even_bounds(pools[pool_of(index)], config.batches.size());
    for (const std::optional<Scale::Place>& place : places[index])
      feed.batches.push_back(place ? static_cast<std::size_t>(std::ranges::upper_bound(bounds, *place) - bounds.begin())
                                   : 0);
  }
  refuse_empty_batches(feeds, config);
}

}  // namespace rerunproof::records

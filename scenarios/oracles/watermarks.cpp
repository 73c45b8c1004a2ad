#include "scenarios/oracles/watermarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "model/instant.h"
#include "model/text.h"

namespace rerunproof {
namespace {

// A long double holds every 64-bit integer, so nanosecond epochs compare exactly.
std::optional<long double> exact_number(const Cell& cell) {
  long double number = 0;
  const char* end = cell.text.data() + cell.text.size();
  const auto parsed = std::from_chars(cell.text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

bool is_earlier(const Cell& one, const Cell& other) {
  if (const auto a = exact_number(one), b = exact_number(other); a && b) return *a < *b;
  if (const auto a = parse_instant(one.text), b = parse_instant(other.text); a && b) return *a < *b;
  return one.text < other.text;
}

std::map<Row, Cell> bounds_of(const State& state) {
  std::map<Row, Cell> bounds;
  for (const Row& row : state.watermark) {
    if (row.empty() || row.back().kind == CellKind::Null) continue;
    Cell& bound = bounds.try_emplace(Row(row.begin(), row.end() - 1), row.back()).first->second;
    if (is_earlier(bound, row.back())) bound = row.back();
  }
  return bounds;
}

std::string name_of(const Row& key) {
  std::vector<std::string> cells;
  for (const Cell& cell : key) cells.push_back(display(cell));
  return key.empty() ? "The watermark" : "The watermark of " + join(cells, ", ");
}

// The columns that a bound measures: those whose greatest value it is.
std::vector<std::string> columns_topped_by(const Cell& bound, const State& state, const std::string& relation,
                                           const Oracle& oracle) {
  std::map<std::string, Cell> tops;
  oracle.scan(state, relation, [&](const std::vector<std::string>& columns, const Row& row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].kind == CellKind::Null) continue;
      Cell& top = tops.try_emplace(columns[i], row[i]).first->second;
      if (is_earlier(top, row[i])) top = row[i];
    }
  });
  std::vector<std::string> topped;
  for (const auto& [column, top] : tops) {
    if (!is_earlier(top, bound) && !is_earlier(bound, top)) topped.push_back(column);
  }
  return topped;
}

// A page may end among rows that share the bound's value. Whether the next run reads the rest is for `recovery` to say.
enum class Progress { Behind, InsideTie, Whole };

Progress progress_up_to(const Cell& bound, const std::string& column, const std::string& relation, const State& now,
                        const State& end, const Oracle& oracle) {
  std::map<std::pair<bool, Digest>, std::int64_t> missing;  // By whether the row is at the bound.
  bool has_begun_tie = false;
  for (const auto& [state, count] : {std::pair(&end, 1), {&now, -1}}) {
    if (relation_in(*state, relation).rows == 0) continue;
    oracle.scan(*state, relation, [&, count = count](const std::vector<std::string>& columns, const Row& row) {
      const auto at = static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
      if (at >= row.size() || row[at].kind == CellKind::Null || is_earlier(bound, row[at])) return;
      DigestBuilder cells;
      for (const Cell& cell : row) cells.add(static_cast<std::uint64_t>(cell.kind)).add(cell.text);
      const bool is_at_bound = !is_earlier(row[at], bound);
      missing[{is_at_bound, cells.finish()}] += count;
      has_begun_tie |= is_at_bound && count < 0;
    });
  }
  const auto first = std::ranges::find_if(missing, [](const auto& row) { return row.second > 0; });
  if (first == missing.end()) return Progress::Whole;
  return first->first.first && has_begun_tie ? Progress::InsideTie : Progress::Behind;
}

}  // namespace

bool has_watermark(const State& state) { return !bounds_of(state).empty(); }

bool same_watermarks(const State& one, const State& other) { return bounds_of(one) == bounds_of(other); }

std::optional<std::string> watermark_rewind(const State& before, const State& after) {
  const auto now = bounds_of(after);
  for (const auto& [key, bound] : bounds_of(before)) {
    const auto found = now.find(key);
    if (found == now.end()) return fmt::format("{} was {}, and is gone.", name_of(key), display(bound));
    if (is_earlier(found->second, bound)) {
      return fmt::format("{} went from {} back to {}.", name_of(key), display(bound), display(found->second));
    }
  }
  return std::nullopt;
}

bool is_rightly_halfway(const State& before, const State& now, const State& end, const Oracle& oracle) {
  const std::map<Row, Cell> old_bounds = bounds_of(before);
  const std::map<Row, Cell> last_bounds = bounds_of(end);
  if (end.unreadable) return false;
  bool is_inside_tie = false;
  for (const auto& [key, bound] : bounds_of(now)) {
    if (old_bounds.contains(key) && old_bounds.at(key) == bound) continue;
    const auto last = last_bounds.find(key);
    if (last == last_bounds.end() || is_earlier(last->second, bound)) return false;
    // A bound that has reached its end vouches for everything, unless the rows that it measures can be found.
    bool is_explained = is_earlier(bound, last->second);
    for (const auto& [name, relation] : end.relations) {
      // The table that holds the bounds is topped by them too.
      if (relation.is_metric || relation.rows <= end.watermark.size()) continue;
      const std::vector<std::string> columns = columns_topped_by(last->second, end, name, oracle);
      if (columns.empty()) continue;
      Progress best = Progress::Behind;
      for (const std::string& column : columns)
        best = std::max(best, progress_up_to(bound, column, name, now, end, oracle));
      if (best == Progress::Behind) return false;
      is_inside_tie |= best == Progress::InsideTie;
      is_explained = true;
    }
    if (!is_explained) return false;
  }
  return is_inside_tie || !same_watermarks(now, end);
}

}  // namespace rerunproof

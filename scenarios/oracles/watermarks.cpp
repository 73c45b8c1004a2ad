#include "scenarios/oracles/watermarks.h"

#include <fmt/core.h>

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

}  // namespace rerunproof

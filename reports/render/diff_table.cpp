#include "reports/render/diff_table.h"

#include <algorithm>
#include <numeric>

#include "model/text.h"
#include "reports/safe_text.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

std::vector<std::size_t> chosen_columns(const RowDiff& diff, std::size_t limit) {
  const auto rank = [&](std::size_t column) {
    const auto among = [&](const auto& names) { return std::ranges::find(names, diff.columns[column]) != names.end(); };
    return among(diff.key) ? 0 : among(diff.changed_columns) ? 1 : 2;
  };
  std::vector<std::size_t> chosen(diff.columns.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::ranges::stable_sort(chosen, {}, rank);
  chosen.resize(std::min(chosen.size(), limit));
  return chosen;
}

// The first samples, but of each kind in turn, so that missing rows do not crowd out the extra ones.
std::vector<const RowChange*> chosen_samples(const RowDiff& diff, std::size_t limit) {
  std::map<std::pair<bool, bool>, std::size_t> seen_of_kind;
  std::vector<std::pair<std::size_t, const RowChange*>> ranked;
  for (const RowChange& change : diff.samples) {
    ranked.emplace_back(seen_of_kind[{change.expected.has_value(), change.actual.has_value()}]++, &change);
  }
  std::ranges::sort(ranked);
  std::vector<const RowChange*> chosen;
  for (std::size_t i = 0; i < std::min(ranked.size(), limit); ++i) chosen.push_back(ranked[i].second);
  std::ranges::sort(chosen);
  return chosen;
}

Cell cell_at(const Row& row, std::size_t column) { return column < row.size() ? row[column] : Cell{}; }

// Two long values that differ late would look equal if both were cut at the end, so their common start goes instead.
std::string shown_beside(const Cell& cell, const Cell& other, std::size_t limit) {
  const std::string text = display(cell);
  const std::string beside = display(other);
  const auto common = static_cast<std::size_t>(std::ranges::mismatch(text, beside).in1 - text.begin());
  if (std::max(text.size(), beside.size()) <= limit || common + 4 < limit) return printable(text, limit);
  std::size_t start = common - limit / 3;
  while (start > 0 && (static_cast<unsigned char>(text[start]) & 0xc0) == 0x80) --start;
  return "…" + printable(std::string_view(text).substr(start), limit - 1);
}

DiffTable::Line line_of(const RowChange& change, bool expected, const std::vector<std::size_t>& columns,
                        std::size_t cell_length) {
  const Row& row = expected ? *change.expected : *change.actual;
  const std::optional<Row>& other = expected ? change.actual : change.expected;
  DiffTable::Line line{expected, other ? (expected ? "expected" : "found") : (expected ? "missing" : "extra")};
  if (change.times > 1) line.label += " ×" + with_commas(change.times);
  for (const std::size_t column : columns) {
    const Cell cell = cell_at(row, column);
    if (other && cell != cell_at(*other, column)) {
      line.values.push_back({shown_beside(cell, cell_at(*other, column), cell_length), true});
    } else {
      line.values.push_back({printable(display(cell), cell_length)});
    }
  }
  return line;
}

}  // namespace

DiffTable diff_table(const RowDiff& diff, const DiffLimits& limits) {
  DiffTable table;
  if (diff.samples.empty()) return table;
  const std::vector<std::size_t> columns = chosen_columns(diff, limits.columns);
  for (const std::size_t column : columns) table.columns.push_back(printable(diff.columns[column], limits.cell_length));
  std::uint64_t shown = 0;
  for (const RowChange* change : chosen_samples(diff, limits.rows)) {
    if (change->expected) table.lines.push_back(line_of(*change, true, columns, limits.cell_length));
    if (change->actual) table.lines.push_back(line_of(*change, false, columns, limits.cell_length));
    shown += change->times;
  }
  std::vector<std::string> omitted;
  const std::uint64_t total = diff.missing + diff.extra + diff.changed;
  if (shown < total) omitted.push_back(count_of(total - shown, "more row"));
  if (columns.size() < diff.columns.size())
    omitted.push_back(count_of(diff.columns.size() - columns.size(), "more column"));
  if (!omitted.empty()) table.omitted = join(omitted, " and ") + " not shown";
  return table;
}

std::vector<std::string> aligned_lines(const DiffTable& table) {
  if (table.lines.empty()) return {};
  std::vector<std::vector<std::string>> grid = {{""}};
  grid.front().insert(grid.front().end(), table.columns.begin(), table.columns.end());
  for (const DiffTable::Line& line : table.lines) {
    grid.push_back({(line.expected ? "- " : "+ ") + line.label});
    for (const DiffTable::Entry& value : line.values) {
      grid.back().push_back(value.changed ? "[" + value.text + "]" : value.text);
    }
  }
  std::vector<std::size_t> widths(grid.front().size());
  for (const auto& row : grid) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], columns_of(row[i]));
  }
  std::vector<std::string> lines;
  for (auto& row : grid) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) row[i].append(widths[i] - columns_of(row[i]), ' ');
    lines.push_back(join(row, "  "));
  }
  if (!table.omitted.empty()) lines.push_back("  " + table.omitted);
  return lines;
}

}  // namespace rerunproof

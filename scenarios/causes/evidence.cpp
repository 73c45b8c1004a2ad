#include "scenarios/causes/evidence.h"

#include <algorithm>

namespace rerunproof {
namespace {

// Null if the row has no such column.
const Cell* cell_named(const std::string& name, const std::vector<std::string>& columns, const Row& row) {
  const auto place = static_cast<std::size_t>(std::ranges::find(columns, name) - columns.begin());
  return place < row.size() ? &row[place] : nullptr;
}

bool is_lower_cell(const Cell& one, const Cell& other) { return sorts_before({one}, {other}); }

Cell highest_cell(const std::vector<Cell>& cells) {
  return cells.empty() ? Cell() : std::ranges::max(cells, is_lower_cell);
}

}  // namespace

std::optional<StruckStep> Evidence::struck() const {
  const std::vector<Step>& steps = history.scenario.steps;
  for (std::size_t i = std::min(violation.step + 1, steps.size()); i-- > 0;) {
    if (steps[i].fault) return StruckStep{steps[i], history.results[i], i == violation.step};
  }
  return std::nullopt;
}

bool Evidence::is_safe_to_replay() const {
  const auto harm = plain_rerun(false);
  return harm && harm->empty();
}

std::vector<Cell> Evidence::cells_in(const State& state, const std::string& column) const {
  std::vector<Cell> cells;
  if (state.unreadable || relation_in(state, violation.relation).rows == 0) return cells;
  oracle.scan(state, violation.relation, [&](const std::vector<std::string>& columns, const Row& row) {
    if (const Cell* cell = cell_named(column, columns, row)) cells.push_back(*cell);
  });
  return cells;
}

std::vector<Cell> Evidence::missing_cells(const std::string& column) const {
  std::vector<Cell> cells;
  for (const RowChange& row : diff.samples) {
    const Cell* cell = row.actual ? nullptr : cell_named(column, diff.columns, *row.expected);
    if (cell != nullptr) cells.push_back(*cell);
  }
  return cells;
}

bool Evidence::held_a_missing_row(const State& state) const {
  if (state.unreadable || relation_in(state, violation.relation).rows == 0) return false;
  bool is_held = false;
  oracle.scan(state, violation.relation, [&](const std::vector<std::string>& columns, const Row& row) {
    is_held = is_held || std::ranges::any_of(diff.samples, [&](const RowChange& sample) {
                return !sample.actual && std::ranges::all_of(diff.columns, [&](const std::string& name) {
                  const Cell* stored = cell_named(name, columns, row);
                  const Cell* wanted = cell_named(name, diff.columns, *sample.expected);
                  return stored == nullptr || wanted == nullptr || *stored == *wanted;
                });
              });
  });
  return is_held;
}

LostPlace Evidence::place_of_lost_rows() const {
  const std::optional<StruckStep> fault = struck();
  if (!fault || !oracle.config().records) return LostPlace::Unknown;
  const std::string& version = oracle.config().records->version;
  const std::vector<Cell> lost = missing_cells(version);
  if (lost.empty() || held_a_missing_row(*fault->result.before)) return LostPlace::Unknown;
  const Cell newest = highest_cell(cells_in(*fault->result.after, version));
  if (!is_lower_cell(highest_cell(cells_in(*fault->result.before, version)), newest)) return LostPlace::Unknown;
  if (std::ranges::count(lost, newest) == std::ssize(lost)) return LostPlace::AtNewest;
  return is_lower_cell(newest, highest_cell(lost)) ? LostPlace::Unknown : LostPlace::BeforeNewest;
}

}  // namespace rerunproof

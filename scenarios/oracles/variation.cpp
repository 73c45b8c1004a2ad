#include "scenarios/oracles/variation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "model/text.h"
#include "scenarios/mismatch.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

// One column's values, as a multiset, with enough about them to guess why they vary.
struct ColumnProfile {
  Digest values;
  Digest other_columns;  // The rows without this column.
  bool looks_like_time = true;
  bool is_float = false;
  double sum = 0;
};
using Profile = std::map<std::string, ColumnProfile>;

bool looks_like_time(const Cell& cell) {
  if (cell.kind == CellKind::Null) return true;
  if (cell.kind == CellKind::Text)
    return parse_instant(cell.text) || std::count(cell.text.begin(), cell.text.end(), ':') >= 2;
  const double number = std::strtod(cell.text.c_str(), nullptr);
  const bool is_julian_day = cell.kind == CellKind::Real && number > 2.45e6 && number < 2.5e6;
  const auto is_epoch_in = [&](double unit) { return number > 1e9 * unit && number < 4e9 * unit; };
  return is_julian_day || is_epoch_in(1) || is_epoch_in(1e3) || is_epoch_in(1e6) || is_epoch_in(1e9);
}

Profile profile_of(const Oracle& oracle, const State& state, const std::string& relation, const Names& left_out) {
  Profile profile;
  oracle.scan(state, relation, [&](const Names& columns, const Row& row) {
    std::vector<std::pair<ColumnProfile*, Digest>> cells;
    Digest whole_row;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (std::find(left_out.begin(), left_out.end(), columns[i]) != left_out.end()) continue;
      ColumnProfile& column = profile[columns[i]];
      const Digest cell =
          DigestBuilder().add(columns[i]).add(static_cast<std::uint64_t>(row[i].kind)).add(row[i].text).finish();
      column.values += cell;
      column.looks_like_time = column.looks_like_time && looks_like_time(row[i]);
      if (row[i].kind == CellKind::Real) {
        column.is_float = true;
        column.sum += std::abs(std::strtod(row[i].text.c_str(), nullptr));
      }
      whole_row += cell;
      cells.emplace_back(&column, cell);
    }
    for (const auto& [column, cell] : cells) {
      Digest rest = whole_row;
      rest -= cell;
      column->other_columns += DigestBuilder().add(rest).finish();
    }
  });
  return profile;
}

Cause cause_of(const ColumnProfile& first, const ColumnProfile& second) {
  if (first.looks_like_time && second.looks_like_time) return Cause::ClockColumn;
  constexpr double kRoundingError = 1e-9;
  const bool only_rounding = first.is_float && std::abs(first.sum - second.sum) <= kRoundingError * first.sum;
  return only_rounding ? Cause::FloatOrder : Cause::UnstableColumn;
}

// Whether one column's values differ by more than its tolerance, whichever rows they are in.
bool exceeds_tolerance(const Violation& violation, const std::string& column, const Oracle& oracle) {
  const auto values_in = [&](const State& state) {
    Rows values{{column}};
    oracle.scan(state, violation.relation, [&](const Names& columns, const Row& row) {
      const auto index = static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
      values.rows.push_back({index < row.size() ? row[index] : Cell()});
    });
    return values;
  };
  return !same_rows(values_in(*violation.expected), values_in(*violation.actual),
                    relation_in(*violation.expected, violation.relation).tolerance);
}

// Names the columns that differ. If no set of columns explains the difference, names none: the whole relation varies.
void blame_columns(Violation& violation, const Oracle& oracle) {
  const auto profiles = [&](const Names& left_out) {
    return std::pair(profile_of(oracle, *violation.expected, violation.relation, left_out),
                     profile_of(oracle, *violation.actual, violation.relation, left_out));
  };
  Names tolerated;
  for (const auto& [column, relative] : relation_in(*violation.expected, violation.relation).tolerance)
    tolerated.push_back(column);
  auto [first, second] = profiles(tolerated);
  for (const auto& [name, column] : first) {
    if (second[name].values == column.values) continue;
    violation.cause = violation.columns.empty() ? cause_of(column, second[name])
                                                : std::min(violation.cause, cause_of(column, second[name]));
    violation.columns.push_back(name);
  }
  for (const std::string& name : tolerated) {
    if (exceeds_tolerance(violation, name, oracle)) violation.columns.push_back(name);
  }
  if (!violation.columns.empty()) return;
  // The same values, dealt to other rows: ids handed out in the order in which threads finish.
  for (const auto& [name, column] : first) {
    if (first.size() > 1 && second[name].other_columns == column.other_columns) violation.columns = {name};
  }
  if (violation.columns.empty()) violation.columns = tolerated;
}

}  // namespace

Judgement judge_variation(const History& history, const Oracle& oracle) {
  std::vector<Violation> violations;
  std::set<std::pair<std::string, Names>> reported;
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const StatePtr& first = oracle.clean_run().results[step].after;
    const StatePtr& second = history.results[step].after;
    for (const std::string& relation : differing_relations(*first, *second)) {
      Violation violation = *mismatch(first, second, {relation});
      const bool same_count = violation.cause == Cause::ChangedRows;
      violation.rule = "determinism";
      violation.step = step;
      violation.cause = Cause::UnstableColumn;
      if (same_count) blame_columns(violation, oracle);
      violation.summary = violation.columns.empty() ? "Two clean runs gave different rows"
                                                    : fmt::format("Two clean runs gave different values for {}",
                                                                  join(violation.columns, ", "));
      if (reported.emplace(relation, violation.columns).second) violations.push_back(std::move(violation));
    }
  }
  return {violations};
}

}  // namespace rerunproof

#include "scenarios/contract/comparison.h"

#include <fmt/core.h>

#include <algorithm>

namespace rerunproof::contract {
namespace {

constexpr std::size_t kSampleRows = 6;

// One of the publisher's relations, as the contract sees it.
struct View {
  Cause cause;
  Dataset shape;  // Its name is the relation's.
  std::vector<Row> expected;
};

// Stores differ in how they type and spell a number or a time. Text must come back exactly.
Cell canonical(Cell cell, Type type) {
  if (cell.kind == CellKind::Null || type == Type::Text) return cell;
  if (type == Type::Integer) return {CellKind::Integer, cell.text};
  const std::optional<Instant> instant = parse_instant(cell.text);
  if (!instant) return cell;
  const std::string text = format_instant(*instant);
  return {CellKind::Text, type == Type::Date && text.ends_with("T00:00:00Z") ? text.substr(0, 10) : text};
}

// Adds the contract's columns that the relation lacks to `absent`.
std::vector<Row> rows_of(const Dataset& shape, const State& state, const Oracle& oracle,
                         std::set<std::string>& absent) {
  std::vector<Row> rows;
  if (!state.relations.contains(shape.name)) return rows;
  oracle.scan(state, shape.name, [&](const std::vector<std::string>& columns, const Row& found) {
    Row& row = rows.emplace_back();
    for (const Column& column : shape.columns) {
      const auto index = static_cast<std::size_t>(std::ranges::find(columns, column.name) - columns.begin());
      if (index == columns.size()) absent.insert(column.name);
      row.push_back(index == columns.size() ? Cell{} : canonical(found[index], column.type));
    }
  });
  return rows;
}

std::vector<Row> watermarks_of(const State& state) {
  std::vector<Row> rows;
  for (const Row& row : state.watermark) {
    if (!row.empty() && row.back().kind != CellKind::Null)
      rows.push_back({row.front(), canonical(row.back(), Type::Instant)});
  }
  return rows;
}

void add_change(RowDiff& diff, const RowChange& change) {
  ++(!change.actual ? diff.missing : !change.expected ? diff.extra : diff.changed);
  if (diff.samples.size() < kSampleRows) diff.samples.push_back(change);
  for (std::size_t i = 0; change.actual && change.expected && i < diff.columns.size(); ++i) {
    const bool is_listed = std::ranges::count(diff.changed_columns, diff.columns[i]) > 0;
    if (!is_listed && (*change.actual)[i] != (*change.expected)[i]) diff.changed_columns.push_back(diff.columns[i]);
  }
}

RowDiff diff_of(const View& view, const std::vector<Row>& actual) {
  RowDiff diff{.key = view.shape.key};
  for (const Column& column : view.shape.columns) diff.columns.push_back(column.name);
  const auto key_of = [&](const Row& row) {
    Row key;
    for (const std::string& column : diff.key) key.push_back(row[view.shape.index_of(column)]);
    return key;
  };
  const std::set<Row> expected(view.expected.begin(), view.expected.end());
  std::set<Row> missing = expected;
  std::multimap<Row, Row> extra;
  for (const Row& row : actual) {
    if (missing.erase(row) == 0) extra.emplace(key_of(row), row);
  }
  for (const Row& row : missing) {
    const auto partner = extra.extract(key_of(row));
    add_change(diff, {row, partner ? std::optional(partner.mapped()) : std::nullopt});
  }
  for (const auto& [key, row] : extra) {
    add_change(diff, {std::nullopt, row});
    diff.doubled += expected.count(row);
  }
  return diff;
}

std::vector<View> stored_views(const Warehouse& model, const Mapping& mapping) {
  std::vector<View> views;
  for (const Dataset& dataset : mapping.datasets) {
    views.push_back({Cause::WrongFacts, {dataset.facts, dataset.columns, dataset.key}, model.facts(dataset)});
    views.push_back({Cause::WrongHistory, {dataset.history, dataset.columns, dataset.key}, model.history(dataset)});
    views.back().shape.key.push_back(dataset.version);
  }
  views.push_back({Cause::WrongLedger, {mapping.ledger, {{kBatchColumn}}, {kBatchColumn}}, model.ledger()});
  return views;
}

}  // namespace

std::vector<Violation> differences(const Warehouse& model, const State& state, const Oracle& oracle) {
  if (state.unreadable) return {{.cause = Cause::Unreadable, .detail = *state.unreadable}};
  std::vector<Violation> violations;
  const auto compare = [&](const View& view, const std::vector<Row>& actual, const std::set<std::string>& absent) {
    RowDiff diff = diff_of(view, actual);
    if (diff.samples.empty() && absent.empty()) return;
    violations.push_back({.cause = view.cause, .relation = view.shape.name, .diff = std::move(diff)});
    if (absent.empty()) return;
    violations.back().fix =
        fmt::format("The relation has no column '{}'. Select it under that name in `certify`, and do not ignore it.",
                    *absent.begin());
  };
  for (const View& view : stored_views(model, *oracle.config().certify)) {
    std::set<std::string> absent;
    const std::vector<Row> actual = rows_of(view.shape, state, oracle, absent);
    compare(view, actual, absent);
  }
  const Dataset watermarks{"the watermark query", {{"dataset"}, {"bound"}}, {"dataset"}};
  compare({Cause::WrongWatermark, watermarks, model.watermarks()}, watermarks_of(state), {});
  return violations;
}

}  // namespace rerunproof::contract

#include "scenarios/contract/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/contract/cells.h"

namespace rerunproof::contract {
namespace {

constexpr std::size_t kSampleRows = 6;

// One of the publisher's relations, as the contract sees it.
struct View {
  Cause cause;
  Dataset shape;  // Its name is the relation's.
  std::vector<Row> expected;
};

// Adds the contract's columns that the relation lacks to `absent`.
std::vector<Row> rows_of(const Dataset& shape, const State& state, const Oracle& oracle,
                         std::set<std::string>& absent) {
  std::vector<Row> rows;
  if (!state.relations.contains(shape.name)) return rows;
  std::vector<std::size_t> places;
  oracle.scan(state, shape.name, [&](const std::vector<std::string>& columns, const Row& found) {
    for (std::size_t i = places.size(); i < shape.columns.size(); ++i) {
      places.push_back(static_cast<std::size_t>(std::ranges::find(columns, shape.columns[i].name) - columns.begin()));
      if (places.back() == columns.size()) absent.insert(shape.columns[i].name);
    }
    Row& row = rows.emplace_back(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] < found.size()) row[i] = canonical(found[places[i]], shape.columns[i].type);
    }
  });
  return rows;
}

std::vector<Row> watermarks_of(const State& state, const Mapping& mapping) {
  std::vector<Row> rows;
  for (const Row& row : state.watermark) {
    if (row.empty() || row.back().kind == CellKind::Null) continue;
    const auto dataset = std::ranges::find(mapping.datasets, row.front().text, &Dataset::name);
    const bool is_known = dataset != mapping.datasets.end();
    const Type type = is_known ? dataset->columns[dataset->index_of(dataset->version)].type : Type::Text;
    rows.push_back({row.front(), canonical(row.back(), type)});
  }
  return rows;
}

// Equal for the same rows in any order, and far cheaper than their diff.
Digest sum_of(const std::vector<Row>& rows) {
  Digest sum;
  std::string bytes;
  for (const Row& row : rows) {
    bytes.clear();
    for (const Cell& cell : row)
      bytes.append(std::to_string(cell.text.size())).append(1, static_cast<char>(cell.kind)).append(cell.text);
    sum += digest_of(bytes);
  }
  return sum;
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
    if (!mapping.claims(Capability::History)) continue;
    views.push_back({Cause::WrongHistory, {dataset.history, dataset.columns, dataset.key}, model.history(dataset)});
    views.back().shape.key.push_back(dataset.version);
  }
  if (mapping.claims(Capability::Ledger))
    views.push_back({Cause::WrongLedger, {mapping.ledger, {{kBatchColumn}}, {kBatchColumn}}, model.ledger()});
  return views;
}

}  // namespace

std::vector<Violation> differences(const Warehouse& model, const State& state, const Oracle& oracle) {
  if (state.unreadable) return {{.cause = Cause::Unreadable, .detail = *state.unreadable}};
  std::vector<Violation> violations;
  const auto compare = [&](const View& view, const std::vector<Row>& actual, const std::set<std::string>& absent) {
    if (absent.empty() && sum_of(actual) == sum_of(view.expected)) return;
    violations.push_back({.cause = view.cause, .relation = view.shape.name, .diff = diff_of(view, actual)});
    if (absent.empty()) return;
    violations.back().fix =
        fmt::format("The relation has no column '{}'. Select it under that name in `certify`, and do not ignore it.",
                    *absent.begin());
  };
  const Mapping& mapping = *oracle.config().certify;
  for (const View& view : stored_views(model, mapping)) {
    std::set<std::string> absent;
    const std::vector<Row> actual = rows_of(view.shape, state, oracle, absent);
    compare(view, actual, absent);
  }
  if (!mapping.claims(Capability::Watermark)) return violations;
  const Dataset watermarks{"the watermark query", {{"dataset"}, {"bound"}}, {"dataset"}};
  compare({Cause::WrongWatermark, watermarks, model.watermarks()}, watermarks_of(state, mapping), {});
  return violations;
}

}  // namespace rerunproof::contract

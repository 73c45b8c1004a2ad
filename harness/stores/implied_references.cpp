#include "stores/implied_references.h"

#include <algorithm>
#include <map>

#include "compare/fingerprint.h"
#include "model/text.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

// What one row of a table may be called: category, for sales.dim_categories.
Names nouns_for(std::string table) {
  table.erase(0, table.rfind('.') + 1);
  if (table.starts_with("dim_")) table.erase(0, std::string_view("dim_").size());
  if (table.ends_with("_dim")) table.resize(table.size() - std::string_view("_dim").size());
  Names nouns = {table};
  for (const auto& [plural, singular] : std::map<std::string, std::string>{{"s", ""}, {"es", ""}, {"ies", "y"}}) {
    if (table.ends_with(plural)) nouns.push_back(table.substr(0, table.size() - plural.size()) + singular);
  }
  return nouns;
}

bool is_named_after(const std::string& column, const std::string& table, const std::string& surrogate) {
  const auto ends_in = [&](const std::string& name) { return column == name || column.ends_with("_" + name); };
  const bool is_generic = surrogate == "id" || surrogate == "key" || surrogate == "sk" || surrogate == "pk";
  if (!is_generic) return ends_in(surrogate);
  return std::ranges::any_of(nouns_for(table), [&](const std::string& noun) {
    return ends_in(noun + "_" + surrogate) || ends_in(noun + surrogate);
  });
}

void visit_cells(Reader& reader, const Table& table, const RowVisitor& visit) {
  CellSink cells(Projection(table.columns, {}), visit);
  reader.scan(table, cells);
}

}  // namespace

bool implies_reference(Reader& reader, const Table& child, const std::string& column, const Table& parent,
                       const std::string& surrogate) {
  if (!is_named_after(lower_case(column), lower_case(parent.name), lower_case(surrogate))) return false;
  std::map<Cell, std::set<std::string>> holders;  // Each of the child's values, with the parent's columns that have it.
  visit_cells(reader, child, [&](const Names& columns, const Row& row) {
    const Cell& cell = row[static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin())];
    if (cell.kind != CellKind::Null) holders.try_emplace(cell);
  });
  if (holders.empty()) return false;
  visit_cells(reader, parent, [&](const Names& columns, const Row& row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (const auto value = holders.find(row[i]); value != holders.end()) value->second.insert(columns[i]);
    }
  });
  return std::ranges::all_of(parent.columns, [&](const std::string& name) {
    const bool has_all = std::ranges::all_of(holders, [&](const auto& value) { return value.second.contains(name); });
    return has_all == (name == surrogate);
  });
}

}  // namespace rerunproof

#include "stores/sql_tables.h"

#include <fmt/core.h>

#include <functional>

#include "model/text.h"

namespace rerunproof {
namespace {

// SQLite allows an expression to be 1,000 deep.
constexpr std::size_t kRowsInAStatement = 400;

void in_statements(const SqlTable& table, const std::vector<SqlRow>& rows, const std::string& opening,
                   const char* separator, const std::function<std::string(const SqlRow&)>& spell) {
  std::vector<std::string> parts;
  for (const SqlRow& row : rows) {
    parts.push_back(spell(row));
    if (parts.size() < kRowsInAStatement && &row != &rows.back()) continue;
    table.session->run(opening + join(parts, separator));
    parts.clear();
  }
}

std::vector<std::string> of_each_column(const SqlTable& table, std::string SqlColumn::*part) {
  std::vector<std::string> parts;
  for (const SqlColumn& column : table.columns) parts.push_back(column.*part);
  return parts;
}

}  // namespace

std::vector<std::string> SqlTable::column_names() const { return of_each_column(*this, &SqlColumn::name); }

std::uint64_t SqlTable::count() const {
  return std::stoull(session->run("select cast(count(*) as char(20)) from " + sql_name).at(0).at(0));
}

std::vector<SqlRow> SqlTable::rows() const {
  std::vector<SqlRow> all;
  for (const auto& cells : session->run(
           fmt::format("select {} from {}", join(of_each_column(*this, &SqlColumn::spelling), ", "), sql_name))) {
    SqlRow& row = all.emplace_back();
    for (const std::string& cell : cells)
      row.push_back(cell.empty() ? SqlValue() : SqlValue{static_cast<SqlValue::Kind>(cell.front()), cell.substr(1)});
  }
  return all;
}

void SqlTable::insert(const std::vector<SqlRow>& rows) const {
  const std::string opening =
      fmt::format("insert into {} ({}) {} values ", sql_name, join(of_each_column(*this, &SqlColumn::sql_name), ", "),
                  session->insert_clause());
  in_statements(*this, rows, opening, ", ", [this](const SqlRow& row) {
    std::vector<std::string> values;
    for (const SqlValue& value : row)
      values.push_back(value.kind == SqlValue::Kind::Null ? "null" : session->literal(value));
    return "(" + join(values, ", ") + ")";
  });
}

void SqlTable::erase(const std::vector<std::size_t>& key, const std::vector<SqlRow>& rows) const {
  in_statements(*this, rows, fmt::format("delete from {} where ", sql_name), " or ", [&](const SqlRow& row) {
    std::vector<std::string> tests;
    for (const std::size_t place : key) {
      const bool is_null = row[place].kind == SqlValue::Kind::Null;
      tests.push_back(columns[place].sql_name + (is_null ? " is null" : " = " + session->literal(row[place])));
    }
    return "(" + join(tests, " and ") + ")";
  });
}

void SqlTable::empty() const { session->run("delete from " + sql_name); }

void SqlTable::drop() const { session->run(session->drop_statement(sql_name)); }

void add_sql_column(std::vector<SqlTable>& tables, SqlTable table, SqlColumn column) {
  if (tables.empty() || tables.back().name != table.name) tables.push_back(std::move(table));
  tables.back().columns.push_back(std::move(column));
}

}  // namespace rerunproof

#include "stores/sqlite/structure.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "stores/iceberg/catalog.h"
#include "stores/sql_words.h"

namespace rerunproof::sqlite {
namespace {

using Names = std::vector<std::string>;

// SQLite keeps each definition as CREATE VIEW name or CREATE TRIGGER name, whatever else stood there.
constexpr std::size_t kWordsThroughName = 3;

std::vector<Names> rows_of(const Database& database, const std::string& sql, const Names& arguments = {}) {
  Statement statement(database, sql);
  int number = 0;
  for (const std::string& text : arguments)
    sqlite3_bind_text(statement.get(), ++number, text.c_str(), -1, SQLITE_STATIC);
  std::vector<Names> rows;
  while (statement.step()) {
    Names& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement.get()); ++column)
      row.push_back(statement.text(column));
  }
  return rows;
}

Names primary_key(const Database& database, const std::string& table) {
  Names key;
  for (const Names& row : rows_of(database, "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", {table}))
    key.push_back(row[0]);
  return key;
}

// A definition may spell a name in another case than its owner does.
const Table* table_named(const std::vector<Table>& tables, const std::string& name) {
  const auto found =
      std::ranges::find_if(tables, [&](const Table& table) { return lower_case(table.name) == lower_case(name); });
  return found == tables.end() ? nullptr : &*found;
}

std::string column_named(const Table& table, const std::string& name) {
  const auto found = std::ranges::find_if(
      table.columns, [&](const std::string& column) { return lower_case(column) == lower_case(name); });
  return found == table.columns.end() ? "" : *found;
}

void add_indexes(const Database& database, const Table& table, Structure& structure) {
  if (const Names key = primary_key(database, table.name); !key.empty()) {
    structure.shape.push_back({table.name, fmt::format("primary key ({})", join(key, ", "))});
    structure.keys.unique.emplace(table.name, key);
  }
  for (const Names& index : rows_of(database,
                                    "SELECT i.name, i.\"unique\", i.partial, m.sql FROM pragma_index_list(?) AS i "
                                    "LEFT JOIN sqlite_master AS m ON m.name = i.name AND m.type = 'index' "
                                    "WHERE i.origin <> 'pk'",
                                    {table.name})) {
    const bool is_unique = index[1] == "1";
    const bool is_partial = index[2] == "1";
    bool is_plain = !is_partial;
    Names columns;
    DigestBuilder definition;
    for (const Names& column :
         rows_of(database, "SELECT name, \"desc\", lower(coll) FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno",
                 {index[0]})) {
      is_plain = is_plain && !column[0].empty();
      columns.push_back(column[0].empty() ? "an expression" : column[0]);
      definition.add(column[1]).add(column[2]);
    }
    if (!is_plain) definition.add(digest_of_words(starting_at(sql_words(index[3]), "(")));
    if (is_plain && is_unique) structure.keys.unique.emplace(table.name, columns);
    structure.shape.push_back({table.name,
                               fmt::format("{} ({}){}", is_unique ? "unique key" : "index", join(columns, ", "),
                                           is_partial ? " on some rows" : ""),
                               definition.finish()});
  }
}

void add_foreign_keys(const Database& database, const Table& table, const std::vector<Table>& tables,
                      Structure& structure) {
  std::map<std::string, std::vector<Names>> keys;
  for (const Names& row : rows_of(database,
                                  "SELECT id, \"table\", \"from\", \"to\", on_update || on_delete "
                                  "FROM pragma_foreign_key_list(?) ORDER BY id, seq",
                                  {table.name}))
    keys[row[0]].push_back(row);
  for (const auto& [id, links] : keys) {
    const Table* parent = table_named(tables, links[0][1]);
    const Names implied = parent == nullptr ? Names{} : primary_key(database, parent->name);
    Names columns;
    DigestBuilder definition;
    for (const Names& link : links) {
      const std::string to = link[3].empty() && columns.size() < implied.size() ? implied[columns.size()] : link[3];
      columns.push_back(link[2]);
      definition.add(lower_case(to)).add(link[4]);
      if (parent != nullptr)
        structure.keys.references.emplace(TableColumn{table.name, link[2]},
                                          TableColumn{parent->name, column_named(*parent, to)});
    }
    structure.shape.push_back(
        {table.name,
         fmt::format("foreign key ({}) to {}", join(columns, ", "), parent == nullptr ? links[0][1] : parent->name),
         definition.finish()});
  }
}

void add_constraints(const Database& database, const Table& table, Structure& structure) {
  for (const Names& row : rows_of(database, "SELECT name FROM pragma_table_info(?) WHERE \"notnull\"", {table.name}))
    structure.shape.push_back({table.name, fmt::format("NOT NULL constraint ({})", row[0])});
  const std::vector<SqlWord> words = sql_words(table.definition);
  for (SqlWords rest = starting_at(words, "check"); !rest.empty(); rest = starting_at(rest.subspan(1), "check")) {
    const SqlWords condition = in_parentheses(rest);
    std::set<std::string> columns;
    for (const SqlWord& word : condition) columns.insert(column_named(table, word.text));
    columns.erase("");
    structure.shape.push_back({table.name,
                               fmt::format("check constraint ({})", join({columns.begin(), columns.end()}, ", ")),
                               digest_of_words(condition)});
  }
}

// SQLite goes by these words in a declared type, so INT and BIGINT are one type.
std::string affinity_of(const std::string& declared) {
  const std::string type = lower_case(declared);
  const auto has = [&](const char* word) { return type.find(word) != std::string::npos; };
  if (has("int")) return "integer";
  if (has("char") || has("clob") || has("text")) return "text";
  if (has("blob") || type.empty()) return "blob";
  return has("real") || has("floa") || has("doub") ? "real" : "numeric";
}

void add_columns(const Database& database, const Table& table, Structure& structure) {
  for (const Names& row : rows_of(database, "SELECT name, type, dflt_value FROM pragma_table_xinfo(?)", {table.name})) {
    const std::vector<SqlWord> words = sql_words(row[2]);
    const bool has_default = !words.empty() && !(words.size() == 1 && words[0].is("null"));
    structure.add_column({table.name, row[0]}, affinity_of(row[1]), has_default ? digest_of_words(words).hex() : "");
  }
}

Digest digest_after_name(const std::vector<SqlWord>& words) {
  return digest_of_words(SqlWords(words).subspan(std::min(kWordsThroughName, words.size())));
}

void add_triggers(const Database& database, const std::vector<Table>& tables, Structure& structure) {
  for (const Names& row : rows_of(database, "SELECT tbl_name, sql FROM sqlite_master WHERE type = 'trigger'")) {
    const Table* table = table_named(tables, row[0]);
    const std::vector<SqlWord> words = sql_words(row[1]);
    const auto event = std::ranges::find_if(
        words, [](const SqlWord& word) { return word.is("insert") || word.is("update") || word.is("delete"); });
    if (table != nullptr && event != words.end())
      structure.shape.push_back({table->name, "trigger on " + event->text, digest_after_name(words)});
  }
}

bool is_in_step(const Database& database, const std::string& table, bool is_fts5) {
  try {
    database.execute(fmt::format("INSERT INTO {0}({0}{1}) VALUES ('integrity-check'{2})", quote_name(table),
                                 is_fts5 ? ", rank" : "", is_fts5 ? ", 1" : ""));
    return true;
  } catch (const Error& error) {
    if (error.code != SQLITE_CORRUPT) throw;
    return false;
  }
}

// Each term with the number of rows that have it. Row numbers are left out, as they may be surrogates.
Digest terms_of(const Database& database, const std::string& table, bool is_fts5) {
  database.execute(fmt::format("CREATE VIRTUAL TABLE temp.rerunproof_terms USING {}(main, {}{})",
                               is_fts5 ? "fts5vocab" : "fts4aux", quote_name(table), is_fts5 ? ", col" : ""));
  Digest sum;
  for (Statement terms(database, "SELECT * FROM temp.rerunproof_terms"); terms.step();) {
    DigestBuilder term;
    for (int column = 0; column < sqlite3_column_count(terms.get()); ++column) term.add(terms.bytes(column));
    sum += term.finish();
  }
  return sum;
}

// Selecting from a full-text table with the option `content` reads another table, or nothing, and never its index.
void add_text_index(const Database& database, const Table& table, Structure& structure) {
  const std::vector<SqlWord> words = sql_words(table.definition);
  const SqlWords module = starting_at(words, "using");
  if (module.size() < 2 || (module[1].text != "fts5" && module[1].text != "fts4")) return;
  const bool is_fts5 = module[1].text == "fts5";
  for (const SqlWords option : list_items(in_parentheses(module))) {
    if (option.size() < 3 || !option[0].is("content") || !option[1].is("=")) continue;
    database.execute("SAVEPOINT text_index");
    try {
      if (option[2].text.empty() || option[2].text == "''") {
        structure.shape.push_back({table.name, "full-text index", terms_of(database, table.name, is_fts5)});
      } else if (!is_in_step(database, table.name, is_fts5)) {
        structure.standing_shape.push_back(
            {table.name, "full-text index that is out of step with its rows", terms_of(database, table.name, is_fts5)});
      }
    } catch (const Error& error) {
      if (error.code != SQLITE_ERROR) throw;
      structure.unread_tables[table.name] = "Its full-text index cannot be checked against its rows.";
    }
    if (sqlite3_get_autocommit(database.get()) == 0) database.execute("ROLLBACK");
  }
}

}  // namespace

Structure read_structure(const Database& database, const std::vector<Table>& tables, bool may_change) {
  Structure structure;
  std::set<std::string> virtual_tables;
  for (const Names& row : rows_of(database, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0")) {
    virtual_tables.insert(row[0]);
    if (table_named(tables, row[0]) == nullptr)
      structure.unread_tables[row[0]] =
          "It is a virtual table that this SQLite cannot read, so its rows are not compared.";
  }
  if (table_named(tables, iceberg::kCatalogTable) != nullptr) {
    structure.unread_tables[iceberg::kCatalogTable] =
        "It only points to Iceberg tables, whose rows are not compared. Name this file as an `iceberg` target.";
  }
  for (const Table& table : tables) {
    if (table.kind == Table::Kind::View) {
      structure.shape.push_back({table.name, "view " + table.name, digest_after_name(sql_words(table.definition))});
    } else if (virtual_tables.contains(table.name)) {
      if (may_change) add_text_index(database, table, structure);
    } else if (table.kind == Table::Kind::Data) {
      add_columns(database, table, structure);
      add_indexes(database, table, structure);
      add_foreign_keys(database, table, tables, structure);
      add_constraints(database, table, structure);
    }
  }
  add_triggers(database, tables, structure);
  return structure;
}

}  // namespace rerunproof::sqlite

#include "stores/duckdb/structure.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "stores/sql_words.h"

namespace rerunproof::duckdb {
namespace {

using Names = std::vector<std::string>;

constexpr char kSeparator = '\x1f';

constexpr const char* kObjects = R"(
SELECT schema_name, table_name, constraint_type, array_to_string(constraint_column_names, chr(31)), expression,
       referenced_table, array_to_string(referenced_column_names, chr(31))
FROM duckdb_constraints() WHERE database_name = current_database()
UNION ALL SELECT schema_name, table_name, if(is_unique, 'UNIQUE INDEX', 'INDEX'), '', sql, '', ''
FROM duckdb_indexes() WHERE database_name = current_database() AND sql IS NOT NULL)";
enum Field { kSchema, kTable, kType, kColumns, kDefinition, kParent, kParentColumns };

// A default is given without the name of a sequence or of an enum, which may be generated.
constexpr const char* kColumnTypes = R"sql(
SELECT schema_name, table_name, column_name, data_type,
       regexp_replace(if(data_type LIKE 'ENUM(%', regexp_replace(column_default, '^CAST\((.*) AS .*\)$', '\1'),
                         nullif(column_default, 'NULL')), 'nextval\(''[^'']*''', 'nextval(', 'g')
FROM duckdb_columns() WHERE database_name = current_database()
  AND table_oid IN (SELECT table_oid FROM duckdb_tables()))sql";

constexpr const char* kSequences = R"(
SELECT schema_name, sequence_name, last_value::VARCHAR, sign(increment_by)::VARCHAR, database_name
FROM duckdb_sequences() WHERE database_name = current_database())";

constexpr const char* kCounters = R"(
SELECT schema_name, table_name, column_name, column_default FROM duckdb_columns()
WHERE database_name = current_database() AND column_default LIKE 'nextval(''%'')' AND numeric_precision IS NOT NULL)";

// A definition may spell a name in another case than its owner does.
std::string spelling_in(const Names& names, const std::string& wanted) {
  const auto found =
      std::ranges::find_if(names, [&](const std::string& name) { return lower_case(name) == lower_case(wanted); });
  return found == names.end() ? "" : *found;
}

const Table& table_named(const std::vector<Table>& tables, const std::string& name) {
  static const Table none;
  const auto found = std::ranges::find_if(tables, [&](const Table& table) {
    return table.name.size() == name.size() && lower_case(table.name) == lower_case(name);
  });
  return found == tables.end() ? none : *found;
}

void add_index(const Table& table, bool is_unique, const std::string& sql, Structure& structure) {
  const std::vector<SqlWord> words = sql_words(sql);
  const SqlWords covered = in_parentheses(words);
  Names columns;
  bool is_plain = true;
  for (const SqlWords item : list_items(covered)) {
    const std::string column = item.size() == 1 ? spelling_in(table.columns, item[0].text) : "";
    is_plain = is_plain && !column.empty();
    columns.push_back(column.empty() ? "an expression" : column);
  }
  if (is_plain && is_unique) structure.keys.unique.emplace(table.name, columns);
  structure.shape.push_back({table.name,
                             fmt::format("{} ({})", is_unique ? "unique key" : "index", join(columns, ", ")),
                             is_plain ? Digest{} : digest_of_words(covered)});
}

void add_object(const Names& row, const std::vector<Table>& tables, Structure& structure) {
  const Table& table = table_named(tables, relation_name(row[kSchema], row[kTable]));
  const std::string& type = row[kType];
  if (type.ends_with("INDEX")) return add_index(table, type != "INDEX", row[kDefinition], structure);
  const Names columns = split(row[kColumns], kSeparator);
  const std::string listed = "(" + join(columns, ", ") + ")";
  if (type == "PRIMARY KEY" || type == "UNIQUE") {
    structure.shape.push_back({table.name, (type == "UNIQUE" ? "unique key " : "primary key ") + listed});
    structure.keys.unique.emplace(table.name, columns);
  } else if (type == "FOREIGN KEY") {
    // DuckDB allows no foreign key from one schema to another.
    const Table& parent = table_named(tables, relation_name(row[kSchema], row[kParent]));
    const Names referred = split(row[kParentColumns], kSeparator);
    structure.shape.push_back({table.name, fmt::format("foreign key {} to {}", listed, parent.name),
                               digest_of(lower_case(row[kParentColumns]))});
    for (std::size_t i = 0; i < std::min(columns.size(), referred.size()); ++i) {
      structure.keys.references.emplace(TableColumn{table.name, spelling_in(table.columns, columns[i])},
                                        TableColumn{parent.name, spelling_in(parent.columns, referred[i])});
    }
  } else {
    structure.shape.push_back({table.name, fmt::format("{} constraint {}", type == "CHECK" ? "check" : type, listed),
                               digest_of(row[kDefinition])});
  }
}

// The sequence that a default such as nextval('sales.ids') means: of its name, and in the nearest schema.
const Names* sequence_of(const Names& counter, const std::vector<Names>& sequences) {
  const std::string& call = counter[3];
  const std::vector<SqlWord> path = sql_words(call.substr(call.find('\'') + 1, call.rfind('\'') - call.find('\'') - 1));
  if (path.empty()) return nullptr;
  const std::string given = path.size() >= 3 ? path[path.size() - 3].text : lower_case(counter[0]);
  for (const std::string& schema : {given, std::string("main")}) {
    for (const Names& sequence : sequences) {
      if (lower_case(sequence[0]) == schema && lower_case(sequence[1]) == path.back().text) return &sequence;
    }
  }
  return nullptr;
}

// Values were drawn if the sequence has been used, and has passed them all.
void add_counters(Session& session, Keys& keys) {
  const std::vector<Names> sequences = session.run(kSequences);
  if (sequences.empty()) return;
  for (const Names& counter : session.run(kCounters)) {
    const Names* sequence = sequence_of(counter, sequences);
    if (sequence == nullptr) continue;
    const std::string& last = (*sequence)[2];
    const bool rises = (*sequence)[3] == "1";
    const std::string is_drawn =
        session
            .run(fmt::format("SELECT bool_and({} {})::VARCHAR FROM {}.{}.{}", quote_name(counter[2]),
                             last.empty() ? "IS NULL" : (rises ? "<= " : ">= ") + last, quote_name((*sequence)[4]),
                             quote_name(counter[0]), quote_name(counter[1])))
            .at(0)
            .at(0);
    if (!is_drawn.empty()) keys.is_drawn[{relation_name(counter[0], counter[1]), counter[2]}] = is_drawn == "true";
  }
}

}  // namespace

std::string relation_name(const std::string& schema, const std::string& name) {
  return schema == "main" ? name : schema + "." + name;
}

Structure read_structure(Session& session, const std::vector<Table>& tables) {
  Structure structure;
  if (tables.empty()) return structure;
  for (const Names& row : session.run(kObjects)) add_object(row, tables, structure);
  for (const Names& row : session.run(kColumnTypes))
    structure.add_column({relation_name(row[0], row[1]), row[2]}, row[3], row[4]);
  for (const Table& table : tables) {
    if (table.kind != Table::Kind::View) continue;
    // DuckDB prints the definition anew, but for the name, which it keeps as it was qualified.
    const std::size_t query = std::min(table.definition.find(" AS "), table.definition.find(" ("));
    structure.shape.push_back(
        {table.name, "view " + table.name, digest_of(table.definition.substr(query == std::string::npos ? 0 : query))});
  }
  add_counters(session, structure.keys);
  return structure;
}

}  // namespace rerunproof::duckdb

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "stores/database_store.h"
#include "stores/duckdb/editing.h"
#include "stores/duckdb/session.h"
#include "stores/duckdb/structure.h"

namespace rerunproof {
namespace duckdb {
namespace {
namespace fs = std::filesystem;

constexpr const char* kOwn = "database_name = current_database()";

template <typename Action>
auto guarded(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw_as_unreadable(error);
  }
}

class DuckDbReader : public Reader {
 public:
  explicit DuckDbReader(DatabaseStore::Located located)
      : located_(std::move(located)),
        session_(fs::exists(located_.file) ? located_.file : ":memory:",
                 located_.may_change || !fs::exists(located_.file)) {}

  std::vector<Table> tables() override {
    std::vector<Table> all;
    for (const auto& [name, entry] : catalog()) all.push_back(entry.table);
    return all;
  }

  void scan(const Table& table, RowSink& sink) override {
    const Entry& entry = catalog().at(table.name);
    guarded([&] { session_.scan(entry.source, entry.columns, sink); });
  }

  Structure structure() override {
    return guarded([this] { return read_structure(session_, tables()); });
  }

  Digest other_state() override {
    if (!fs::exists(located_.file)) return {};
    const std::string sql = fmt::format(
        "SELECT sql FROM duckdb_tables() WHERE {0} UNION ALL SELECT sql FROM duckdb_indexes() WHERE {0} "
        "UNION ALL SELECT schema_name FROM duckdb_schemas() WHERE {0} "
        "UNION ALL SELECT concat(sql, last_value) FROM duckdb_sequences() WHERE {0} "
        "UNION ALL SELECT type_name FROM duckdb_types() WHERE {0} AND NOT internal ORDER BY 1",
        kOwn);
    DigestBuilder builder;
    for (const auto& row : guarded([&] { return session_.run(sql); })) builder.add(row[0]);
    return builder.finish();
  }

  void query(const Query& query, const ResultReceiver& receive) override {
    catalog();  // A file that cannot be opened is not the query's fault.
    // query() takes exactly one SELECT.
    const std::string source = fmt::format("query({})", quote_text(query.sql));
    const Deadline deadline = std::chrono::steady_clock::now() + query.timeout;
    try {
      session_.run("BEGIN");
      make_stand_ins(query.stand_ins);
      const std::vector<ResultColumn> columns = session_.describe(source, deadline);
      session_.scan(source, columns, receive(names_of(columns)), deadline);
      session_.run("ROLLBACK");
    } catch (const OutOfTime&) {
      throw QueryFailed("it ran for more than " + format_duration(query.timeout));
    } catch (const Error& error) {
      attempt("ROLLBACK");
      const std::string_view message = error.what();
      if (message.find("single SELECT") != std::string_view::npos)
        throw QueryFailed("it must be one statement that only reads");
      throw QueryFailed(error.what(), message.starts_with("Catalog Error: Table with name"));
    }
  }

 private:
  struct Entry {
    Table table;
    std::string source;
    std::vector<ResultColumn> columns;
  };
  using Catalog = std::map<std::string, Entry>;

  const Catalog& catalog() {
    if (!catalog_) catalog_ = fs::exists(located_.file) ? guarded([this] { return read_catalog(); }) : Catalog{};
    return *catalog_;
  }

  // A table's definition is one that can stand in for it: the types, with no constraint or default.
  Catalog read_catalog() {
    Catalog entries;
    for (const auto& row : session_.run(fmt::format(
             "SELECT schema_name, table_name, column_name, data_type, database_name FROM duckdb_columns() WHERE {0} "
             "AND "
             "table_oid IN (SELECT table_oid FROM duckdb_tables() WHERE {0}) ORDER BY table_oid, column_index",
             kOwn))) {
      Entry& entry = entries[relation_name(row[0], row[1])];
      const std::string in_schema = quote_name(row[0]) + "." + quote_name(row[1]);
      entry.source = quote_name(row[4]) + "." + in_schema;
      entry.columns.push_back({row[2], row[3]});
      entry.table.name = relation_name(row[0], row[1]);
      entry.table.columns.push_back(row[2]);
      entry.table.definition += entry.columns.size() == 1 ? "CREATE OR REPLACE TABLE " + in_schema + "(" : ", ";
      entry.table.definition += quote_name(row[2]) + " " + row[3];
    }
    for (auto& [name, entry] : entries) entry.table.definition += ")";
    read_keys(entries);
    for (const auto& row : session_.run(
             fmt::format("SELECT schema_name, view_name, sql FROM duckdb_views() WHERE {} AND NOT internal", kOwn))) {
      const std::string name = relation_name(row[0], row[1]);
      entries[name].table = {.name = name, .definition = row[2], .kind = Table::Kind::View};
    }
    return entries;
  }

  void read_keys(Catalog& entries) {
    for (const auto& row : session_.run(fmt::format(
             "SELECT schema_name, table_name, unnest(first(constraint_column_names ORDER BY constraint_type, "
             "constraint_index)) FROM duckdb_constraints() WHERE {} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE') "
             "GROUP BY schema_name, table_name",
             kOwn)))
      entries.at(relation_name(row[0], row[1])).table.key.push_back(row[2]);
  }

  bool needs_stand_in(const Table& table) {
    const auto found = catalog().find(table.name);
    if (found == catalog().end()) return true;
    const Entry& entry = found->second;
    const auto is_absent = [&](const std::string& name) { return std::ranges::count(entry.table.columns, name) == 0; };
    return entry.table.kind == Table::Kind::Data && std::ranges::any_of(table.columns, is_absent) &&
           session_.run(fmt::format("SELECT '' FROM {} LIMIT 1", entry.source)).empty();
  }

  // A view can be made only after those that it reads, so the rest are tried again for as long as one succeeds.
  void make_stand_ins(std::vector<Table> wanted) {
    std::erase_if(wanted, [this](const Table& table) { return !needs_stand_in(table); });
    for (const Table& table : wanted) {
      if (const std::size_t dot = table.name.find('.'); dot != std::string::npos)
        attempt("CREATE SCHEMA IF NOT EXISTS " + quote_name(table.name.substr(0, dot)));
    }
    while (std::erase_if(wanted, [this](const Table& table) { return attempt(table.definition); }) > 0) {
    }
  }

  bool attempt(const std::string& sql) {
    try {
      session_.run(sql);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  DatabaseStore::Located located_;
  Session session_;
  std::optional<Catalog> catalog_;
};

class DuckDbStore : public DatabaseStore, private TableEditor {
 public:
  explicit DuckDbStore(const std::string& location)
      : DatabaseStore(location, {{".wal", FileRole::Journal},
                                 {".wal.checkpoint", FileRole::Journal},
                                 {".wal.recovery", FileRole::Journal}}) {}

  std::unique_ptr<Reader> open(const fs::path& root, Access access) override {
    return std::make_unique<DuckDbReader>(locate(root, access));
  }
  TableEditor* editor() override { return this; }

 private:
  std::vector<SqlTable> tables_to_edit(const fs::path& root) override { return duckdb::tables_to_edit(root / label()); }
};

}  // namespace
}  // namespace duckdb

std::unique_ptr<Store> make_duckdb_store(const TargetSpec& spec, const StoreContext& /*context*/) {
  return std::make_unique<duckdb::DuckDbStore>(spec.location);
}

}  // namespace rerunproof

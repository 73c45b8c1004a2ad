#include "stores/sqlite/query.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "model/text.h"
#include "stores/sqlite/rows.h"
#include "support/cancellation.h"

namespace rerunproof::sqlite {
namespace {

using Clock = std::chrono::steady_clock;
constexpr int kStepsBetweenPolls = 10'000;
constexpr std::string_view kNoSuchTable = "no such table: ";

// While it lives, statements can reach no other file and run only until the deadline.
class Restraint {
 public:
  Restraint(const Database& database, Duration timeout) : database_(database.get()), deadline_(Clock::now() + timeout) {
    sqlite3_set_authorizer(database_, authorize, nullptr);
    sqlite3_progress_handler(database_, kStepsBetweenPolls, should_stop, this);
  }
  Restraint(const Restraint&) = delete;
  Restraint& operator=(const Restraint&) = delete;
  ~Restraint() {
    sqlite3_set_authorizer(database_, nullptr, nullptr);
    sqlite3_progress_handler(database_, 0, nullptr, nullptr);
  }

 private:
  // Some pragmas act as they are prepared, so only those that read may be given a value.
  static int authorize(void*, int action, const char* name, const char* value, const char*, const char*) {
    if (action == SQLITE_ATTACH) return SQLITE_DENY;
    if (action != SQLITE_PRAGMA || value == nullptr) return SQLITE_OK;
    const std::string pragma = lower_case(name);
    return pragma.ends_with("info") || pragma.ends_with("_list") || pragma.ends_with("_check") ? SQLITE_OK
                                                                                               : SQLITE_DENY;
  }
  static int should_stop(void* self) {
    return cancelling_signal() != 0 || Clock::now() > static_cast<Restraint*>(self)->deadline_ ? 1 : 0;
  }

  sqlite3* database_;
  Clock::time_point deadline_;
};

void run_as_it_is(const Database& database, const Query& query, const ResultReceiver& receive) {
  const Restraint restraint(database, query.timeout);
  try {
    Statement statement(database, query.sql);
    const int width = sqlite3_column_count(statement.get());
    if (width == 0 || sqlite3_stmt_readonly(statement.get()) == 0 ||
        Statement(database, statement.rest()).get() != nullptr)
      throw QueryFailed("it must be one statement that only reads");
    std::vector<std::string> columns;
    for (int i = 0; i < width; ++i) columns.emplace_back(sqlite3_column_name(statement.get(), i));
    send_rows(statement, receive(columns));
  } catch (const Error& error) {
    throw_if_cancelled();
    if (error.code == SQLITE_INTERRUPT) throw QueryFailed("it ran for more than " + format_duration(query.timeout));
    if (error.code == SQLITE_AUTH) throw QueryFailed("it must be one statement that only reads");
    if (error.code != SQLITE_ERROR && error.code != SQLITE_TOOBIG && error.code != SQLITE_MISMATCH) throw;
    throw QueryFailed(error.what(), std::string_view(error.what()).starts_with(kNoSuchTable));
  }
}

// SQLite takes names that differ only in case for one name, and needs at least one column.
void create_plain(const Database& database, const Table& table) {
  std::vector<std::string> columns;
  std::map<std::string, int> seen;
  for (const std::string& column : table.columns) {
    const int count = ++seen[lower_case(column)];
    columns.push_back(count == 1 ? column : fmt::format("{}:{}", column, count));
  }
  if (columns.empty()) columns.emplace_back();
  database.execute(fmt::format("CREATE TABLE {}({})", quote_name(table.name), name_list(columns)));
}

// Whether the table is missing, or is empty and lacks some column.
bool needs_stand_in(const Database& database, const Table& table) {
  Statement kind(database, "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type <> 'trigger'");
  sqlite3_bind_text(kind.get(), 1, table.name.c_str(), -1, SQLITE_STATIC);
  if (!kind.step()) return true;
  if (kind.bytes(0) != "table" || table.kind != Table::Kind::Data) return false;
  Statement rows(database, "SELECT * FROM " + quote_name(table.name));
  std::set<std::string> present;
  for (int i = 0; i < sqlite3_column_count(rows.get()); ++i)
    present.insert(lower_case(sqlite3_column_name(rows.get(), i)));
  const auto is_absent = [&](const std::string& column) { return !present.contains(lower_case(column)); };
  return std::ranges::any_of(table.columns, is_absent) && !rows.step();
}

void make_stand_in(const Database& database, const Table& table) {
  database.execute("DROP TABLE IF EXISTS " + quote_name(table.name));
  if (table.kind == Table::Kind::View || table.definition.starts_with("CREATE VIRTUAL")) {
    Statement(database, table.definition).step();
  } else {
    create_plain(database, table);
  }
}

class Rollback {
 public:
  explicit Rollback(const Database& database) : database_(database.get()) { database.execute("BEGIN"); }
  Rollback(const Rollback&) = delete;
  Rollback& operator=(const Rollback&) = delete;
  ~Rollback() { sqlite3_exec(database_, "ROLLBACK", nullptr, nullptr, nullptr); }

 private:
  sqlite3* database_;
};

class Inserter : public RowSink {
 public:
  Inserter(const Database& database, const Table& table)
      : insert_(database,
                fmt::format("INSERT INTO {} VALUES ({})", quote_name(table.name),
                            join(std::vector<std::string>(std::max<std::size_t>(table.columns.size(), 1), "?"), ","))) {
  }

  void add(std::span<const Value> row) override {
    int index = 0;
    for (const Value& value : row) bind(++index, value);
    insert_.step();
  }

 private:
  void bind(int index, const Value& value) {
    sqlite3_stmt* const to = insert_.get();
    const char* const bytes = value.bytes.empty() ? "" : value.bytes.data();
    if (value.type == Value::Type::Integer) {
      sqlite3_bind_int64(to, index, value.integer);
    } else if (const std::optional<double> number = number_in(value)) {
      sqlite3_bind_double(to, index, *number);
    } else if (value.type == Value::Type::Text) {
      sqlite3_bind_text64(to, index, bytes, value.bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
    } else if (value.type == Value::Type::Blob) {
      sqlite3_bind_blob64(to, index, bytes, value.bytes.size(), SQLITE_STATIC);
    } else {
      sqlite3_bind_null(to, index);
    }
  }

  Statement insert_;
};

std::string last_part_of(const std::string& name) { return name.substr(name.rfind('.') + 1); }

// Lets a query call the table "sales.orders" sales.orders. SQLite then finds it as orders too.
void add_other_names(const Database& database, const std::set<std::string>& names) {
  std::set<std::string> schemas = {"main", "temp"};
  for (const std::string& name : names) {
    const std::string table = last_part_of(name);
    if (table == name || table.empty()) continue;
    const std::string schema = lower_case(name.substr(0, name.rfind('.')));
    if (schema == "main" || schema == "temp") continue;
    if (!schemas.contains(schema) &&
        std::ssize(schemas) - 2 == sqlite3_limit(database.get(), SQLITE_LIMIT_ATTACHED, -1))
      continue;
    if (schemas.insert(schema).second) database.execute("ATTACH '' AS " + quote_name(schema));
    database.execute(fmt::format("CREATE TABLE IF NOT EXISTS {}.{} AS SELECT * FROM main.{}", quote_name(schema),
                                 quote_name(table), quote_name(name)));
  }
}

}  // namespace

void run_query(const Database& database, const Query& query, const ResultReceiver& receive) {
  std::optional<Rollback> rollback;
  for (const Table& table : query.stand_ins) {
    if (table.kind == Table::Kind::Internal || !needs_stand_in(database, table)) continue;
    if (!rollback) rollback.emplace(database);
    make_stand_in(database, table);
  }
  run_as_it_is(database, query, receive);
}

void query_copies(Reader& reader, const Query& query, const ResultReceiver& receive) {
  const Database database("");
  database.execute("PRAGMA journal_mode = MEMORY; BEGIN");
  const std::string sql = lower_case(query.sql);
  const auto may_be_named = [&](const Table& table) {
    return table.kind == Table::Kind::Data && (sql.find(lower_case(last_part_of(table.name))) != std::string::npos ||
                                               table.name.find('"') != std::string::npos);
  };
  std::set<std::string> names;
  for (const Table& table : reader.tables()) {
    if (table.columns.empty() || !may_be_named(table)) continue;
    names.insert(table.name);
    create_plain(database, table);
    Inserter rows(database, table);
    reader.scan(table, rows);
  }
  database.execute("COMMIT");
  for (const Table& table : query.stand_ins) {
    if (!may_be_named(table) || !needs_stand_in(database, table)) continue;
    names.insert(table.name);
    make_stand_in(database, {table.name, table.columns});
  }
  add_other_names(database, names);
  run_as_it_is(database, query, receive);
}

}  // namespace rerunproof::sqlite

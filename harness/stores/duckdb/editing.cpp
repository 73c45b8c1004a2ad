#include "stores/duckdb/editing.h"

#include <fmt/core.h>

#include "stores/duckdb/session.h"
#include "stores/duckdb/structure.h"
#include "stores/store.h"

namespace rerunproof::duckdb {
namespace {

// Only the statement that made a table says which of its columns are computed.
constexpr const char* kColumnsToEdit = R"(
SELECT c.schema_name, c.table_name, c.column_name, c.database_name,
       CASE WHEN c.data_type = 'BOOLEAN' OR (c.numeric_precision IS NOT NULL AND c.data_type NOT LIKE '%]') THEN 'n' ELSE 't' END
FROM duckdb_columns() c JOIN duckdb_tables() t USING (table_oid)
WHERE c.database_name = current_database()
  AND NOT coalesce(contains(t.sql, 'GENERATED ALWAYS AS(' || regexp_extract(c.column_default, '^CAST\((.*) AS [^)]', 1) || ')'), false)
ORDER BY c.table_oid, c.column_index)";

class EditingSession : public SqlSession {
 public:
  explicit EditingSession(const std::filesystem::path& file) : session_(file, true) {}
  EditingSession(const EditingSession&) = delete;
  EditingSession& operator=(const EditingSession&) = delete;

  // A client that closes its database leaves no log to replay.
  ~EditingSession() override {
    try {
      session_.run("CHECKPOINT");
    } catch (const std::exception&) {
      // The log then holds the rows.
    }
  }

  std::vector<std::vector<std::string>> run(const std::string& sql) override { return session_.run(sql); }
  std::string literal(const SqlValue& value) override { return quote_text(value.text); }

 private:
  Session session_;
};

}  // namespace

std::vector<SqlTable> tables_to_edit(const std::filesystem::path& file) {
  const auto session = std::make_shared<EditingSession>(file);
  std::vector<SqlTable> tables;
  for (const auto& row : session->run(kColumnsToEdit)) {
    const std::string table = quote_name(row[3]) + "." + quote_name(row[0]) + "." + quote_name(row[1]);
    const std::string column = quote_name(row[2]);
    add_sql_column(tables, {relation_name(row[0], row[1]), table, {}, session},
                   {row[2], column, fmt::format("'{}' || {}::VARCHAR", row[4], column)});
  }
  return tables;
}

}  // namespace rerunproof::duckdb

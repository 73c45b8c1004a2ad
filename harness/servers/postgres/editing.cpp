#include "servers/postgres/editing.h"

#include <fmt/core.h>

#include "servers/postgres/catalog.h"
#include "servers/postgres/cells.h"

namespace rerunproof::postgres {
namespace {

constexpr const char* kColumnsToEdit = R"(
select a.attname, case when t.typcategory = 'B' or t.typname in ('int2', 'int4', 'int8', 'float4', 'float8', 'numeric')
                       then 'n' else 't' end
from pg_attribute a join pg_type t on t.oid = a.atttypid join pg_class c on c.oid = a.attrelid
where c.oid = {} and c.relkind in ('r', 'p') and a.attnum > 0 and not a.attisdropped and a.attgenerated = ''
order by a.attnum)";

class EditingSession : public SqlSession {
 public:
  explicit EditingSession(const Settings& settings) : connection_(settings) {
    connection_.run(std::string(kOutputSettings) + "set session_replication_role = replica");
  }

  Connection& connection() { return connection_; }
  TextRows run(const std::string& sql) override { return connection_.run(sql); }
  std::string literal(const SqlValue& value) override { return connection_.literal(value.text); }
  std::string drop_statement(const std::string& sql_name) const override {
    return fmt::format("drop table if exists {} cascade", sql_name);
  }
  std::string insert_clause() const override { return "overriding system value"; }

 private:
  Connection connection_;
};

}  // namespace

std::vector<SqlTable> tables_to_edit(const Settings& settings, const std::string& prefix) {
  const auto session = std::make_shared<EditingSession>(settings);
  std::vector<SqlTable> tables;
  for (const auto& [name, stored] : read_catalog(session->connection())) {
    // Its rows lie on another server, which may be a real one.
    if (stored.is_foreign) continue;
    for (const auto& row : session->run(fmt::format(kColumnsToEdit, stored.id))) {
      const std::string column = quote_name(row[0]);
      add_sql_column(tables, {prefix + name, stored.sql_name, {}, session},
                     {row[0], column, fmt::format("'{}' || {}::text", row[1], column)});
    }
  }
  return tables;
}

}  // namespace rerunproof::postgres

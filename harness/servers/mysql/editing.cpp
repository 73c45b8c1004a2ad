#include "servers/mysql/editing.h"

#include <fmt/core.h>

#include "servers/relay/sql_text.h"

namespace rerunproof::mysql {
namespace {

class EditingSession : public SqlSession {
 public:
  explicit EditingSession(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {
    connection_->run(
        "set foreign_key_checks = 0, autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'");
  }

  TextRows run(const std::string& sql) override { return connection_->run(sql); }
  std::string literal(const SqlValue& value) override {
    const std::string quoted = mysql::literal(value.text);
    return value.kind == SqlValue::Kind::Hex ? "unhex(" + quoted + ")" : quoted;
  }

 private:
  std::shared_ptr<Connection> connection_;
};

std::string spelling_of(const Column& column) {
  const std::string& type = column.type;
  if (type == "bit" || type.ends_with("blob") || type.ends_with("binary") || type.starts_with("geom") ||
      type.ends_with("point") || type.ends_with("linestring") || type.ends_with("polygon"))
    return fmt::format("concat('x', hex({}))", backquoted(column.name));
  const bool is_a_number = type.ends_with("int") || is_one_of(type, {"decimal", "float", "double"});
  return fmt::format("concat('{}', {})", is_a_number ? 'n' : 't', column.exact_value());
}

}  // namespace

std::vector<SqlTable> tables_to_edit(std::shared_ptr<Connection> connection, const Catalog& catalog,
                                     const Naming& naming) {
  const auto session = std::make_shared<EditingSession>(std::move(connection));
  std::vector<SqlTable> tables;
  for (const auto& [name, stored] : catalog) {
    for (const Column& column : stored.columns) {
      if (stored.type != "BASE TABLE" || column.is_generated) continue;
      add_sql_column(tables, {naming.relation(name), stored.sql_name(), {}, session},
                     {column.name, backquoted(column.name), spelling_of(column)});
    }
  }
  return tables;
}

}  // namespace rerunproof::mysql

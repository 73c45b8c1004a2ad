#include "stores/sqlite/editing.h"

#include <fmt/core.h>

#include "model/text.h"
#include "stores/store.h"

namespace rerunproof::sqlite {
namespace {

constexpr const char* kColumnsToEdit = R"(
select t.name, c.name from pragma_table_list t, pragma_table_xinfo(t.name) c
where t.schema = 'main' and t.type = 'table' and t.name not like 'sqlite\_%' escape '\' and c.hidden = 0
order by t.name, c.cid)";

constexpr const char* kSpelling =
    "case typeof({0}) when 'null' then null when 'text' then 't' || {0} when 'blob' then 'x' || hex({0}) "
    "else 'n' || replace(quote({0}), 'Inf', '9e999') end";

class EditingSession : public SqlSession {
 public:
  explicit EditingSession(Database database) : database_(std::move(database)) {
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    database_.execute("PRAGMA foreign_keys = OFF");
  }

  std::vector<std::vector<std::string>> run(const std::string& sql) override {
    std::vector<std::vector<std::string>> rows;
    for (Statement statement(database_, sql); statement.step();) {
      rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement.get()); ++column)
        rows.back().push_back(statement.text(column));
    }
    return rows;
  }

  std::string literal(const SqlValue& value) override {
    const bool is_a_number = value.kind == SqlValue::Kind::Number && !value.text.empty() &&
                             value.text.find_first_not_of("0123456789+-.eE") == std::string::npos &&
                             value.text.find("--") == std::string::npos;
    if (is_a_number) return value.text;
    const std::string quoted = "'" + replace_all(value.text, "'", "''") + "'";
    if (value.kind == SqlValue::Kind::Hex) return "x" + quoted;
    return replace_all(quoted, std::string_view("\0", 1), "' || char(0) || '");
  }

 private:
  Database database_;
};

}  // namespace

std::vector<SqlTable> tables_to_edit(Database database) {
  const auto session = std::make_shared<EditingSession>(std::move(database));
  std::vector<SqlTable> tables;
  for (const auto& row : session->run(kColumnsToEdit)) {
    const std::string column = quote_name(row[1]);
    add_sql_column(tables, {row[0], quote_name(row[0]), {}, session}, {row[1], column, fmt::format(kSpelling, column)});
  }
  return tables;
}

}  // namespace rerunproof::sqlite

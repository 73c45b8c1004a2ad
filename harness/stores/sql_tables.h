#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

// The tables of a throwaway SQL database, for taking rows out and putting them back. A value travels in the database's
// own spelling, so that it comes back as it was.
namespace rerunproof {

struct SqlValue {
  // Each is also the letter that SqlColumn::spelling puts first.
  enum class Kind : char { Null, Number = 'n', Text = 't', Hex = 'x' };
  Kind kind = Kind::Null;
  std::string text;

  bool operator==(const SqlValue&) const = default;
};
using SqlRow = std::vector<SqlValue>;

// A connection that may write. It throws Doubt.
class SqlSession {
 public:
  virtual ~SqlSession() = default;

  // One statement. NULL comes back empty.
  virtual std::vector<std::vector<std::string>> run(const std::string& sql) = 0;
  // For any value but NULL.
  virtual std::string literal(const SqlValue& value) = 0;
  virtual std::string drop_statement(const std::string& sql_name) const { return "drop table " + sql_name; }
  // What stands between the columns of an INSERT and its values.
  virtual std::string insert_clause() const { return ""; }
};

struct SqlColumn {
  std::string name;
  std::string sql_name;
  std::string spelling;  // An expression for the value as text, after the letter of its kind. NULL stays NULL.
};

struct SqlTable {
  std::string name;  // As its relation's.
  std::string sql_name;
  std::vector<SqlColumn> columns;  // Without those that the database computes.
  std::shared_ptr<SqlSession> session;

  std::vector<std::string> column_names() const;
  std::uint64_t count() const;
  std::vector<SqlRow> rows() const;

  void insert(const std::vector<SqlRow>& rows) const;
  // Deletes the rows that agree with one of these in the columns at these places.
  void erase(const std::vector<std::size_t>& key, const std::vector<SqlRow>& rows) const;
  void empty() const;
  void drop() const;
};

class TableEditor {
 public:
  virtual ~TableEditor() = default;

  // `root` is as for Store::open, and is a throwaway folder. What was written is complete once the tables have gone.
  virtual std::vector<SqlTable> tables_to_edit(const std::filesystem::path& root) = 0;
};

// Appends a column to the last of `tables`, or to `table` if that is another one.
void add_sql_column(std::vector<SqlTable>& tables, SqlTable table, SqlColumn column);

}  // namespace rerunproof

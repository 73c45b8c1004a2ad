#include "servers/mysql/reader.h"

#include <fmt/core.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>

#include "model/text.h"
#include "servers/mysql/cells.h"
#include "servers/mysql/statement.h"
#include "servers/mysql/structure.h"

namespace rerunproof::mysql {
namespace {

constexpr const char* kOnlyReads = "it must be one statement that only reads";

class MysqlReader : public Reader {
 public:
  MysqlReader(std::shared_ptr<Connection> connection, Scope scope, Catalog catalog, Naming naming, Digest settings)
      : connection_(std::move(connection)),
        scope_(std::move(scope)),
        catalog_(std::move(catalog)),
        naming_(std::move(naming)),
        settings_(settings),
        structure_(read_structure(*connection_, scope_, catalog_, naming_)) {
    for (const auto& [name, stored] : catalog_) relations_[naming_.relation(name)] = &stored;
  }

  std::vector<Table> tables() override {
    std::vector<Table> all;
    for (const auto& [name, stored] : relations_) {
      Table& table = all.emplace_back(Table{.name = name});
      table.kind = stored->type == "VIEW"       ? Table::Kind::View
                   : stored->type == "SEQUENCE" ? Table::Kind::Internal
                                                : Table::Kind::Data;
      std::vector<std::string> declared;
      for (const Column& column : stored->columns) {
        table.columns.push_back(column.name);
        declared.push_back(backquoted(column.name) + " " + column.declaration);
      }
      table.definition = fmt::format("({})", join(declared, ", "));
      const auto [key, end] = structure_.keys.unique.equal_range(name);
      if (key != end) table.key = key->second;
    }
    return all;
  }

  void scan(const Table& table, RowSink& sink) override {
    const Stored& stored = *relations_.at(table.name);
    std::vector<std::string> values;
    for (const Column& column : stored.columns) values.push_back(column.exact_value());
    try {
      send_rows(stored.select(values), stored.columns, [&](const auto&) -> RowSink& { return sink; });
    } catch (const SqlError& error) {
      throw Doubt(fmt::format("cannot read the table {}: {}", table.name, error.what()));
    }
  }

  Structure structure() override { return structure_; }

  Digest other_state() override {
    DigestBuilder all;
    for (const ShapePart& part : std::set(structure_.shape.begin(), structure_.shape.end()))
      all.add(part.relation).add(part.description).add(part.definition);
    return all.add(digest_of_other_objects(*connection_, scope_, catalog_)).add(settings_).finish();
  }

  void query(const Query& query, const ResultReceiver& receive) override {
    const Statement statement = parse_statement(query.sql, true);
    if (statement.uses_server_files || (statement.kind != Statement::Kind::Read && statement.label != "SELECT"))
      throw QueryFailed(kOnlyReads);
    bool started = false;
    const ResultReceiver start = [&](const std::vector<std::string>& columns) -> RowSink& {
      started = true;
      return receive(columns);
    };
    std::optional<SqlError> error = attempt(query, {}, start);
    const auto lacks_table = [&] { return error->code == ER_NO_SUCH_TABLE; };
    if (error && !started && !query.stand_ins.empty() && (lacks_table() || error->code == ER_BAD_FIELD_ERROR))
      error = attempt(query, query.stand_ins, start);
    if (!error) return;
    throw QueryFailed(error->code == ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION ? kOnlyReads : error->what(),
                      lacks_table());
  }

 private:
  bool is_throwaway() const { return scope_.database.empty(); }

  void send_rows(const std::string& sql, const std::vector<Column>& declared, const ResultReceiver& receive) {
    RowSink* sink = nullptr;
    std::optional<RowBuffer> row;
    std::vector<CellType> types;
    const auto start = [&](const MYSQL_FIELD* fields, std::size_t count) {
      std::vector<std::string> columns;
      for (std::size_t i = 0; i < count; ++i) {
        columns.emplace_back(fields[i].name);
        types.push_back(i < declared.size() && declared[i].type == "float" ? CellType::Float : cell_type(fields[i]));
      }
      row.emplace(count);
      sink = &receive(columns);
    };
    connection_->stream(sql, start, [&](RowView cells) {
      row->clear();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i].data() != nullptr) set_cell(*row, i, types[i], cells[i]);
      }
      sink->add(row->values());
    });
  }

  // Whatever it makes or sets is undone.
  std::optional<SqlError> attempt(const Query& query, const std::vector<Table>& stand_ins,
                                  const ResultReceiver& receive) {
    std::vector<std::string> undo = {"/*M! set max_statement_time = 0 */"};
    const std::shared_ptr<void> undoer(nullptr, [&](void*) {
      std::for_each(undo.rbegin(), undo.rend(), [this](const std::string& sql) { succeeds(sql); });
    });
    if (!succeeds("use " + backquoted(naming_.main_database)) || naming_.main_database == "information_schema")
      succeeds("use mysql");
    make_stand_ins(stand_ins, undo);
    if (is_throwaway()) {
      connection_->run("start transaction read only");
      undo.emplace_back("rollback");
    }
    connection_->run(
        fmt::format("/*M! set max_statement_time = {} */", std::chrono::duration<double>(query.timeout).count()));
    try {
      send_rows(query.sql, {}, receive);
      return std::nullopt;
    } catch (const SqlError& error) {
      return error;
    }
  }

  // A temporary table hides one of its name, from this connection alone.
  void make_stand_ins(const std::vector<Table>& wanted, std::vector<std::string>& undo) {
    if (wanted.empty()) return;
    if (!is_throwaway()) connection_->run("rollback");
    for (const Table& table : wanted) {
      const auto present = relations_.find(table.name);
      if (present != relations_.end() && !is_outgrown(*present->second, table)) continue;
      std::string name = backquoted(table.name);
      if (const std::size_t dot = table.name.find('.'); dot != std::string::npos) {
        const std::string database = backquoted(table.name.substr(0, dot));
        if (is_throwaway() && succeeds("create database " + database)) undo.push_back("drop database " + database);
        name = database + "." + backquoted(table.name.substr(dot + 1));
      }
      if (succeeds(fmt::format("create temporary table {} {}", name, table.definition)))
        undo.push_back("drop temporary table " + name);
    }
    if (!is_throwaway()) connection_->run("start transaction read only");
  }

  bool is_outgrown(const Stored& stored, const Table& wanted) {
    const auto has = [&](const std::string& name) {
      return std::ranges::count(stored.columns, name, &Column::name) > 0;
    };
    return stored.type != "VIEW" && !std::ranges::all_of(wanted.columns, has) &&
           connection_->run(stored.select({"1"}) + " limit 1").empty();
  }

  bool succeeds(const std::string& sql) {
    try {
      connection_->run(sql);
      return true;
    } catch (const SqlError&) {
      return false;
    }
  }

  std::shared_ptr<Connection> connection_;
  Scope scope_;
  Catalog catalog_;
  Naming naming_;
  Digest settings_;
  Structure structure_;
  std::map<std::string, const Stored*> relations_;
};

}  // namespace

// A dot in a name must not let one table pass for another.
std::string Naming::relation(const TableName& table) const {
  const auto part = [](const std::string& name) {
    return name.find_first_of(".`") == std::string::npos ? name : backquoted(name);
  };
  return table.first == main_database ? part(table.second) : part(table.first) + "." + part(table.second);
}

std::unique_ptr<Reader> read_throwaway(std::shared_ptr<Connection> connection, Scope scope, Catalog catalog,
                                       Naming naming, Digest settings) {
  return std::make_unique<MysqlReader>(std::move(connection), std::move(scope), std::move(catalog), std::move(naming),
                                       settings);
}

std::unique_ptr<Reader> read_live(const std::string& dsn) {
  const Settings settings = parse_dsn(dsn);
  const auto connection = std::make_shared<Connection>(settings);
  connection->run("set transaction isolation level repeatable read");
  connection->run("start transaction with consistent snapshot, read only");
  const Scope scope{settings.database};
  return std::make_unique<MysqlReader>(connection, scope, read_catalog(*connection, scope), Naming{settings.database},
                                       Digest{});
}

}  // namespace rerunproof::mysql

#include "servers/postgres/reader.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>

#include "servers/postgres/catalog.h"
#include "servers/postgres/cells.h"
#include "servers/postgres/structure.h"

namespace rerunproof::postgres {
namespace {

bool lacks_table(const SqlError& error) { return error.code == "42P01" || error.code == "3F000"; }
bool lacks_column(const SqlError& error) { return error.code == "42703"; }

class PostgresReader : public Reader {
 public:
  PostgresReader(std::unique_ptr<Connection> connection, Access access) : connection_(std::move(connection)) {
    connection_->run(fmt::format("rollback; begin isolation level repeatable read, read {}",
                                 access == Access::Untouched ? "only" : "write"));
    catalog_ = read_catalog(*connection_);
  }
  ~PostgresReader() override { PQclear(PQexec(connection_->get(), "rollback")); }

  std::vector<Table> tables() override {
    std::vector<Table> all;
    for (const auto& [name, stored] : catalog_) all.push_back(stored.table);
    return all;
  }

  void scan(const Table& table, RowSink& sink) override {
    try {
      send_rows(catalog_.at(table.name).select, [&](const std::vector<std::string>&) -> RowSink& { return sink; });
    } catch (const SqlError& error) {
      throw Doubt(fmt::format("cannot read the table {}: {}", table.name, error.what()));
    }
  }

  Structure structure() override { return read_structure(*connection_, catalog_); }
  Digest other_state() override { return digest_of_other_objects(*connection_); }

  void query(const Query& query, const ResultReceiver& receive) override {
    bool started = false;
    const ResultReceiver start = [&](const std::vector<std::string>& columns) -> RowSink& {
      started = true;
      return receive(columns);
    };
    std::optional<SqlError> error = attempt(query, {}, start);
    if (error && !started && !query.stand_ins.empty() && (lacks_table(*error) || lacks_column(*error)))
      error = attempt(query, query.stand_ins, start);
    if (!error) return;
    throw QueryFailed(error->code == "25006" ? "it must be one statement that only reads" : error->what(),
                      lacks_table(*error));
  }

 private:
  void send_rows(const std::string& sql, const ResultReceiver& receive) {
    RowSink* sink = nullptr;
    std::optional<RowBuffer> row;
    connection_->stream(sql, [&](const PGresult* result) {
      if (sink == nullptr) {
        std::vector<std::string> columns;
        for (int column = 0; column < PQnfields(result); ++column) columns.emplace_back(PQfname(result, column));
        row.emplace(columns.size());
        sink = &receive(columns);
      }
      if (PQntuples(result) == 0) return;
      read_cells(result, *row);
      sink->add(row->values());
    });
  }

  // Whatever it makes or sets is undone.
  std::optional<SqlError> attempt(const Query& query, const std::vector<Table>& stand_ins,
                                  const ResultReceiver& receive) {
    std::optional<SqlError> failure;
    connection_->run("savepoint query");
    try {
      make_stand_ins(stand_ins);
      connection_->run(fmt::format("set local transaction_read_only = on; set local statement_timeout = {}",
                                   std::chrono::ceil<std::chrono::milliseconds>(query.timeout).count()));
      send_rows(query.sql, receive);
    } catch (const SqlError& error) {
      failure = error;
    } catch (...) {
      connection_->run("rollback to query");
      throw;
    }
    connection_->run("rollback to query");
    return failure;
  }

  void make_stand_ins(std::vector<Table> wanted) {
    for (const Table& table : wanted) {
      const auto present = catalog_.find(table.name);
      if (present != catalog_.end() && is_outgrown(present->second, table))
        succeeds("drop table " + present->second.sql_name + " cascade");
    }
    // What exists already fails each time, and a view until what it reads has been made.
    while (std::erase_if(wanted, [this](const Table& table) { return succeeds(table.definition); }) > 0) {
    }
  }

  bool is_outgrown(const Stored& stored, const Table& wanted) {
    const auto has = [&](const std::string& column) { return std::ranges::count(stored.table.columns, column) > 0; };
    return stored.table.kind == Table::Kind::Data && !std::ranges::all_of(wanted.columns, has) &&
           connection_->run(stored.select + " limit 1").empty();
  }

  bool succeeds(const std::string& sql) {
    try {
      connection_->run("savepoint step; " + sql);
      return true;
    } catch (const SqlError&) {
      connection_->run("rollback to step");
      return false;
    }
  }

  std::unique_ptr<Connection> connection_;
  std::map<std::string, Stored> catalog_;
};

}  // namespace

std::unique_ptr<Reader> read_database(const Settings& settings, Access access) {
  auto connection = std::make_unique<Connection>(settings);
  // With row security off, a policy that would hide rows is an error instead.
  connection->run(std::string(kOutputSettings) +
                  "set row_security = off; set statement_timeout = 0; set lock_timeout = '30s'; set jit = off");
  // So that rows come in the order in which they are stored.
  connection->run(
      "set synchronize_seqscans = off; set max_parallel_workers_per_gather = 0; set enable_indexonlyscan = off");
  return std::make_unique<PostgresReader>(std::move(connection), access);
}

}  // namespace rerunproof::postgres

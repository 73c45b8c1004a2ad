#include "servers/postgres/connection.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <poll.h>

#include "model/text.h"
#include "support/cancellation.h"
#include "support/files.h"

namespace rerunproof::postgres {
namespace {

constexpr int kFarewellMilliseconds = 2000;
constexpr int kTickMilliseconds = 50;

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

std::string first_line(const char* text) { return std::string(trim(split(std::string(text) + "\n", '\n').front())); }

void throw_if_failed(const PGresult* result, const PGconn* connection) {
  const ExecStatusType status = PQresultStatus(result);
  if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE) return;
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  throw SqlError(first_line(message != nullptr ? message : PQerrorMessage(connection)), code != nullptr ? code : "");
}

}  // namespace

Settings parse_dsn(const std::string& dsn) {
  if (dsn.find_first_of("=:@") == std::string::npos) return {{"dbname", dsn}};
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconninfoParse(dsn.c_str(), nullptr),
                                                                               PQconninfoFree);
  Settings settings;
  for (const PQconninfoOption* each = options.get(); each != nullptr && each->keyword != nullptr; ++each) {
    if (each->val != nullptr) settings[each->keyword] = each->val;
  }
  // A bare @ or / in a password shifts its remainder into a part that error messages quote.
  const auto has_at = [&](const char* part) {
    return settings.contains(part) && settings[part].find('@', 1) != dsn.npos;
  };
  if (!options || has_at("host") || has_at("port") || has_at("dbname")) {
    throw UsageError(
        "the postgres target is not `throwaway`, a URI (postgresql://user@host/name, with any @ or / in a password "
        "percent-encoded) or keyword=value pairs");
  }
  return settings;
}

// Unlike a list of keywords, this form keeps an empty value, which stops libpq from reading the environment for it.
std::string conninfo_of(const Settings& settings) {
  std::string text = "connect_timeout=10 ";
  for (const auto& [keyword, value] : settings)
    text += keyword + "='" + replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'") + "' ";
  return text;
}

Settings with_database(Settings settings, const std::string& name) {
  settings["dbname"] = name;
  return settings;
}

Connection::Connection(const Settings& settings) : connection_(PQconnectdb(conninfo_of(settings).c_str()), PQfinish) {
  if (PQstatus(get()) != CONNECTION_OK) throw Doubt("cannot connect: " + first_line(PQerrorMessage(get())));
  PQsetNoticeProcessor(
      get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
}

Connection::~Connection() {
  const Descriptor socket(::fcntl(PQsocket(get()), F_DUPFD_CLOEXEC, 0));
  connection_.reset();
  pollfd closed = {socket.get(), POLLRDHUP, 0};
  if (socket) ::poll(&closed, 1, kFarewellMilliseconds);
}

TextRows Connection::run(const std::string& sql) {
  const Result result(PQexec(get(), sql.c_str()), PQclear);
  throw_if_failed(result.get(), get());
  TextRows rows(PQntuples(result.get()));
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column)
      rows[row].emplace_back(PQgetvalue(result.get(), row, column));
  }
  return rows;
}

void Connection::stream(const std::string& sql, const std::function<void(const PGresult*)>& visit) {
  if (PQsendQueryParams(get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 0)
    throw_if_failed(nullptr, get());
  PQsetSingleRowMode(get());
  try {
    for (;;) {
      await_result();
      const Result result(PQgetResult(get()), PQclear);
      if (!result) return;
      throw_if_failed(result.get(), get());
      if (PQresultStatus(result.get()) != PGRES_SINGLE_TUPLE && PQresultStatus(result.get()) != PGRES_TUPLES_OK)
        throw SqlError("it is not a query", "42601");
      visit(result.get());
    }
  } catch (const SqlError&) {
    abandon_statement();
    throw;
  } catch (...) {
    char ignored[256];
    const std::unique_ptr<PGcancel, void (*)(PGcancel*)> cancel(PQgetCancel(get()), PQfreeCancel);
    PQcancel(cancel.get(), ignored, sizeof ignored);
    abandon_statement();
    throw;
  }
}

void Connection::await_result() {
  while (PQisBusy(get()) != 0) {
    throw_if_cancelled();
    pollfd readable = {PQsocket(get()), POLLIN, 0};
    ::poll(&readable, 1, kTickMilliseconds);
    if (PQconsumeInput(get()) == 0) throw_if_failed(nullptr, get());
  }
}

// PQexec first discards whatever results are pending, and ends a COPY.
void Connection::abandon_statement() { PQclear(PQexec(get(), "")); }

std::string Connection::literal(const std::string& text) const {
  const std::unique_ptr<char, void (*)(void*)> quoted(PQescapeLiteral(get(), text.data(), text.size()), PQfreemem);
  if (!quoted) throw_if_failed(nullptr, get());
  return quoted.get();
}

}  // namespace rerunproof::postgres

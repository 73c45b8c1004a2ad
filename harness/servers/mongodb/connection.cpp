#include "servers/mongodb/connection.h"

#include <fmt/core.h>
#include <mongoc/mongoc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/text.h"
#include "support/cancellation.h"

namespace rerunproof::mongodb {
namespace {

using Uri = std::unique_ptr<mongoc_uri_t, void (*)(mongoc_uri_t*)>;

// As it is loaded, the library makes a file of counters, which a harness that is killed would leave behind. Its log may
// quote a connection string.
[[maybe_unused]] const bool kLibraryIsQuiet = [] {
  mongoc_init();
  mongoc_log_set_handler(nullptr, nullptr);
  ::shm_unlink(fmt::format("/mongoc-{}", ::getpid()).c_str());
  return true;
}();

Uri parse_uri(const std::string& dsn) {
  Uri uri(mongoc_uri_new_with_error(dsn.c_str(), nullptr), mongoc_uri_destroy);
  if (!uri)
    throw UsageError("a MongoDB connection string must have the form mongodb://user:password@host:port/database");
  return uri;
}

}  // namespace

std::vector<std::string> addresses_in(const std::string& dsn) {
  const Uri uri = parse_uri(dsn);
  std::vector<std::string> addresses;
  for (const mongoc_host_list_t* host = mongoc_uri_get_hosts(uri.get()); host != nullptr; host = host->next)
    addresses.emplace_back(host->host_and_port);
  return addresses;
}

std::string database_in(const std::string& dsn) {
  const Uri uri = parse_uri(dsn);
  const char* name = mongoc_uri_get_database(uri.get());
  return name != nullptr ? name : "";
}

Connection::Connection(const std::string& dsn) {
  const Uri uri = parse_uri(dsn);
  mongoc_uri_set_appname(uri.get(), kApplication);
  bson_error_t error = {};
  client_ = {mongoc_client_new_from_uri_with_error(uri.get(), &error), mongoc_client_destroy};
  if (!client_) throw Doubt(fmt::format("mongodb: {}", error.message));
}

std::string Connection::run(const std::string& database, const Builder& command) {
  bson_t answer;
  bson_error_t error = {};
  const bool is_ok = mongoc_client_command_simple(client_.get(), database.c_str(), Borrowed(command.finish()).get(),
                                                  nullptr, &answer, &error);
  std::string reply(bytes_of(&answer));
  bson_destroy(&answer);
  if (!is_ok) throw Doubt(fmt::format("mongodb: {}", error.message));
  // The message may quote a document.
  if (const Field failure = field_of(reply, "writeErrors")["0"])
    throw Doubt(fmt::format("mongodb: a write to {} failed with error {}", database, failure["code"].number()));
  return reply;
}

void Connection::each(const std::string& database, const Builder& command,
                      const std::function<void(std::string_view)>& visit) {
  // A cursor belongs to the server and the session that opened it.
  bson_error_t error = {};
  const std::shared_ptr<mongoc_server_description_t> server(
      mongoc_client_select_server(client_.get(), false, mongoc_client_get_read_prefs(client_.get()), &error),
      mongoc_server_description_destroy);
  if (!server) throw Doubt(fmt::format("mongodb: {}", error.message));
  const std::shared_ptr<mongoc_client_session_t> session(mongoc_client_start_session(client_.get(), nullptr, nullptr),
                                                         mongoc_client_session_destroy);
  const std::shared_ptr<_bson_t> options(bson_new(), bson_destroy);
  BSON_APPEND_INT32(options.get(), "serverId", static_cast<int>(mongoc_server_description_id(server.get())));
  if (session) mongoc_client_session_append(session.get(), options.get(), nullptr);

  bson_t reply;
  if (!mongoc_client_read_command_with_opts(client_.get(), database.c_str(), Borrowed(command.finish()).get(), nullptr,
                                            options.get(), &reply, &error)) {
    bson_destroy(&reply);
    throw Doubt(fmt::format("mongodb: {}", error.message));
  }
  const std::shared_ptr<mongoc_cursor_t> cursor(
      mongoc_cursor_new_from_command_reply_with_opts(client_.get(), &reply, options.get()), mongoc_cursor_destroy);
  for (const bson_t* document = nullptr; mongoc_cursor_next(cursor.get(), &document);) {
    throw_if_cancelled();
    visit(bytes_of(document));
  }
  if (mongoc_cursor_error(cursor.get(), &error)) throw Doubt(fmt::format("mongodb: {}", error.message));
}

std::vector<std::string> Connection::all(const std::string& database, const Builder& command) {
  std::vector<std::string> documents;
  each(database, command, [&](std::string_view document) { documents.emplace_back(document); });
  return documents;
}

}  // namespace rerunproof::mongodb

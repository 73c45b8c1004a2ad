#include "servers/postgres/login.h"

#include <libpq-fe.h>
#include <openssl/crypto.h>
#include <sys/socket.h>

#include "servers/postgres/messages.h"

namespace rerunproof::postgres {
namespace {

constexpr std::uint32_t kVersion3 = 3 << 16;
constexpr std::uint32_t kCancelRequest = 80877102;
constexpr std::uint32_t kTlsRequest = 80877103;
constexpr std::uint32_t kGssRequest = 80877104;
constexpr std::uint32_t kAuthenticated = 0;
constexpr std::uint32_t kCleartextPassword = 3;
constexpr std::uint32_t kLongestPacket = 10000;  // The server's own limit.

std::string receive(int client, std::size_t size) {
  std::string bytes(size, '\0');
  if (size != 0 && ::recv(client, bytes.data(), size, MSG_WAITALL) != static_cast<ssize_t>(size))
    throw Doubt("the login was cut short");
  return bytes;
}

std::string receive_packet(int client) {
  const std::string header = receive(client, sizeof(std::uint32_t));
  std::string_view field = header;
  const std::uint32_t length = take_number(field);
  if (length < header.size() || length > kLongestPacket) throw Doubt("this is not PostgreSQL's protocol");
  return receive(client, length - header.size());
}

// Encryption is declined, once for each kind: the connection never leaves this machine.
std::string receive_startup(int client) {
  for (int requests = 0;; ++requests) {
    std::string packet = receive_packet(client);
    if (requests == 2 || (packet != number_field(kTlsRequest) && packet != number_field(kGssRequest))) return packet;
    send_all(client, "N");
  }
}

void check_password(int client, const std::string& password) {
  send_all(client, make_message('R', number_field(kCleartextPassword)));
  const bool is_password = receive(client, 1) == "p";
  const std::string given = receive_packet(client);
  if (!is_password || given.size() != password.size() + 1 ||
      CRYPTO_memcmp(given.data(), password.data(), password.size()) != 0) {
    throw Doubt("wrong password; the pipeline must use the one in $PGPASSWORD");
  }
}

}  // namespace

void send_all(int client, std::string_view bytes) { ::send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

Login receive_login(int client, const Settings& upstream, const std::string& password) {
  const std::string packet = receive_startup(client);
  std::string_view body = packet;
  const std::uint32_t version = take_number(body);
  if (version == kCancelRequest) return {.cancel_key = std::string(body)};
  if (version >> 16 != kVersion3 >> 16) throw Doubt("only version 3 of the protocol is understood");

  Settings settings = upstream;
  std::string database;
  std::string unknown_extensions;
  std::uint32_t unknown_count = 0;
  for (std::string name; !(name = take_text(body)).empty();) {
    const std::string value(take_text(body));
    if (name == "database") {
      database = value;
    } else if (name == "application_name" || name == "client_encoding") {
      settings[name] = value;
    } else if (name.starts_with("_pq_.")) {
      unknown_extensions += text_field(name);
      ++unknown_count;
    } else if (name == "replication") {
      throw Doubt("replication connections are not supported");
    } else if (name == "options") {
      settings["options"] += " " + value;
    } else if (name != "user") {
      settings = with_option(std::move(settings), name, value);
    }
  }
  if (version != kVersion3 || unknown_count != 0)
    send_all(client, make_message('v', number_field(kVersion3) + number_field(unknown_count) + unknown_extensions));
  check_password(client, password);
  return {.settings = settings, .database = database};
}

void welcome(int client, const Connection& server, const std::string& cancel_key) {
  std::string messages = make_message('R', number_field(kAuthenticated));
  for (const char* name :
       {"application_name", "client_encoding", "DateStyle", "default_transaction_read_only", "in_hot_standby",
        "integer_datetimes", "IntervalStyle", "is_superuser", "scram_iterations", "search_path", "server_encoding",
        "server_version", "session_authorization", "standard_conforming_strings", "TimeZone"}) {
    if (const char* value = PQparameterStatus(server.get(), name))
      messages += make_message('S', text_field(name) + text_field(value));
  }
  send_all(client, messages + make_message('K', cancel_key) + make_message('Z', "I"));
}

}  // namespace rerunproof::postgres

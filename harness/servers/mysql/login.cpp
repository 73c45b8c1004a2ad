#include "servers/mysql/login.h"

#include "servers/mysql/packets.h"

namespace rerunproof::mysql {
namespace {

using namespace std::string_literals;

constexpr std::uint32_t kIsMysql = 0x1;  // MariaDB's extensions are then off.
constexpr std::uint32_t kWithDatabase = 0x8;
constexpr std::uint32_t kCompression = 0x20;
constexpr std::uint32_t kProtocol41 = 0x200;
constexpr std::uint32_t kTls = 0x800;
constexpr std::uint32_t kSecureConnection = 0x8000;
constexpr std::uint32_t kMultiStatements = 0x10000;
constexpr std::uint32_t kPluginAuth = 0x80000;
constexpr std::uint32_t kConnectAttributes = 0x100000;
constexpr std::uint32_t kLongProof = 0x200000;

// Nothing is offered that would change the form of later packets.
constexpr std::uint32_t kPassedOn = 0x7ffff & ~kCompression & ~kTls;
constexpr std::uint32_t kOffered = kPassedOn | kTls | kPluginAuth | kConnectAttributes | kLongProof;

constexpr std::size_t kFixedPart = 32;  // A request for TLS has no more.
constexpr std::size_t kFiller = 23;
constexpr std::size_t kLongestLogin = 1 << 17;
constexpr std::size_t kSha256Bytes = 32;
constexpr unsigned kUtf8mb4 = 45;

// The one that MySQL 9's client library has built in. The others answer with any that they know.
constexpr std::string_view kPlugin = "caching_sha2_password";

struct Response {
  std::uint32_t capabilities = 0;
  std::string limit_and_collation;
  std::string database;
  bool awaits_fast_path = false;
};

Packet receive_packet(wire::Channel& channel) {
  for (;;) {
    std::string_view rest = channel.received;
    if (const std::optional<Packet> packet = take_packet(rest, kLongestLogin)) {
      channel.received.erase(0, channel.received.size() - rest.size());
      return *packet;
    }
    if (!channel.await()) throw wire::BadMessage("the connection ended in the middle of the login");
  }
}

Response receive_response(Client& client, std::uint8_t& number) {
  Packet packet = receive_packet(client.channel);
  std::string_view fields = packet.payload;
  if (fields.size() == kFixedPart && (take_number(fields, 4) & kTls) != 0) {
    client.channel.accept_tls(client.dialled.hosts);
    packet = receive_packet(client.channel);
  }
  number = packet.next_number;
  fields = packet.payload;
  Response response{.capabilities = static_cast<std::uint32_t>(take_number(fields, 4))};
  const auto has = [&](std::uint32_t capability) { return (response.capabilities & capability) != 0; };
  if (!has(kProtocol41)) throw wire::BadMessage("this is not version 4.1 of MySQL's protocol");
  response.limit_and_collation = take_bytes(fields, 5);
  take_bytes(fields, kFiller);
  take_text(fields);  // The user
  const std::string_view proof = has(kLongProof)          ? take_bytes(fields, take_count(fields))
                                 : has(kSecureConnection) ? take_bytes(fields, take_number(fields, 1))
                                                          : take_text(fields);
  if (has(kWithDatabase) && !fields.empty()) response.database = take_text(fields);
  response.awaits_fast_path = has(kPluginAuth) && fields.starts_with(kPlugin) && proof.size() == kSha256Bytes;
  return response;
}

std::string response_for_server(const Response& response) {
  return number_field((response.capabilities & kPassedOn) | kIsMysql | kWithDatabase | kSecureConnection, 4) +
         response.limit_and_collation + std::string(kFiller, '\0') + kClientAccount + "\0\0"s + response.database +
         '\0';
}

Login exchange_logins(Client& client, wire::Channel& server, const std::function<void(const std::string&)>& admit,
                      std::uint8_t& number) {
  Packet hello = receive_packet(server);
  std::string_view fields = hello.payload;
  if (take_number(fields, 1) == 0xff) throw wire::BadMessage("the server takes no more connections");
  const std::string_view version = take_text(fields);
  Login login{.thread = take_number(fields, 4)};
  client.channel.send(greeting(version, login.thread));
  number = 2;

  const Response response = receive_response(client, number);
  admit(login.database = response.database);
  login.has_multi_statements = (response.capabilities & kMultiStatements) != 0;
  server.send(make_packet(response_for_server(response), hello.next_number));
  const std::string verdict = receive_packet(server).payload;
  if (!verdict.starts_with('\0'))
    throw wire::BadMessage("the server refused the login: " + verdict.substr(std::min(verdict.size(), 9UL)));
  login.status = status_of(verdict);
  if (response.awaits_fast_path) client.channel.queue(make_packet("\1\3", number));
  client.channel.send(make_packet(verdict, number));
  return login;
}

}  // namespace

std::string greeting(std::string_view version, std::uint64_t thread) {
  std::uint8_t number = 0;
  return make_packet("\x0a" + std::string(version) + '\0' + number_field(thread, 4) + "12345678\0"s +
                         number_field(kOffered, 2) + number_field(kUtf8mb4, 1) + number_field(kAutocommit, 2) +
                         number_field(kOffered >> 16, 2) + '\x15' + std::string(10, '\0') + "123456789012\0"s +
                         std::string(kPlugin) + '\0',
                     number);
}

// The answer to a greeting is the packet numbered 1, and starts with capabilities, of which protocol 4.1 is one.
bool is_handshake_response(std::string_view first_bytes) {
  return first_bytes.size() >= 4 + kFixedPart && first_bytes[2] == 0 && first_bytes[3] == 1 &&
         (first_bytes[5] & kProtocol41 >> 8) != 0;
}

Login log_in(Client& client, wire::Channel& server, const std::function<void(const std::string&)>& admit) {
  std::uint8_t number = 0;
  try {
    return exchange_logins(client, server, admit, number);
  } catch (const wire::BadMessage& error) {
    client.channel.send(make_packet(error_payload(error.what()), number));
    throw;
  }
}

std::string change_of_user(std::string_view payload, std::string& database) {
  const std::string command(take_bytes(payload, 1));
  take_text(payload);
  take_bytes(payload, take_number(payload, 1));
  database = take_text(payload);
  return command + kClientAccount + "\0\0"s + database + '\0' + std::string(payload.substr(0, 2));
}

}  // namespace rerunproof::mysql

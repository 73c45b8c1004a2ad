#include "servers/postgres/login.h"

#include <map>

#include "servers/postgres/connection.h"
#include "servers/postgres/messages.h"
#include "servers/relay/sockets.h"

namespace rerunproof::postgres {
namespace {

constexpr std::uint32_t kMajorVersion = 3;
constexpr std::uint32_t kCancelRequest = 80877102;
constexpr std::uint32_t kTlsRequest = 80877103;
constexpr std::uint32_t kGssRequest = 80877104;
constexpr std::uint32_t kLongestPacket = 10000;  // The server's own limit.
constexpr std::size_t kPacketHeader = 8;

std::string packet_of(const std::string& body) {
  return number_field(static_cast<std::uint32_t>(sizeof(std::uint32_t) + body.size())) + body;
}

// Without its length.
std::string receive_startup(Client& client) {
  for (int requests = 0; requests <= 2; ++requests) {
    const std::string header = client.channel.take(kPacketHeader);
    if (!is_startup(header)) break;
    std::string_view fields = header;
    const std::uint32_t length = take_number(fields);
    const std::string code(fields);
    if (code == number_field(kTlsRequest) && !client.channel.has_tls()) {
      client.channel.send("S");
      client.channel.accept_tls(client.dialled.hosts);
    } else if (code == number_field(kTlsRequest) || code == number_field(kGssRequest)) {
      client.channel.send("N");
    } else {
      return code + client.channel.take(length - kPacketHeader);
    }
  }
  throw wire::BadMessage("this is not version 3 of PostgreSQL's protocol");
}

std::string admitted(std::string_view body, const Admission& admit) {
  std::string packet = number_field(take_number(body));
  std::map<std::string, std::string> parameters;
  for (std::string name; !(name = take_text(body)).empty();) parameters[name] = take_text(body);
  const std::string& user = parameters["user"];
  if (user.empty()) throw wire::BadMessage("the login names no user");
  try {
    parameters["database"] = admit(user, parameters["database"].empty() ? user : parameters["database"]);
  } catch (const SqlError& error) {
    throw wire::BadMessage(error.what());  // As for a name that PostgreSQL keeps for itself.
  }
  for (const auto& [name, value] : parameters) packet += text_field(name) + text_field(value);
  return packet + '\0';
}

}  // namespace

bool is_startup(std::string_view first_bytes) {
  const std::uint32_t length = take_number(first_bytes);
  const std::uint32_t code = take_number(first_bytes);
  return length >= kPacketHeader && length <= kLongestPacket &&
         (code >> 16 == kMajorVersion || (code >= kCancelRequest && code <= kGssRequest));
}

std::optional<int> start_session(Client& client, const std::string& socket, const Admission& admit,
                                 wire::Session& session) {
  std::string startup;
  try {
    startup = receive_startup(client);
    if (!startup.starts_with(number_field(kCancelRequest))) startup = admitted(startup, admit);
  } catch (const wire::BadMessage& error) {
    client.channel.send(fatal_message("08P01", error.what()));
    throw;
  }
  session.socket = wire::connect_to(socket);
  if (!session.socket) throw Doubt("postgres: the throwaway server does not answer");
  wire::Channel server(session.socket.get());
  server.send(packet_of(startup));
  while (server.await()) {
    std::string_view rest = server.received;
    while (std::optional<Message> message = take_message(rest)) {
      if (message->type != 'K') continue;  // BackendKeyData
      session.received = server.received;
      return take_number(message->body);
    }
  }
  client.channel.send(server.received);
  return std::nullopt;
}

}  // namespace rerunproof::postgres

#include "servers/http/stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/text.h"
#include "servers/http/beast/parser.h"
#include "servers/relay/sockets.h"

namespace rerunproof::http {
namespace {

constexpr std::array<std::string_view, 7> kOfOneConnection = {
    "connection", "keep-alive", "transfer-encoding", "trailer", "upgrade", "expect", "http2-settings"};

std::string head_text(std::string first_line, const Message& message, bool sets_length, bool keeps_alive) {
  std::string text = std::move(first_line) + "\r\n";
  for (const auto& [name, value] : message.headers) {
    const std::string lower = lower_case(name);
    if (std::ranges::count(kOfOneConnection, lower) > 0 || (sets_length && lower == "content-length")) continue;
    text += fmt::format("{}: {}\r\n", name, value);
  }
  if (sets_length) text += fmt::format("Content-Length: {}\r\n", message.body.size());
  return text + (keeps_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

}  // namespace

std::optional<Message> Stream::read_request() {
  const auto invite_body = [this](const Message& head) {
    if (lower_case(head.header("Expect")) == "100-continue") channel_.send("HTTP/1.1 100 Continue\r\n\r\n");
  };
  return parse_message(
      Expected::Request, channel_.received, [this] { return channel_.await(); }, invite_body);
}

std::optional<Message> Stream::read_reply(const Message& request) {
  for (;;) {
    std::optional<Message> reply = parse_message(
        request.method == "HEAD" ? Expected::ReplyToHead : Expected::Reply, channel_.received,
        [this] { return channel_.await(); }, [](const Message& /*head*/) {});
    if (!reply || reply->status >= 200) return reply;
  }
}

bool Stream::send_request(const Message& request) const {
  const bool has_length = !request.body.empty() || (request.method != "GET" && request.method != "HEAD");
  const std::string line = fmt::format("{} {} HTTP/1.1", request.method, request.target);
  return channel_.send(head_text(line, request, has_length, false)) && channel_.send(request.body);
}

bool Stream::send_reply(const Message& reply, const Message& request, bool is_cut) const {
  const bool has_body = request.method != "HEAD" && reply.status != 204 && reply.status != 304;
  const std::string line = fmt::format("HTTP/1.1 {} {}", reply.status, reply.reason);
  const std::size_t length = !has_body ? 0 : is_cut ? reply.body.size() / 2 : reply.body.size();
  return channel_.send(head_text(line, reply, has_body, request.keeps_alive)) &&
         channel_.send(std::string_view(reply.body).substr(0, length));
}

void Stream::await_end() {
  while (channel_.await()) channel_.received.clear();
}

std::optional<Message> ask(int port, const Message& request) {
  const Descriptor socket = wire::connect_to(port);
  if (!socket) return std::nullopt;
  wire::Channel channel(socket.get());
  Stream stream(channel);
  stream.send_request(request);  // A server may answer before it has read everything.
  return stream.read_reply(request);
}

}  // namespace rerunproof::http

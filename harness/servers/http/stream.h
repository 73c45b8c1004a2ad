#pragma once

#include <optional>
#include <string>

#include "servers/http/message.h"
#include "servers/relay/channel.h"

namespace rerunproof::http {

// HTTP/1.1 on a channel.
class Stream {
 public:
  explicit Stream(wire::Channel& channel) : channel_(channel) {}

  // These give nothing if the other side has gone, and throw Doubt if it does not speak HTTP.
  std::optional<Message> read_request();
  std::optional<Message> read_reply(const Message& request);

  // These set the headers that concern the connection and the body's length. False if the other side has gone.
  bool send_request(const Message& request) const;
  // With `is_cut`, the second half of the body stays unsent.
  bool send_reply(const Message& reply, const Message& request, bool is_cut = false) const;

  void await_end();

 private:
  wire::Channel& channel_;
};

// One request to a port of 127.0.0.1, on a connection of its own. Nothing if there is no whole reply.
std::optional<Message> ask(int port, const Message& request);

}  // namespace rerunproof::http

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "servers/http/message.h"

// The only use of Boost.Beast. It is slow to compile, so it has a folder, and with that a unit, of its own.
namespace rerunproof::http {

enum class Expected { Request, Reply, ReplyToHead };

// Takes one message off the front of `bytes`. `read_more` adds to them, and gives false at the end of the stream.
// `on_head` gets the message before its body. Nothing if the stream ends first. Throws Doubt if it is not HTTP/1.
std::optional<Message> parse_message(Expected expected, std::string& bytes, const std::function<bool()>& read_more,
                                     const std::function<void(const Message&)>& on_head);

}  // namespace rerunproof::http

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The messages of MongoDB's protocol: OP_MSG, and the OP_QUERY and OP_REPLY with which a driver starts.
namespace rerunproof::mongodb {

bool is_message(std::string_view first_bytes);

struct Message {
  std::uint32_t id = 0;
  std::uint32_t answers = 0;  // The id of the request.
  bool is_legacy = false;     // OP_QUERY, or OP_REPLY.
  bool wants_no_reply = false;
  std::string body;       // A document. That of a request names its database in $db.
  std::string sequences;  // The sections that hold further documents, as they came.

  // The documents that it has under this name, in its body or in a section.
  std::vector<std::string_view> documents(std::string_view name) const;
};

// Takes one whole OP_MSG or OP_QUERY off the front, if one is there. Throws BadMessage.
std::optional<Message> take_message(std::string_view& bytes);

// As OP_MSG with no flags, or else as OP_REPLY.
std::string bytes_of(const Message& message);

}  // namespace rerunproof::mongodb

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// RESP2 and RESP3, as far as the relay needs them. The client library reads only RESP2, and only replies.
namespace rerunproof::redis {

// A command's name and its arguments.
using Words = std::vector<std::string>;

// Finds where the values of one stream end. It remembers how far it has looked, so a long value is scanned once.
class Scanner {
 public:
  // These take one whole message off the front, if one is there. They throw BadMessage.
  std::optional<std::string_view> take_value(std::string_view& bytes);
  // An array of strings, or a line of words. It may have none.
  std::optional<Words> take_command(std::string_view& bytes);

 private:
  std::size_t scanned_ = 0;
  std::size_t missing_ = 1;  // Values, at any depth.
};

std::string encoded(const Words& command);

}  // namespace rerunproof::redis

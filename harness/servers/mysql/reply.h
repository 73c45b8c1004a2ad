#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rerunproof::mysql {

// Follows the packets of the server's reply to one command, to find its end.
class Reply {
 public:
  enum class Form {
    Results,      // An OK, an error, a request for a file or a result set, and perhaps more of them.
    Rows,         // Up to an EOF.
    Preparation,  // A statement's number, and a list each of its parameters and columns.
    OnePacket,
  };

  explicit Reply(Form form) : next_(form) {}

  // Throws BadMessage.
  void take(std::string_view payload);

  bool has_ended = false;
  bool wants_file = false;
  std::size_t results = 0;
  std::optional<std::uint32_t> status;  // If the last packet had one.
  std::optional<std::uint32_t> error;
  std::optional<std::uint32_t> statement;

 private:
  void end_result(std::string_view payload);

  Form next_;
  int lists_ = 1;  // Still to come, each with an EOF at its end.
};

}  // namespace rerunproof::mysql

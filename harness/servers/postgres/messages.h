#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The framing of PostgreSQL's wire protocol, version 3.
namespace rerunproof::postgres {

struct Message {
  char type = 0;
  std::string_view body;
  std::string_view bytes;  // All of it, as sent.
};

// Takes a whole message off the front, if one is there. Throws BadMessage if its length is impossible.
std::optional<Message> take_message(std::string_view& bytes);

// These take a field off the front of a body, and give 0 or nothing past its end.
std::uint32_t take_number(std::string_view& body);
std::string_view take_text(std::string_view& body);

std::string number_field(std::uint32_t number);
std::string text_field(std::string_view text);
std::string make_message(char type, std::string_view body);

// An error that ends the connection.
std::string fatal_message(std::string_view sqlstate, std::string_view text);

}  // namespace rerunproof::postgres

#include "servers/postgres/messages.h"

#include <algorithm>

#include "servers/relay/channel.h"

namespace rerunproof::postgres {
namespace {

constexpr std::size_t kNumberSize = 4;
constexpr std::uint32_t kLongestMessage = 1U << 30;  // The server's own limit.

}  // namespace

std::optional<Message> take_message(std::string_view& bytes) {
  if (bytes.size() < 1 + kNumberSize) return std::nullopt;
  std::string_view rest = bytes.substr(1);
  const std::uint32_t length = take_number(rest);
  if (length < kNumberSize || length > kLongestMessage) throw wire::BadMessage("a message has an impossible length");
  if (bytes.size() < 1 + length) return std::nullopt;
  const Message message = {bytes.front(), rest.substr(0, length - kNumberSize), bytes.substr(0, 1 + length)};
  bytes.remove_prefix(message.bytes.size());
  return message;
}

std::uint32_t take_number(std::string_view& body) {
  if (body.size() < kNumberSize) return 0;
  std::uint32_t number = 0;
  for (const char byte : body.substr(0, kNumberSize)) number = number << 8 | static_cast<unsigned char>(byte);
  body.remove_prefix(kNumberSize);
  return number;
}

std::string_view take_text(std::string_view& body) {
  const std::string_view text = body.substr(0, body.find('\0'));
  body.remove_prefix(std::min(body.size(), text.size() + 1));
  return text;
}

std::string number_field(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

std::string text_field(std::string_view text) { return std::string(text) + '\0'; }

std::string make_message(char type, std::string_view body) {
  return type + number_field(static_cast<std::uint32_t>(kNumberSize + body.size())) + std::string(body);
}

std::string fatal_message(std::string_view sqlstate, std::string_view text) {
  return make_message('E', text_field("SFATAL") + text_field("VFATAL") + "C" + text_field(sqlstate) +
                               "Mrerunproof: " + text_field(text) + '\0');
}

}  // namespace rerunproof::postgres

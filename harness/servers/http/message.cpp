#include "servers/http/message.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include "model/text.h"

namespace rerunproof::http {

std::string Message::header(std::string_view name) const {
  for (const auto& [own, value] : headers) {
    if (lower_case(own) == lower_case(name)) return value;
  }
  return {};
}

void Message::set(const std::string& name, std::string value) {
  erase(name);
  headers.emplace_back(name, std::move(value));
}

void Message::erase(std::string_view name) {
  std::erase_if(headers, [&](const auto& field) { return lower_case(field.first) == lower_case(name); });
}

Message make_reply(int status, std::string reason, std::string type, std::string body) {
  return {.status = status,
          .reason = std::move(reason),
          .headers = {{"Content-Type", std::move(type)}},
          .body = std::move(body)};
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                          std::string_view("-._~").find(letter) != std::string_view::npos ||
                          kept.find(letter) != std::string_view::npos;
    encoded += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return decoded;
}

}  // namespace rerunproof::http

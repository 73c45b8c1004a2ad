#include "model/urls.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>
#include <regex>

#include "model/error.h"

namespace rerunproof {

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

std::string host_and_port(const std::string& host, const std::string& port) {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + port;
}

std::vector<std::string> Url::addresses() const {
  if (!port.empty()) return {host + ":" + port};
  return {host + ":443", host + ":80"};
}

bool is_web_url(std::string_view text) { return text.starts_with("http://") || text.starts_with("https://"); }

Url parse_url(const std::string& text) {
  constexpr std::size_t kLongest = 80;  // Encoded, it must be a file's name.
  static const std::regex form(R"(https?://([\w.-]+|\[[\da-fA-F:]+\])(?::(\d{1,5}))?(/[^\s?#]*)?)");
  std::smatch parts;
  if (text.size() > kLongest || !std::regex_match(text, parts, form)) {
    throw UsageError(fmt::format(
        "expected the start of a URL, of up to {} characters, with no login or query, such as https://hooks.chat.test",
        kLongest));
  }
  return {parts[1], parts[2], parts[3]};
}

std::string origin_of(bool uses_tls, std::string address) {
  if (address.ends_with(uses_tls ? ":443" : ":80")) address.erase(address.rfind(':'));
  return (uses_tls ? "https://" : "http://") + address;
}

std::string notice_file_of(const std::string& url) {
  return fmt::format("{}/{}", kWebhooksFolder, percent_encoded(url));
}

std::string as_webhook_url(const std::string& path) {
  const std::size_t folder = path.find(kWebhooksFolder.substr(kWebhooksFolder.rfind('/')));
  return folder == std::string::npos ? path : percent_decoded(path.substr(path.rfind('/') + 1));
}

}  // namespace rerunproof

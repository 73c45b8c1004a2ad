#include "reports/safe_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <iterator>
#include <optional>

#include "model/text.h"

namespace rerunproof {
namespace {

namespace utf = boost::locale::utf;

constexpr char32_t kByteBase = 0xef00;
constexpr std::size_t kLongestOutputLine = 400;

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // None for an invalid byte.
};

Character take_character(std::string_view& text) {
  auto end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  Character character{text.substr(0, 1)};
  if (code != utf::illegal && code != utf::incomplete) character = {{text.begin(), end}, code};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool stands_for_a_byte(const Character& character) {
  return character.code >= kByteBase + 0x80 && character.code <= kByteBase + 0xff;
}

bool is_invisible(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  return within(0x80, 0x9f) || within(0x200e, 0x200f) || within(0x2028, 0x202e) || within(0x2066, 0x2069) ||
         within(0xfffe, 0xffff) || code == 0xfeff || code == 0x200b;
}

std::string spelling(const Character& character) {
  if (character.code == U'\n') return "\\n";
  if (character.code == U'\r') return "\\r";
  if (character.code == U'\t') return "\\t";
  if (!character.code || character.code < U' ' || character.code == U'\x7f') {
    return fmt::format("\\x{:02x}", static_cast<unsigned char>(character.bytes.front()));
  }
  if (is_invisible(*character.code)) return fmt::format("\\u{:04x}", static_cast<unsigned>(*character.code));
  return std::string(character.bytes);
}

// What a terminal would leave on the line: no colour codes or titles, and only the last state of a progress bar.
std::string as_displayed(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  line = line.substr(line.rfind('\r') + 1).substr(0, 8 * kLongestOutputLine);
  std::string shown;
  while (!line.empty()) {
    std::size_t end = std::string_view::npos;  // The last byte of an escape sequence.
    if (line.starts_with("\x1b[")) end = line.find_first_not_of("0123456789:;<=>? ", 2);
    if (line.starts_with("\x1b(") && line.size() > 2) end = 2;
    if (line.starts_with("\x1b]")) end = line.find_first_of("\x07\\", 2);
    if (end == std::string_view::npos) shown += line.front();
    line.remove_prefix(end == std::string_view::npos ? 1 : end + 1);
  }
  return replace_all(std::move(shown), "\t", "    ");
}

}  // namespace

std::string printable(std::string_view text) { return printable(text, std::string::npos); }

std::string printable(std::string_view text, std::size_t limit) {
  std::string shown;
  for (std::size_t count = 1; !text.empty(); ++count) {
    const Character character = take_character(text);
    if (count >= limit && !text.empty()) return shown + "…";
    shown += spelling(character);
  }
  return shown;
}

std::vector<std::string> last_lines(std::string_view output, std::size_t limit) {
  output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
  std::vector<std::string> lines;
  while (!output.empty() && lines.size() < limit) {
    const std::size_t start = output.rfind('\n') + 1;
    lines.push_back(printable(as_displayed(output.substr(start)), kLongestOutputLine));
    output = output.substr(0, start == 0 ? 0 : start - 1);
  }
  std::reverse(lines.begin(), lines.end());
  return lines;
}

std::string without_log_commands(std::string line) {
  // GitHub obeys :: after any kind of leading space, and ##[ anywhere. Azure and TeamCity have their own prefixes.
  const auto first = std::find_if(line.begin(), line.end(), [](char letter) { return letter > ' ' && letter < 0x7f; });
  if (std::string_view(first, line.end()).starts_with("::")) line.replace(first, first + 1, "\\x3a");
  for (const std::string prefix : {"[", "vso[", "teamcity["}) {
    line = replace_all(std::move(line), "##" + prefix, "#\\x23" + prefix);
  }
  return line;
}

std::size_t columns_of(std::string_view text) {
  // fmt knows which characters are wide, and shows it by how much it pads.
  const std::size_t field = 2 * text.size() + 1;
  return field - (fmt::formatted_size("{:<{}}", text, field) - text.size());
}

std::string bytes_to_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const Character character = take_character(bytes);
    if (character.code && !stands_for_a_byte(character)) {
      text += character.bytes;
      continue;
    }
    for (const unsigned char byte : character.bytes) {
      utf::utf_traits<char>::encode(kByteBase + byte, std::back_inserter(text));
    }
  }
  return text;
}

std::string utf8_to_bytes(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const Character character = take_character(text);
    if (stands_for_a_byte(character)) {
      bytes += static_cast<char>(*character.code - kByteBase);
    } else {
      bytes += character.bytes;
    }
  }
  return bytes;
}

}  // namespace rerunproof

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/locale/utf.hpp>
#include <charconv>

#include "config/document.h"
#include "model/error.h"
#include "model/text.h"
#include "support/files.h"

namespace rerunproof {
namespace {

int line_after(std::string_view text) { return 1 + static_cast<int>(std::count(text.begin(), text.end(), '\n')); }

// This does without iconv, whose modules a release does not find on every system.
template <typename Unit>
std::string recoded(std::string_view bytes, std::endian order, const char* encoding, const std::string& file) {
  namespace utf = boost::locale::utf;
  std::vector<Unit> units;
  for (; bytes.size() >= sizeof(Unit); bytes.remove_prefix(sizeof(Unit))) {
    auto* unit = reinterpret_cast<char*>(&units.emplace_back());
    bytes.copy(unit, sizeof(Unit));
    if (order != std::endian::native) std::reverse(unit, unit + sizeof(Unit));
  }
  std::string text;
  bool is_valid = true;
  for (auto at = units.begin(); is_valid && at != units.end();) {
    const utf::code_point code = utf::utf_traits<Unit>::decode(at, units.end());
    is_valid = utf::is_valid_codepoint(code);
    if (is_valid) utf::utf_traits<char>::encode(code, std::back_inserter(text));
  }
  if (!is_valid || !bytes.empty())
    refuse_at(file, line_after(text), fmt::format("not valid {}; save the file as UTF-8", encoding));
  return text;
}

std::string to_utf8(std::string_view bytes, const std::string& file) {
  using enum std::endian;
  if (bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4))) return recoded<char32_t>(bytes, little, "UTF-32LE", file);
  if (bytes.starts_with(std::string_view("\0\0\xFE\xFF", 4))) return recoded<char32_t>(bytes, big, "UTF-32BE", file);
  if (bytes.starts_with("\xFF\xFE")) return recoded<char16_t>(bytes, little, "UTF-16LE", file);
  if (bytes.starts_with("\xFE\xFF")) return recoded<char16_t>(bytes, big, "UTF-16BE", file);
  return recoded<char>(bytes, native, "UTF-8", file);
}

void refuse_control_characters(std::string_view text, const std::string& file) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto code = static_cast<unsigned char>(text[at]);
    if (code >= ' ' || code == '\n' || code == '\t') continue;
    refuse_at(file, line_after(text.substr(0, at)),
              fmt::format("holds the control character 0x{:02x}; save the file as UTF-8 text", code));
  }
}

// JSON spells a character past U+FFFF as two escapes, and YAML as one.
std::string join_surrogates(std::string text) {
  const auto escape_at = [&text](std::size_t at) {
    unsigned code = 0;
    if (at + 6 <= text.size() && text.compare(at, 2, "\\u") == 0) {
      std::from_chars(text.data() + at + 2, text.data() + at + 6, code, 16);
    }
    return code;
  };
  std::string joined;
  for (std::size_t at = 0; at < text.size();) {
    const unsigned high = escape_at(at) - 0xD800;
    const unsigned low = escape_at(at + 6) - 0xDC00;
    const bool is_pair = high < 0x400 && low < 0x400;
    const std::size_t length = is_pair ? 12 : (text[at] == '\\' ? 2 : 1);
    joined += is_pair ? fmt::format("\\U{:08X}", 0x10000 + (high << 10) + low) : text.substr(at, length);
    at += length;
  }
  return joined;
}

// YAML forbids tabs as indentation. Their meaning is plain, though, unless other lines start with spaces.
std::string indent_with_spaces(const std::string& text, const std::string& file) {
  std::vector<std::string> lines = split(text, '\n');
  int first_with_tab = 0;
  bool any_with_space = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string& line = lines[i];
    const bool counts = !trim(line).empty() && !trim(line).starts_with('#');
    if (counts && line.starts_with(' ')) any_with_space = true;
    if (counts && line.starts_with('\t') && first_with_tab == 0) first_with_tab = static_cast<int>(i) + 1;
    const std::size_t tabs = std::min(line.find_first_not_of('\t'), line.size());
    line.replace(0, tabs, tabs * 2, ' ');
  }
  if (first_with_tab > 0 && any_with_space) {
    refuse_at(file, first_with_tab, "this line is indented with a tab and others with spaces; use spaces throughout");
  }
  return join(lines, "\n");
}

}  // namespace

void refuse_at(const std::string& file, int line, const std::string& cause) {
  constexpr std::size_t kLongestCause = 1000;
  std::string message = file.empty() ? "" : fmt::format("{}:{}: ", file, line);
  for (const char letter : cause.substr(0, kLongestCause)) {
    const auto code = static_cast<unsigned char>(letter);
    message += code < ' ' || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  throw UsageError(message + (cause.size() > kLongestCause ? "..." : ""));
}

std::string clean_yaml(const std::string& bytes, const std::string& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = to_utf8(bytes, file);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::string with_newlines;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\r\n") != 0) with_newlines += text[at] == '\r' ? '\n' : text[at];
  }
  refuse_control_characters(with_newlines, file);
  const bool is_json = trim(with_newlines).starts_with('{');
  return is_json ? join_surrogates(std::move(with_newlines)) : indent_with_spaces(with_newlines, file);
}

}  // namespace rerunproof

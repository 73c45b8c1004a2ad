#include "scenarios/damage.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "formats/csv.h"
#include "formats/json.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kBytesToTellSeparator = 1U << 20U;

// From the first byte to cut out, up to the first to keep.
struct Cut {
  std::size_t start = 0;
  std::size_t end = std::string_view::npos;
};

// Of a series of values the last, or of one array its last element. Throws JsonError.
std::optional<Cut> last_json_record(std::string text) {
  // Only the places count, and they are the same in any encoding that has ASCII in it.
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte > 0x7f; }, '?');
  formats::TextBuffer input(text);
  formats::JsonReader reader(input, {.takes_nan = true, .opens_arrays = true});
  std::size_t values = 0, start = 0, last_end = 0, end_before = 0;
  for (; reader.has_more(); ++values) {
    start = reader.offset();
    reader.read([&](formats::JsonValue&, std::size_t) { end_before = std::exchange(last_end, reader.offset()); });
  }
  if (values > 1 || text[start] != '[') return Cut{start};
  if (last_end == 0) return std::nullopt;
  return Cut{end_before == 0 ? start + 1 : text.find(',', end_before - 1), text.rfind(']')};
}

// For lines that only look like JSON, of which a pipeline may still make sense.
std::optional<Cut> last_bracketed_line(std::string_view text) {
  const std::size_t start = text.find_last_of("\r\n", text.find_last_not_of(" \t\r\n")) + 1;
  return start > 0 && (text[start] == '{' || text[start] == '[') ? std::optional(Cut{start}) : std::nullopt;
}

// The one that gives the most rows with as many fields as the row above. Titles and decimal commas do not mislead it.
char separator_of(std::string_view text) {
  return *std::ranges::max_element(formats::kCsvSeparators, {}, [&](char separator) {
    formats::CsvReader reader(formats::lines_of(text.substr(0, kBytesToTellSeparator)), separator);
    std::size_t even_rows = 0;
    for (std::size_t above = 0; reader.next(); above = reader.row().fields.size()) {
      if (above > 1 && above == reader.row().fields.size()) ++even_rows;
    }
    return even_rows;
  });
}

std::optional<Cut> last_csv_record(std::string_view text) {
  formats::CsvReader reader(formats::lines_of(text), separator_of(text));
  std::size_t rows = 0, start = 0;
  while (reader.next()) {
    if (reader.row().is_blank()) continue;
    ++rows;
    start = reader.row().offset;
  }
  return rows > 1 ? std::optional(Cut{start}) : std::nullopt;  // The first is the header.
}

std::optional<Cut> last_record(std::string_view text) {
  if (!trim(text).starts_with('[') && !trim(text).starts_with('{')) return last_csv_record(text);
  try {
    return last_json_record(std::string(text));
  } catch (const formats::JsonError&) {
    const std::optional<Cut> line = last_bracketed_line(text);
    // A header such as [id],[name] starts with a bracket too.
    return line || trim(text).ends_with(']') || trim(text).ends_with('}') ? line : last_csv_record(text);
  }
}

// Whether the digits that end at `last` stand alone, and are no part of a date, a time or a name.
bool ends_a_number(std::string_view text, std::size_t last) {
  const auto joins = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("-:/_.+").find(letter) != std::string_view::npos;
  };
  const std::size_t before = text.find_last_not_of("0123456789.", last);
  const bool follows_json_key = before != std::string_view::npos && before > 0 && text.substr(before - 1, 2) == "\":";
  const bool starts_alone = before == std::string_view::npos || follows_json_key || !joins(text[before]);
  return (last + 1 == text.size() || !joins(text[last + 1])) && starts_alone;
}

}  // namespace

std::optional<std::string> without_last_record(std::string_view content) {
  const std::size_t mark = content.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  const std::optional<Cut> cut = last_record(content.substr(mark));
  if (!cut) return std::nullopt;
  return std::string(content).erase(mark + cut->start, cut->end - cut->start);
}

std::optional<std::string> with_digit_altered(std::string_view content) {
  const std::size_t last_digit = content.find_last_of(kDigits);
  if (last_digit == std::string_view::npos) return std::nullopt;
  std::size_t at = last_digit;
  while (at != std::string_view::npos && !ends_a_number(content, at)) {
    const std::size_t before = content.find_last_not_of(kDigits, at);
    at = before == std::string_view::npos ? before : content.find_last_of(kDigits, before);
  }
  std::string altered(content);
  char& digit = altered[at == std::string_view::npos ? last_digit : at];
  digit = static_cast<char>(digit < '2' ? digit + 1 : digit - 1);
  return altered;
}

std::string stray_name(const std::string& path) {
  const std::size_t name = path.rfind('/') + 1;
  const std::size_t dot = path.find('.', name + 1);
  return dot == std::string::npos ? path + "99" : path.substr(0, dot) + "99" + path.substr(dot);
}

}  // namespace rerunproof

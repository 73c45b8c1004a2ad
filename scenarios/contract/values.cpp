#include "scenarios/contract/values.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <limits>

#include "model/contract_sizes.h"

namespace rerunproof::contract {
namespace {
using namespace std::chrono_literals;
using JsonTexts = std::vector<std::string>;

constexpr std::uint64_t kSecondsInADay = 86'400;
constexpr std::int64_t kLastExactInADouble = std::int64_t{1} << 53;
constexpr std::int64_t kLargest32 = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kLargest64 = std::numeric_limits<std::int64_t>::max();

constexpr std::array<std::chrono::minutes, 4> kOffsets = {0min, 330min, 0min, -480min};
constexpr std::array<std::int64_t, 5> kAwkwardNumbers = {0, -1, 2'147'483'648, -4'294'967'297, 9'007'199'254'740'993};
constexpr std::array<const char*, 9> kAwkwardTexts = {"",
                                                      "NULL",
                                                      "007",
                                                      " padded ",
                                                      "O'Dell \"quoted\"",
                                                      "back\\slash %s ?",
                                                      "two\nlines\ttab",
                                                      "Größe 雲 🙂",
                                                      "a\u2028b"};
// None of the last four survives 32 bits.
constexpr std::array<const char*, 6> kAwkwardFloats = {"0.0",   "-2.5", "16777217.0", "0.30000000000000004",
                                                       "1e-07", "1e+40"};

bool holds_integer(const Column& column, std::int64_t number) {
  return column.size != 32 || (number >= -kLargest32 - 1 && number <= kLargest32);
}

JsonTexts integer_values(const Column& column, const std::vector<std::int64_t>& numbers) {
  JsonTexts values;
  for (const std::int64_t number : numbers) {
    if (holds_integer(column, number)) values.push_back(std::to_string(number));
  }
  return values;
}

JsonTexts integer_bounds(const Column& column) {
  return integer_values(column, {-kLargest64 - 1, -kLargest64, -kLargest32 - 1, -1, 0, kLargest32, kLargest32 + 1,
                                 kLastExactInADouble, kLastExactInADouble + 1, kLargest64 - 1, kLargest64});
}

// Cut to the column's size.
std::string text_value(const Column& column, std::string text) {
  unsigned characters = 0;
  for (std::size_t at = 0; column.size != 0 && at < text.size(); ++at) {
    const bool starts_one = (static_cast<unsigned char>(text[at]) & 0xC0U) != 0x80U;
    if (starts_one && ++characters > column.size) text.resize(at);
  }
  const auto is_plain = [](char letter) { return letter >= ' ' && letter != '"' && letter != '\\'; };
  return std::ranges::all_of(text, is_plain) ? '"' + text + '"' : nlohmann::json(text).dump();
}

// A string, since most JSON readers would make a float of a number.
std::string decimal_value(const Column& column, std::string digits, const char* sign = "") {
  if (digits.size() > column.size) digits.resize(column.size);
  if (digits.size() <= column.scale) digits.insert(0, column.scale + 1 - digits.size(), '0');
  if (column.scale > 0) digits.insert(digits.size() - column.scale, ".");
  return fmt::format("\"{}{}\"", sign, digits);
}

JsonTexts decimal_bounds(const Column& column) {
  const std::string nines(column.size, '9');
  return {decimal_value(column, "0"),       decimal_value(column, "1"),
          decimal_value(column, nines),     decimal_value(column, nines, "-"),
          decimal_value(column, "10", "-"), decimal_value(column, "12345678901234567890123456789012345678")};
}

Duration finest_step(const Column& column) {
  Duration step = 1s;
  for (unsigned digit = 0; digit < column.scale; ++digit) step /= 10;
  return step;
}

Instant start_of(unsigned year) { return *parse_instant(fmt::format("{}-01-01", year)); }

}  // namespace

Instant instant_at(std::int64_t second) {
  static const Instant origin = *parse_instant("2026-03-01");
  return origin + std::chrono::seconds(second);
}

std::string instant_value(const Column& column, Instant instant, std::uint64_t variant) {
  const std::chrono::minutes offset = column.has_offsets ? kOffsets.at(variant % kOffsets.size()) : 0min;
  std::string text = format_instant(instant + offset);
  text.pop_back();
  if (!column.has_offsets && column.scale > 0) {
    if (text.find('.') == std::string::npos) text += '.';
    text.resize(text.find('.') + 1 + column.scale, '0');
  }
  if (offset == 0min) return '"' + text + "Z\"";
  const auto minutes = std::chrono::abs(offset).count();
  return fmt::format("\"{}{}{:02}:{:02}\"", text, offset < 0min ? '-' : '+', minutes / 60, minutes % 60);
}

std::string date_value(std::uint64_t day) {
  return '"' + format_instant(instant_at(static_cast<std::int64_t>(day * kSecondsInADay))).substr(0, 10) + '"';
}

std::string plain_value(const Column& column, std::uint64_t number) {
  switch (column.type) {
    case Type::Integer:
      return std::to_string(100 + number % 90'000);
    case Type::Text:
      // Where there is little room, what varies comes first.
      if (column.size != 0) return text_value(column, fmt::format("{} {}", number % 1000, column.name));
      return fmt::format("\"{} {}\"", column.name, number % 1000);
    case Type::Date:
      return date_value(number % 40);
    case Type::Instant:
      return instant_value(column, instant_at(static_cast<std::int64_t>(number % (3 * kSecondsInADay))));
    case Type::Decimal:
      return decimal_value(column, std::to_string(100 + number % 90'000));
    case Type::Float:
      return fmt::format("{}.{}5", number % 1000, number % 7);
    case Type::Boolean:
      break;
  }
  return number % 2 == 0 ? "false" : "true";
}

std::string awkward_value(const Column& column, std::uint64_t number) {
  const auto one_of = [&](const JsonTexts& values) { return values.at(number % values.size()); };
  switch (column.type) {
    case Type::Integer:
      return one_of(integer_values(column, {kAwkwardNumbers.begin(), kAwkwardNumbers.end()}));
    case Type::Text:
      return text_value(column, kAwkwardTexts.at(number % kAwkwardTexts.size()));
    case Type::Instant:
      return one_of(extreme_versions(column));
    case Type::Decimal:
      return one_of(decimal_bounds(column));
    case Type::Float:
      return kAwkwardFloats.at(number % kAwkwardFloats.size());
    case Type::Date:
    case Type::Boolean:
      break;
  }
  return plain_value(column, number);
}

std::string long_text_value(const Column& column, unsigned characters, char ending) {
  if (column.size != 0) characters = std::min(characters, column.size);
  std::string text;
  // Some take three bytes, for a limit that counts those.
  for (unsigned count = 1; count < characters; ++count)
    text += count % 10 == 0 ? "雲" : std::string(1, static_cast<char>('a' + count % 26));
  return '"' + text + ending + '"';
}

std::vector<std::string> extreme_values(const Column& column) {
  JsonTexts values;
  switch (column.type) {
    case Type::Integer:
      values = integer_bounds(column);
      break;
    case Type::Text:
      for (const char* text : kAwkwardTexts) values.push_back(text_value(column, text));
      // Composed and decomposed; and what ends a field or a line in some format.
      for (const char* text : {"\u00e9 e\u0301", "a,b;c|d\r\n", "\\N", "1e3"})
        values.push_back(text_value(column, text));
      values.push_back(long_text_value(column, kLongKey));
      break;
    case Type::Date:
      values = {fmt::format("\"{}-01-01\"", kFirstYear), "\"1969-12-31\"", "\"2024-02-29\"",
                fmt::format("\"{}-01-01\"", kLastYear)};
      break;
    case Type::Instant:
      values = extreme_versions(column);
      break;
    case Type::Decimal:
      values = decimal_bounds(column);
      break;
    case Type::Float:
      values = {kAwkwardFloats.begin(), kAwkwardFloats.end()};
      break;
    case Type::Boolean:
      values = {"false", "true"};
      break;
  }
  if (column.nullable) values.emplace_back("null");
  return values;
}

std::vector<std::string> extreme_keys(const Column& column) {
  if (column.type == Type::Integer) return integer_bounds(column);
  JsonTexts values = {long_text_value(column, kLongKey, '1'), long_text_value(column, kLongKey, '2')};
  for (const char* text : {"e", "E", "e ", "\u00e9", "7", "007", "O'Dell \"q\" %", "雲🙂"})
    values.push_back(text_value(column, text));
  return values;
}

std::vector<std::string> extreme_versions(const Column& column, std::uint64_t variant) {
  if (column.type == Type::Integer) {
    return integer_values(column, {1, 9, 10, kLargest32, kLargest32 + 1, kLastExactInADouble, kLastExactInADouble + 1,
                                   kLargest64 - 1, kLargest64});
  }
  const Instant noon = instant_at(kSecondsInADay / 2);
  std::vector<Instant> instants = {start_of(kFirstYear), Instant(-1s), Instant(0s), noon, noon + finest_step(column)};
  if (column.scale > 0) instants.insert(instants.end(), {noon + 500ms, noon + 1s});
  instants.insert(instants.end(), {noon + 1h, Instant(std::chrono::seconds(kLargest32 + 1)), start_of(kLastYear)});
  JsonTexts values;
  for (const Instant instant : instants) {
    // The bounds stay in UTC, so that no spelling leaves the years that are promised.
    const bool is_bound = values.empty() || instant == instants.back();
    values.push_back(instant_value(column, instant, is_bound ? 0 : variant + values.size()));
  }
  return values;
}

}  // namespace rerunproof::contract

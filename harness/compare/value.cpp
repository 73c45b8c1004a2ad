#include "compare/value.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <limits>

namespace rerunproof {
namespace {

constexpr double kLargestExactInteger = 9007199254740992.0;  // 2^53
constexpr int kIntegerDigits = 19;
constexpr int kLongestPlainSpelling = 80;
constexpr std::int64_t kSecondsPerDay = 86400;

// digits * 10^exponent, with no zero at either end of the digits.
struct Scientific {
  bool negative = false;
  std::string digits;
  std::int64_t exponent = 0;

  bool operator==(const Scientific&) const = default;
};

template <typename Number>
std::string shortest(Number number, auto... format) {
  std::array<char, 64> buffer;
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, format...).ptr};
}

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::optional<Scientific> parse_scientific(std::string_view text) {
  Scientific number{.negative = take(text, '-')};
  number.digits = take_digits(text);
  if (number.digits.empty() || (number.digits.size() > 1 && number.digits[0] == '0')) return std::nullopt;
  if (take(text, '.')) {
    const std::string_view fraction = take_digits(text);
    if (fraction.empty()) return std::nullopt;
    number.digits += fraction;
    number.exponent = -static_cast<std::int64_t>(fraction.size());
  }
  if (take(text, 'e') || take(text, 'E')) {
    const bool downwards = !take(text, '+') && take(text, '-');
    const std::optional<int> power = parse_whole<int>(take_digits(text));
    if (!power) return std::nullopt;
    number.exponent += downwards ? -*power : *power;
  }
  if (!text.empty()) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (number.digits.empty()) return Scientific{};
  for (; number.digits.back() == '0'; ++number.exponent) number.digits.pop_back();
  return number;
}

std::string spell(const Scientific& number) {
  const std::string sign = number.negative ? "-" : "";
  if (number.digits.empty()) return "0";
  if (std::abs(number.exponent) > kLongestPlainSpelling)
    return fmt::format("{}{}e{}", sign, number.digits, number.exponent);
  const auto places = static_cast<std::size_t>(std::abs(number.exponent));
  if (number.exponent >= 0) return sign + number.digits + std::string(places, '0');
  std::string digits = number.digits;
  if (digits.size() <= places) digits.insert(0, places - digits.size() + 1, '0');
  return sign + digits.insert(digits.size() - places, ".");
}

std::optional<std::int64_t> as_integer(const Scientific& number) {
  if (number.exponent < 0 || number.exponent + std::ssize(number.digits) > kIntegerDigits) return std::nullopt;
  return parse_whole<std::int64_t>(spell(number));
}

Scientific scientific_of(double number) { return *parse_scientific(shortest(number, std::chars_format::scientific)); }

std::int64_t floor_divide(std::int64_t number, std::int64_t by) { return number / by - (number % by < 0 ? 1 : 0); }

std::tm calendar(std::int64_t seconds) {
  std::tm parts{};
  const std::time_t time = seconds;
  ::gmtime_r(&time, &parts);
  return parts;
}

}  // namespace

Value real_value(double number) {
  if (std::abs(number) <= kLargestExactInteger) {
    const auto whole = static_cast<std::int64_t>(number);
    if (static_cast<double>(whole) == number) return integer_value(whole);
  } else if (std::isnan(number)) {
    number = std::numeric_limits<double>::quiet_NaN();
  } else if (std::isfinite(number)) {
    if (const auto whole = as_integer(scientific_of(number))) return integer_value(*whole);
  }
  return {.type = Value::Type::Real, .real = number};
}

Value float_value(float number) {
  return real_value(parse_whole<double>(shortest(number, std::chars_format::scientific)).value_or(number));
}

std::optional<Value> number_value(std::string_view text, std::string& storage) {
  const std::optional<Scientific> number = parse_scientific(text);
  if (!number) return std::nullopt;
  if (const auto whole = as_integer(*number)) return integer_value(*whole);
  if (const auto real = parse_whole<double>(text); real && scientific_of(*real) == *number) return real_value(*real);
  storage = spell(*number);
  return Value{.type = Value::Type::Decimal, .bytes = storage};
}

std::string date_text(std::int64_t days) {
  const std::tm date = calendar(days * kSecondsPerDay);
  return fmt::format("{:04}-{:02}-{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

std::string timestamp_text(std::int64_t ticks, std::int64_t ticks_per_second) {
  const std::int64_t seconds = floor_divide(ticks, ticks_per_second);
  const std::tm time = calendar(seconds);
  std::string text = fmt::format("{}T{:02}:{:02}:{:02}", date_text(floor_divide(seconds, kSecondsPerDay)), time.tm_hour,
                                 time.tm_min, time.tm_sec);
  if (const std::int64_t fraction = (ticks % ticks_per_second + ticks_per_second) % ticks_per_second; fraction != 0) {
    text += "." + std::to_string(ticks_per_second + fraction).substr(1);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text + "Z";
}

std::string uuid_text(std::string_view bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    text +=
        fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", static_cast<unsigned char>(bytes[i]));
  return text;
}

std::optional<double> number_in(const Value& value) {
  if (value.type == Value::Type::Integer) return static_cast<double>(value.integer);
  if (value.type == Value::Type::Real) return value.real;
  if (value.type == Value::Type::Decimal) return std::strtod(std::string(value.bytes).c_str(), nullptr);
  return std::nullopt;
}

void assign(Cell& cell, const Value& value) {
  cell.text = value.bytes;
  switch (value.type) {
    case Value::Type::Null:
      cell.kind = CellKind::Null;
      break;
    case Value::Type::Integer:
      cell = {CellKind::Integer, shortest(value.integer)};
      break;
    case Value::Type::Real:
      // Plain notation would spell out a large float's binary value, which may be some Decimal's spelling.
      cell = {CellKind::Real, std::abs(value.real) > kLargestExactInteger
                                  ? shortest(value.real, std::chars_format::scientific)
                                  : shortest(value.real)};
      break;
    case Value::Type::Decimal:
      cell.kind = value.bytes.find_first_of(".e") == std::string_view::npos ? CellKind::Integer : CellKind::Real;
      break;
    case Value::Type::Text:
      cell.kind = CellKind::Text;
      break;
    case Value::Type::Blob:
      cell.kind = CellKind::Blob;
      break;
  }
}

void RowBuffer::set(std::size_t column, const Value& value) {
  values_.at(column) = value;
  values_[column].bytes = storage_[column].assign(value.bytes);
}

void RowBuffer::set_number(std::size_t column, std::string_view text) {
  std::string digits;
  set(column, number_value(text, digits).value_or(text_value(text)));
}

}  // namespace rerunproof

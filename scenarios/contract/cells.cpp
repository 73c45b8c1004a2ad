#include "scenarios/contract/cells.h"

#include <fmt/core.h>

#include <charconv>

#include "model/instant.h"
#include "model/text.h"

namespace rerunproof::contract {
namespace {

constexpr int kLargestExponent = 80;

template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Every digit, with no exponent and no zero that could be left out.
std::optional<std::string> exact_decimal(const std::string& text) {
  const std::size_t start = text.starts_with('-') ? 1 : 0;
  const std::size_t end = std::min(text.find_first_of("eE"), text.size());
  const std::optional<int> exponent =
      end == text.size() ? 0 : whole_text_as<int>(replace_all(text.substr(end + 1), "+", ""));
  std::string digits = text.substr(start, end - start);
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  const bool is_number = !digits.empty() && digits.find_first_not_of("0123456789") == std::string::npos;
  if (!is_number || !exponent || *exponent < -kLargestExponent || *exponent > kLargestExponent) return std::nullopt;
  const std::string zeros(kLargestExponent + 1, '0');
  digits = (zeros + digits + zeros).insert(point + static_cast<std::size_t>(kLargestExponent + 1 + *exponent), ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.find('.') - 1));
  if (digits.ends_with('.')) digits.pop_back();
  return digits == "0" ? digits : text.substr(0, start) + digits;
}

Cell canonical_time(Cell cell, Type type) {
  // Most are spelt so already, and a large batch has many.
  const std::string& text = cell.text;
  if (type == Type::Date ? text.size() == 10 : text.size() == 20 && text[10] == 'T' && text[19] == 'Z') return cell;
  const std::optional<Instant> instant = parse_instant(text);
  if (!instant) return cell;
  const std::string utc = format_instant(*instant);
  return {CellKind::Text, type == Type::Date && utc.ends_with("T00:00:00Z") ? utc.substr(0, 10) : utc};
}

}  // namespace

Cell canonical(Cell cell, Type type) {
  if (cell.kind == CellKind::Null) return cell;
  switch (type) {
    case Type::Text:
      break;
    case Type::Integer:
      cell.kind = CellKind::Integer;
      break;
    case Type::Date:
    case Type::Instant:
      return canonical_time(std::move(cell), type);
    case Type::Decimal:
      if (const auto exact = exact_decimal(cell.text)) return {CellKind::Real, *exact};
      break;
    case Type::Float:
      if (const auto number = whole_text_as<double>(cell.text)) return {CellKind::Real, fmt::format("{}", *number)};
      break;
    case Type::Boolean: {
      const std::string word = lower_case(cell.text);
      if (word == "1" || word == "true" || word == "t") return {CellKind::Integer, "1"};
      if (word == "0" || word == "false" || word == "f") return {CellKind::Integer, "0"};
      break;
    }
  }
  return cell;
}

bool is_older(const Cell& one, const Cell& other) {
  if (one.kind != other.kind || one.kind == CellKind::Null) return one.kind < other.kind;
  if (one.kind == CellKind::Integer)
    return whole_text_as<std::int64_t>(one.text) < whole_text_as<std::int64_t>(other.text);
  // Without its Z, a time in UTC sorts as text whatever its fraction.
  return one.text.compare(0, one.text.size() - 1, other.text, 0, other.text.size() - 1) < 0;
}

}  // namespace rerunproof::contract

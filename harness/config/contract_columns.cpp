#include "config/contract_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "config/keys.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr unsigned kMostDecimalDigits = 38;
constexpr unsigned kMostFractionDigits = 6;

// What stands in the parentheses.
std::vector<unsigned> type_arguments(const Field& field, const std::string& type) {
  const std::size_t open = type.find('(');
  if (open == std::string::npos) return {};
  if (!type.ends_with(')')) field.refuse("the type lacks its ')'; between { and }, put a type with a comma in quotes");
  std::vector<unsigned> numbers;
  for (const std::string& part : split(type.substr(open + 1, type.size() - open - 2), ',')) {
    const std::string_view digits = trim(part);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), numbers.emplace_back());
    if (error != std::errc() || end != digits.data() + digits.size())
      field.refuse(fmt::format("expected whole numbers in the parentheses of '{}'", type));
  }
  return numbers;
}

void apply_arguments(const Field& field, const std::vector<unsigned>& numbers, contract::Column& column) {
  const auto require = [&](bool holds, const char* form) {
    if (!holds) field.refuse(fmt::format("expected {}", form));
  };
  const bool has_one = numbers.size() == 1;
  switch (column.type) {
    case contract::Type::Integer:
      require(numbers.empty() || (has_one && (numbers[0] == 32 || numbers[0] == 64)), "integer or integer(32)");
      column.size = has_one && numbers[0] == 32 ? 32 : 0;
      return;
    case contract::Type::Text:
      require(numbers.empty() || (has_one && numbers[0] > 0), "text, or text(N) for at most N characters");
      column.size = has_one ? numbers[0] : 0;
      return;
    case contract::Type::Instant:
      require(numbers.empty() || (has_one && numbers[0] <= kMostFractionDigits),
              "0 to 6 digits of a second, as in instant(3)");
      column.scale = has_one ? numbers[0] : column.has_offsets ? kMostFractionDigits : 0;
      return;
    case contract::Type::Decimal:
      require(numbers.size() == 2 && numbers[0] >= std::max(numbers[1], 1U) && numbers[0] <= kMostDecimalDigits,
              "decimal(P,S), with 1 to 38 digits in all, of which S follow the point");
      column.size = numbers[0];
      column.scale = numbers[1];
      return;
    case contract::Type::Date:
    case contract::Type::Float:
    case contract::Type::Boolean:
      return require(numbers.empty(), "this type with no parentheses");
  }
}

}  // namespace

std::string contract_name(const Field& field) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const std::string& name = field.key();
  if (name.empty() || name.size() > 48 || !std::ranges::all_of(name, fits)) {
    field.refuse("a name has 1 to 48 letters, digits and underscores");
  }
  return name;
}

contract::Column read_contract_column(const Field& field, unsigned version) {
  const config_keys::Words& known = config_keys::kColumnTypes;
  std::string type = field.text();
  const bool nullable = type.starts_with("nullable ");
  if (nullable) type = trim(type.substr(type.find(' ')));
  const std::string word(trim(std::string_view(type).substr(0, type.find('('))));
  const auto found = std::ranges::find(known, word);
  if (found == known.end()) field.refuse(fmt::format("unknown type '{}'; {}", word, suggestion_for(word, known)));
  const auto listed = static_cast<contract::Type>(found - known.begin());
  if (version == 1 && (word != type || listed > contract::Type::Instant))
    field.refuse(fmt::format("the type '{}' needs contract: 2", type));
  contract::Column column{.name = contract_name(field),
                          .type = word == "utc" ? contract::Type::Instant : listed,
                          .nullable = nullable,
                          .has_offsets = word == "instant" && version > 1};
  apply_arguments(field, type_arguments(field, type), column);
  return column;
}

}  // namespace rerunproof

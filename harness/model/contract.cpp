#include "model/contract.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace rerunproof::contract {

bool Dataset::is_key(const std::string& column) const { return std::ranges::count(key, column) > 0; }

std::size_t Dataset::index_of(const std::string& column) const {
  return static_cast<std::size_t>(std::ranges::find(columns, column, &Column::name) - columns.begin());
}

std::string type_name(const Column& column) {
  const std::string prefix = column.nullable ? "nullable " : "";
  const std::string size = column.size == 0 ? "" : fmt::format("({})", column.size);
  switch (column.type) {
    case Type::Integer:
      return prefix + "integer" + size;
    case Type::Text:
      return prefix + "text" + size;
    case Type::Date:
      return prefix + "date";
    case Type::Instant:
      return fmt::format("{}{}({})", prefix, column.has_offsets ? "instant" : "utc", column.scale);
    case Type::Decimal:
      return fmt::format("{}decimal({},{})", prefix, column.size, column.scale);
    case Type::Float:
      return prefix + "float";
    case Type::Boolean:
      break;
  }
  return prefix + "boolean";
}

std::vector<Dataset> built_in_datasets(unsigned version) {
  const Column updated_at = {
      .name = "updated_at", .type = Type::Instant, .scale = version > 1 ? 6U : 0U, .has_offsets = version > 1};
  return {{.name = "orders",
           .columns = {{"order_id", Type::Integer},
                       {"customer_id", Type::Integer},
                       {"order_date", Type::Date},
                       {"total_cents", Type::Integer},
                       {.name = "coupon", .type = Type::Text, .nullable = true},
                       updated_at},
           .key = {"order_id"},
           .version = "updated_at",
           .partition = "order_date"},
          {.name = "customers",
           .columns = {{"customer_id", Type::Integer},
                       {"name", Type::Text},
                       {.name = "country", .type = Type::Text, .nullable = true},
                       updated_at},
           .key = {"customer_id"},
           .version = "updated_at"}};
}

const std::vector<std::string>& capability_names() {
  static const std::vector<std::string> names = {"manifest", "ledger", "id-reuse", "history", "watermark"};
  return names;
}

const std::string& name_of(Capability capability) {
  return capability_names().at(static_cast<std::size_t>(capability));
}

std::string name_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::Published:
      return "PUBLISHED";
    case Outcome::AlreadyPublished:
      return "ALREADY_PUBLISHED";
    case Outcome::Invalid:
      return "INVALID";
    case Outcome::Conflict:
      break;
  }
  return "CONFLICT";
}

std::optional<Outcome> outcome_of(const Mapping& mapping, bool succeeded, int status, const std::string& output) {
  const auto is_signalled = [&](Outcome outcome) {
    const auto found = mapping.signals.find(outcome);
    if (found == mapping.signals.end()) return outcome == Outcome::Published;
    const Signal& signal = found->second;
    return (signal.statuses.empty() || std::ranges::count(signal.statuses, status) > 0) &&
           (signal.word.empty() || has_word(output, signal.word));
  };
  if (succeeded) {
    if (is_signalled(Outcome::AlreadyPublished)) return Outcome::AlreadyPublished;
    return is_signalled(Outcome::Published) ? std::optional(Outcome::Published) : std::nullopt;
  }
  if (is_signalled(Outcome::Invalid) == is_signalled(Outcome::Conflict)) return std::nullopt;
  return is_signalled(Outcome::Invalid) ? Outcome::Invalid : Outcome::Conflict;
}

bool has_word(const std::string& text, const std::string& word) {
  const auto continues_at = [&](std::size_t at) {
    return at < text.size() && (text[at] == '_' || std::isalnum(static_cast<unsigned char>(text[at])) != 0);
  };
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !continues_at(at - 1)) && !continues_at(at + word.size())) return true;
  }
  return false;
}

std::string attempt_folder(const std::string& batch, unsigned attempt) {
  return "raw/batch_id=" + batch + "/attempt_id=" + std::to_string(attempt);
}

}  // namespace rerunproof::contract

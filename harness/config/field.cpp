#include "config/field.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/text.h"

namespace rerunproof {
namespace {
using Kind = YamlNode::Kind;

template <typename Number>
std::optional<Number> number_in(const std::string& text) {
  Number number{};
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

std::string suggestion_for(const std::string& word, const std::vector<std::string>& valid) {
  return fmt::format("did you mean '{}'? (valid: {})", nearest(word, valid), join(valid, ", "));
}

void Field::refuse(const std::string& cause) const {
  refuse_at(*file_, node_->line, name_.empty() ? cause : name_ + ": " + cause);
}

void Field::refuse_type(const std::string& wanted) const {
  constexpr std::size_t kLongestShown = 60;
  std::string found = "nothing";
  if (node_->kind == Kind::List) found = "a list";
  if (node_->kind == Kind::Mapping) found = "a mapping";
  if (node_->kind == Kind::Scalar) {
    // A DSN or a command may hold a password.
    const bool is_shown = node_->text.size() <= kLongestShown && node_->text.find_first_of("=@") == std::string::npos;
    found = is_shown ? "'" + node_->text + "'" : "text";
  }
  refuse(fmt::format("expected {}, found {}", wanted, found));
}

std::vector<Field> Field::entries() const {
  if (node_->kind != Kind::Mapping) refuse_type("a mapping (key: value)");
  std::vector<Field> entries;
  for (const YamlNode& child : node_->children) {
    entries.emplace_back(child, *file_, name_.empty() ? child.key : name_ + "." + child.key);
  }
  return entries;
}

std::optional<Field> Field::find(const std::string& key) const {
  for (const Field& entry : entries()) {
    if (entry.key() == key && entry.node().kind != Kind::Null) return entry;
  }
  return std::nullopt;
}

Field Field::require(const std::string& key, const std::string& example) const {
  if (const std::optional<Field> found = find(key)) return *found;
  refuse(fmt::format("'{}' is required, as in {}: {}", key, key, example));
}

void Field::allow_only(const std::vector<std::string>& keys) const {
  for (const Field& entry : entries()) {
    if (std::find(keys.begin(), keys.end(), entry.key()) != keys.end()) continue;
    if (name_.empty() && entry.key().starts_with("x-")) continue;
    Field(entry.node(), *file_, name_)
        .refuse(fmt::format("unknown key '{}'; {}", entry.key(), suggestion_for(entry.key(), keys)));
  }
}

std::vector<Field> Field::entries_of(const std::string& key) const {
  const std::optional<Field> field = find(key);
  return field ? field->entries() : std::vector<Field>();
}

std::vector<Field> Field::items_of(const std::string& key) const {
  const std::optional<Field> field = find(key);
  return field ? field->items() : std::vector<Field>();
}

std::vector<Field> Field::items() const {
  if (node_->kind != Kind::List) return {*this};
  std::vector<Field> items;
  for (const YamlNode& child : node_->children) items.emplace_back(child, *file_, name_);
  return items;
}

std::string Field::any_text() const {
  if (node_->kind != Kind::Scalar) refuse_type("text");
  return node_->text;
}

std::string Field::text() const {
  if (trim(any_text()).empty()) refuse("cannot be empty");
  return node_->text;
}

std::size_t Field::one_of(const std::vector<std::string>& words) const {
  const auto found = std::find(words.begin(), words.end(), lower_case(text()));
  if (found == words.end()) refuse(fmt::format("unknown value '{}'; {}", text(), suggestion_for(text(), words)));
  return static_cast<std::size_t>(found - words.begin());
}

bool Field::boolean() const {
  const std::string word = lower_case(node_->text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  refuse_type("true or false");
}

int Field::integer(int least, int most) const {
  const std::optional<int> value = number_in<int>(node_->text);
  if (!value || *value < least || *value > most) refuse_type(fmt::format("a whole number from {} to {}", least, most));
  return *value;
}

double Field::number() const {
  const std::optional<double> value = number_in<double>(node_->text);
  if (!value || !std::isfinite(*value)) refuse_type("a number such as 1.0e-9");
  return *value;
}

Duration Field::duration() const {
  const std::optional<Duration> value = parse_duration(node_->text);
  if (!value) refuse_type("a duration such as 90s, 5m, 3h or 7d");
  return *value;
}

Instant Field::instant() const {
  const std::optional<Instant> value = parse_instant(node_->text);
  if (!value) refuse_type("a time such as 2026-03-01T06:00:00Z");
  return *value;
}

Command Field::command() const {
  if (node_->kind == Kind::Scalar) return {{text()}, true};
  if (node_->kind != Kind::List) refuse_type("a command: text for sh, or a list of arguments");
  Command command;
  for (const Field& word : items()) command.words.push_back(command.words.empty() ? word.text() : word.any_text());
  if (!command) refuse("cannot be empty");
  return command;
}

}  // namespace rerunproof

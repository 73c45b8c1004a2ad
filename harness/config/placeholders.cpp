#include "config/placeholders.h"

#include <array>
#include <cctype>

#include "config/shell_script.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::array<std::string_view, 6> kNames = {"batch", "input", "attempt", "raw", "workspace", "dsn"};

std::string value_of(std::string_view name, const Placeholders& values) {
  const auto found = values.find(std::string(name));
  return found == values.end() ? "" : found->second;
}

}  // namespace

std::string variable_of(std::string_view name) { return "RERUNPROOF_" + upper_case(std::string(name)); }

std::map<std::string, std::string> environment_of(const Placeholders& values) {
  std::map<std::string, std::string> environment;
  for (const std::string_view name : kNames) environment[variable_of(name)] = value_of(name, values);
  return environment;
}

std::string_view placeholder_at(std::string_view text, std::size_t at) {
  if (at >= text.size() || text[at] != '{') return {};
  const char before = at > 0 ? text[at - 1] : ' ';
  const std::string_view rest = text.substr(at + 1);
  for (const std::string_view name : kNames) {
    if (!rest.starts_with(name) || !rest.substr(name.size()).starts_with('}')) continue;
    const bool is_template = before == '{' && rest.substr(name.size()).starts_with("}}");
    return before == '$' || is_template ? std::string_view() : name;
  }
  return {};
}

std::set<std::string> placeholders_in(std::string_view text) {
  std::set<std::string> names;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::string_view name = placeholder_at(text, at); !name.empty()) names.emplace(name);
  }
  return names;
}

std::string fill_in(const std::string& text, const Placeholders& values) {
  std::string filled;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view name = placeholder_at(text, at);
    filled += name.empty() ? text.substr(at, 1) : value_of(name, values);
    at += name.empty() ? 1 : name.size() + 2;
  }
  return filled;
}

std::vector<std::string> argv_of(const Command& command, const Placeholders& values) {
  if (command && command.is_script) return {"/bin/sh", "-c", with_references(command.words.front(), "sh", values)};
  std::vector<std::string> argv;
  std::vector<std::string> before;
  for (const std::string& word : command.words) {
    const std::string shell = shell_that_runs(before, word);
    argv.push_back(shell.empty() ? fill_in(word, values) : with_assignments(word, shell, values));
    before.push_back(word);
  }
  return argv;
}

}  // namespace rerunproof

#include "support/secrets.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/regex.hpp>
#include <cstring>
#include <random>
#include <set>

#include "model/text.h"
#include "support/guarded.h"

namespace rerunproof {
namespace {

constexpr std::size_t kShortestSecret = 4;    // Hiding every "1" or "no" would only garble the text.
constexpr std::size_t kShortestInAWord = 8;   // A shorter word is often a part of another by chance.
constexpr std::size_t kShortestKeyLine = 16;  // Of a secret with several lines, each of which may be printed alone.

// Matches the value as it is, and as a shell, JSON, SQL, HTML or a URL would spell it.
boost::regex spellings_of(const std::string& value) {
  if (is_ordinary_word(value)) return boost::regex(value.size() < kShortestInAWord ? "\\b" + value + "\\b" : value);
  const std::map<char, std::string> special = {{'\'', R"('\\''|'"'"'|''|)"},
                                               {'"', R"(""|)"},
                                               {' ', R"(\+|)"},
                                               {'\n', R"(\\n|)"},
                                               {'\t', R"(\\t|)"},
                                               {'\r', R"(\\r|)"}};
  std::string pattern;
  for (const char letter : value) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0) {
      pattern += letter;
      continue;
    }
    // One escape stands for all the bytes of a character, so the later ones may be absent.
    const bool continues = (byte & 0xc0U) == 0x80;
    pattern += fmt::format(R"((?:{0}&#?\w{{2,7}};|(?i:(?:%25|%|\\x|\\u00){1:02x})|{2}\\{{0,3}}\x{1:02x}){3})",
                           special.contains(letter) ? special.at(letter) : "", byte,
                           byte >= 0x80 ? R"(\\u[[:xdigit:]]{4}|\\[0-7]{3}|)" : "", continues ? "?" : "");
  }
  return boost::regex(pattern);
}

struct SecretList {
  struct Entry {
    boost::regex spellings;
    bool is_word = false;
  };

  SecretList() {
    for (const auto& [name, value] : own_variables()) {
      for (const std::string& secret : secrets_of_setting(name, value)) add(secret);
    }
  }

  void add(const std::string& value) {
    if (value.empty() || entries.contains(value)) return;
    entries[value] = {spellings_of(value), is_ordinary_word(value)};
    for (const std::string& line : split(replace_all(value, "\\n", "\n"), '\n')) {
      if (line.size() >= kShortestKeyLine && !line.starts_with("-----")) add(std::string(trim(line)));
    }
  }

  bool masks(const std::string& value) const {
    return value.size() >= kShortestSecret && !spared.contains(lower_case(value));
  }

  std::map<std::string, Entry> entries;
  std::set<std::string> spared = {"admin",    "duckdb",     "false",      "mariadb", "minio",  "mongo",
                                  "mongodb",  "mysql",      "none",       "null",    "pass",   "password",
                                  "postgres", "postgresql", "rerunproof", "root",    "secret", "sqlite",
                                  "test",     "throwaway",  "token",      "true"};
};

Guarded<SecretList>& secret_list() {
  static Guarded<SecretList> list;
  return list;
}

std::string starred(const std::string& text, std::vector<TextSpan> spans) {
  std::string masked;
  std::size_t done = 0;
  for (const TextSpan& span : united(std::move(spans))) {
    masked += text.substr(done, span.start - done) + "***";
    done = span.start + span.size;
  }
  return masked + text.substr(done);
}

}  // namespace

std::string random_hex(std::size_t bytes) {
  std::random_device source("/dev/urandom");
  std::string digits;
  while (digits.size() < 2 * bytes) digits += fmt::format("{:02x}", source() % 256);
  return digits;
}

std::map<std::string, std::string> own_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      variables.emplace(std::string(*entry, equals - *entry), equals + 1);
  }
  return variables;
}

void learn_secret(std::string value) { learn_secrets({std::move(value)}); }

void learn_secrets(const std::vector<std::string>& values) {
  const auto list = secret_list().lock();
  for (const std::string& value : values) list->add(value);
}

std::vector<std::string> known_secrets() {
  const auto list = secret_list().lock();
  std::vector<std::string> values;
  for (const auto& [value, entry] : list->entries) values.push_back(value);
  return values;
}

void spare_name(const std::string& name) {
  const auto list = secret_list().lock();
  for (const std::string& step : split(lower_case(name), '/')) {
    list->spared.insert(step);
    for (const std::string& part : split(step, '.')) list->spared.insert(part);
  }
}

bool is_worth_masking(const std::string& value) { return secret_list().lock()->masks(value); }

std::vector<TextSpan> listed_secrets_in(const std::string& text, bool with_ordinary_words) {
  std::vector<boost::regex> patterns;
  {
    const auto list = secret_list().lock();
    for (const auto& [value, entry] : list->entries) {
      if (list->masks(value) && (with_ordinary_words || !entry.is_word)) patterns.push_back(entry.spellings);
    }
  }
  std::vector<TextSpan> spans;
  for (const boost::regex& pattern : patterns) {
    for (boost::sregex_iterator match(text.begin(), text.end(), pattern); match != boost::sregex_iterator(); ++match)
      spans.push_back({static_cast<std::size_t>(match->position()), static_cast<std::size_t>(match->length())});
  }
  return united(std::move(spans));
}

std::string name_without_secrets(const std::string& name) { return starred(name, listed_secrets_in(name, false)); }

std::string without_secrets(const std::string& text) {
  if (text.empty()) return text;
  std::vector<TextSpan> spans = listed_secrets_in(text, true);
  std::ranges::copy(secret_places(text), std::back_inserter(spans));
  return starred(text, std::move(spans));
}

std::string without_password(const std::string& dsn) {
  static const boost::regex is_url(R"(^[\w+:]+://)");
  static const boost::regex in_url(R"((://[^\s:/@]*):[^\s/]+@)");
  static const boost::regex in_query(R"((ssl)?password=[^&]*&?)");
  static const boost::regex as_keyword(R"((ssl)?password\s*=\s*('(\\.|[^'\\])*'|(\\.|\S)*)\s*)");
  if (!boost::regex_search(dsn, is_url)) return std::string(trim(boost::regex_replace(dsn, as_keyword, "")));
  std::string url = boost::regex_replace(boost::regex_replace(dsn, in_url, "$1@"), in_query, "");
  if (url.ends_with('&') || url.ends_with('?')) url.pop_back();
  return url;
}

}  // namespace rerunproof

#include "support/secrets.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <regex>
#include <set>
#include <vector>

#include "model/text.h"
#include "support/guarded.h"

namespace rerunproof {
namespace {

constexpr std::size_t kShortestSecret = 4;  // Hiding every "1" or "no" would only garble the text.

bool names_a_secret(const std::string& variable) {
  static const std::vector<std::string> endings = {"password",   "passwd",  "passphrase",  "_pass",
                                                   "_pwd",       "token",   "secret",      "secret_key",
                                                   "access_key", "api_key", "private_key", "private_key_raw"};
  const std::string name = lower_case(variable);
  return std::ranges::any_of(endings, [&](const std::string& ending) { return name.ends_with(ending); });
}

// Repeats are bounded, since std::regex recurses on each letter.
const std::regex& url_password() {
  static const std::regex pattern(R"((://[^\s:/@]{0,256}):([^\s/]{1,512})@)");
  return pattern;
}

Guarded<std::set<std::string>>& learnt_secrets() {
  static Guarded<std::set<std::string>> values;
  return values;
}

}  // namespace

void learn_secret(std::string value) {
  if (!value.empty()) learnt_secrets().lock()->insert(std::move(value));
}

std::vector<std::string> known_secrets() {
  const auto values = learnt_secrets().lock();
  return {values->begin(), values->end()};
}

std::string random_hex(std::size_t bytes) {
  std::random_device source("/dev/urandom");
  std::string digits;
  while (digits.size() < 2 * bytes) digits += fmt::format("{:02x}", source() % 256);
  return digits;
}

std::string without_secrets(std::string text, const std::map<std::string, std::string>& env) {
  if (text.empty()) return text;
  std::vector<std::string> secrets = known_secrets();
  const auto collect = [&](const std::string& name, const std::string& value) {
    std::smatch in_url;
    if (names_a_secret(name)) secrets.push_back(value);
    if (value.find('@') != std::string::npos && std::regex_search(value, in_url, url_password()))
      secrets.push_back(in_url[2]);
  };
  for (const auto& [name, value] : env) collect(name, value);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '=')) collect(std::string(*entry, equals - *entry), equals + 1);
  }
  std::ranges::sort(secrets, std::greater(), &std::string::size);
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortestSecret) text = replace_all(std::move(text), secret, "***");
  }
  static const std::regex assigned(
      R"(((password|passwd|passphrase|token|secret|api_?key)(=|["']: ?)|bearer )('[^'\n]{0,512}'|"[^"\n]{0,512}"|[^\s&;,]{1,2000}))",
      std::regex::icase);
  return std::regex_replace(std::regex_replace(text, url_password(), "$1:***@"), assigned, "$1***");
}

std::string with_passwords_starred(const std::string& text) {
  // A value that starts with $ or { only says where the password is.
  static const std::regex in_url(R"((://[^\s:/@]{0,256}):[^\s/${][^\s/]{0,512}@)");
  static const std::regex assigned(R"((password=["']?)[^\s&;"'${]{1,512})", std::regex::icase);
  return std::regex_replace(std::regex_replace(text, in_url, "$1:***@"), assigned, "$1***");
}

std::string without_password(const std::string& dsn) {
  static const std::regex in_query(R"((ssl)?password=[^&]*&?)");
  static const std::regex as_keyword(R"((ssl)?password\s*=\s*('(\\.|[^'\\])*'|(\\.|\S)*)\s*)");
  if (!dsn.starts_with("postgres://") && !dsn.starts_with("postgresql://"))
    return std::string(trim(std::regex_replace(dsn, as_keyword, "")));
  std::string url = std::regex_replace(std::regex_replace(dsn, url_password(), "$1@"), in_query, "");
  if (url.ends_with('&') || url.ends_with('?')) url.pop_back();
  return url;
}

}  // namespace rerunproof

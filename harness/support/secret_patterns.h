#pragma once

#include <cstddef>
#include <string>
#include <vector>

// Tells a secret by its name, or by where it stands in a text.
namespace rerunproof {

struct TextSpan {
  std::size_t start = 0;
  std::size_t size = 0;

  auto operator<=>(const TextSpan&) const = default;
};

// In order, with those that overlap made one.
std::vector<TextSpan> united(std::vector<TextSpan> spans);

// Whether a variable, option or key of this name holds a secret, when it has this value.
bool is_secret_setting(const std::string& name, const std::string& value);

// A number, or a word such as people choose for names, too: postgres, Orders, etl_dev2.
bool is_ordinary_word(const std::string& value);

// The passwords in URLs, the paths of webhooks, what follows password= or --token, and so on. A value that only says
// where the secret is, such as $PASSWORD, is none.
std::vector<TextSpan> secret_places(const std::string& text);

// The same for each word of an argv.
std::vector<std::vector<TextSpan>> secret_places(const std::vector<std::string>& words);

// What stands in those places, both as it is written and with its escapes undone.
std::vector<std::string> secrets_in(const std::vector<std::string>& words);

// The value if it is secret, and any secrets within it.
std::vector<std::string> secrets_of_setting(const std::string& name, const std::string& value);

// What a shell or a settings file means by the text between a pair of quotes.
std::string without_escapes(const std::string& quoted_text);

}  // namespace rerunproof

#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace rerunproof::postgres {

struct Token {
  enum class Kind { Word, Text, Symbol };

  Kind kind = Kind::Symbol;
  // A word, in lower case unless it is quoted, and with its schema if it has one. Or a symbol's one character.
  std::string word;
  std::string_view source;  // A string as it is written, with its quotes.

  bool is_symbol(char letter) const { return kind == Kind::Symbol && word.front() == letter; }
  std::string content() const;  // Of a string.
};

// Cuts SQL into tokens, and leaves out comments.
class SqlScanner {
 public:
  explicit SqlScanner(std::string_view sql) : rest_(sql) {}

  std::optional<Token> next();

 private:
  std::string_view take(std::size_t count);
  std::string_view take_until(std::string_view end);
  std::size_t word_end(std::size_t from) const;
  void skip_comment();
  bool skip_string();
  std::string take_name();

  std::string_view rest_;
};

bool is_word_letter(char letter);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

// Whether one of these lower-case words stands anywhere in the text, even in a string or a comment. One that ends
// in a bracket counts only before a bracket.
bool mentions(std::string_view sql, std::initializer_list<std::string_view> words);

}  // namespace rerunproof::postgres

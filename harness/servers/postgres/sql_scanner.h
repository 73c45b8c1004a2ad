#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "servers/relay/sql_text.h"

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

}  // namespace rerunproof::postgres

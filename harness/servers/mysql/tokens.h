#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rerunproof::mysql {

struct Token {
  enum class Kind { Word, QuotedName, Text, Symbol };

  Kind kind = Kind::Symbol;
  std::string word;         // In lower case, and without quotes. Empty for a string.
  std::string_view source;  // As it is written.

  bool is(std::string_view keyword) const { return kind != Kind::QuotedName && word == keyword; }
  bool is_name() const { return kind == Kind::Word || kind == Kind::QuotedName; }
  // In its own case.
  std::string name() const;
};

// Cuts SQL into tokens, and leaves out comments. The text of one that the server runs, as in /*!40101 ... */, counts.
class Scanner {
 public:
  Scanner(std::string_view sql, bool has_backslash_escapes) : rest_(sql), has_escapes_(has_backslash_escapes) {}

  std::optional<Token> next();
  std::string_view rest() const { return rest_; }
  bool is_in_comment() const { return is_in_comment_; }

 private:
  std::string_view take(std::size_t count);
  bool skip_blank();
  std::size_t quoted_size() const;

  std::string_view rest_;
  bool has_escapes_;
  bool is_in_comment_ = false;
};

}  // namespace rerunproof::mysql

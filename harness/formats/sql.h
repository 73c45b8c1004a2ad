#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rerunproof {

enum class SqlDialect { Sqlite, Postgres, Mysql, MysqlWithoutEscapes };

struct SqlToken {
  enum class Kind { Word, QuotedName, Text, Symbol };

  Kind kind = Kind::Symbol;
  std::string word;         // In lower case, and without quotes. Empty for a string.
  std::string_view source;  // As it is written.

  bool is(std::string_view keyword) const { return kind != Kind::QuotedName && word == keyword; }
  bool is_name() const { return kind == Kind::Word || kind == Kind::QuotedName; }
  // In its own case, and without quotes.
  std::string name() const;
};

bool is_word_letter(char letter);

// Cuts SQL into tokens, and leaves out comments. The text of one that MySQL runs, as in /*!40101 ... */, counts.
class SqlScanner {
 public:
  SqlScanner(std::string_view sql, SqlDialect dialect) : rest_(sql), dialect_(dialect) {}

  std::optional<SqlToken> next();
  std::string_view rest() const { return rest_; }
  bool is_in_comment() const { return is_in_comment_; }

 private:
  bool is_mysql() const { return dialect_ >= SqlDialect::Mysql; }
  std::string_view take(std::size_t count);
  bool skip_blank();
  void skip_comment();
  std::size_t quoted_size(std::size_t opening, bool has_escapes) const;
  std::size_t string_size() const;

  std::string_view rest_;
  SqlDialect dialect_;
  bool is_in_comment_ = false;
};

}  // namespace rerunproof

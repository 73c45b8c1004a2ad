#include "formats/sql.h"

#include <algorithm>
#include <cctype>

#include "model/text.h"

namespace rerunproof {
namespace {

bool is_blank_in_sql(char letter) { return static_cast<unsigned char>(letter) <= ' '; }
bool is_name_letter(char letter) { return is_word_letter(letter) || letter == '$'; }
char closing_quote(char opening) { return opening == '[' ? ']' : opening; }

}  // namespace

bool is_word_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || byte >= 0x80;
}

std::string SqlToken::name() const {
  if (kind == Kind::Word || kind == Kind::Symbol) return std::string(source);
  const std::string quote(1, closing_quote(source.front()));
  return replace_all(std::string(source.substr(1, source.size() - 2)), quote + quote, quote);
}

std::optional<SqlToken> SqlScanner::next() {
  using Kind = SqlToken::Kind;
  while (!rest_.empty() && skip_blank()) {
  }
  if (rest_.empty()) return std::nullopt;
  if (const std::size_t size = string_size(); size > 0) return SqlToken{Kind::Text, "", take(size)};
  const std::string_view name_quotes = is_mysql() ? "`" : dialect_ == SqlDialect::Postgres ? "\"" : "\"`[";
  SqlToken token;
  if (name_quotes.find(rest_.front()) != std::string_view::npos) {
    token = {Kind::QuotedName, "", take(quoted_size(0, false))};
  } else if (is_name_letter(rest_.front())) {
    token = {Kind::Word, "", take(std::ranges::find_if_not(rest_, is_name_letter) - rest_.begin())};
  } else {
    token.source = take(is_mysql() && rest_.starts_with("->") ? 2 : 1);
  }
  token.word = lower_case(token.name());
  return token;
}

std::string_view SqlScanner::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

bool SqlScanner::skip_blank() {
  const bool has_dashes = rest_.starts_with("--") && (!is_mysql() || rest_.size() == 2 || is_blank_in_sql(rest_[2]));
  if (is_blank_in_sql(rest_.front())) {
    take(1);
  } else if (has_dashes || (is_mysql() && rest_.front() == '#')) {
    take(rest_.find('\n'));
  } else if (is_mysql() && (rest_.starts_with("/*!") || rest_.starts_with("/*M!"))) {
    take(rest_.find_first_not_of("0123456789", rest_.find('!') + 1));
    is_in_comment_ = true;
  } else if (rest_.starts_with("/*")) {
    skip_comment();
  } else if (is_in_comment_ && rest_.starts_with("*/")) {
    take(2);
    is_in_comment_ = false;
  } else {
    return false;
  }
  return true;
}

void SqlScanner::skip_comment() {
  take(2);
  for (int depth = 1; depth > 0 && !rest_.empty();) {
    const bool nests = dialect_ == SqlDialect::Postgres && rest_.starts_with("/*");
    const int step = nests ? 1 : -static_cast<int>(rest_.starts_with("*/"));
    depth += step;
    take(step == 0 ? 1 : 2);
  }
}

// A quote that is doubled stands for itself.
std::size_t SqlScanner::quoted_size(std::size_t opening, bool has_escapes) const {
  const char quote = closing_quote(rest_[opening]);
  for (std::size_t at = opening + 1; at < rest_.size(); ++at) {
    if (rest_[at] == '\\' && has_escapes) {
      ++at;
    } else if (rest_[at] == quote && (++at == rest_.size() || rest_[at] != quote)) {
      return at;
    }
  }
  return rest_.size();
}

// Zero if no string starts here.
std::size_t SqlScanner::string_size() const {
  if (rest_.front() == '\'' || (is_mysql() && rest_.front() == '"'))
    return quoted_size(0, dialect_ == SqlDialect::Mysql);
  if (dialect_ != SqlDialect::Postgres) return 0;
  if (rest_.starts_with("E'") || rest_.starts_with("e'")) return quoted_size(1, true);
  if (rest_.front() != '$') return 0;
  const std::string_view tag =
      rest_.substr(0, std::ranges::find_if_not(rest_.begin() + 1, rest_.end(), is_word_letter) - rest_.begin() + 1);
  if (tag.size() < 2 || !tag.ends_with('$')) return 0;
  const std::size_t end = rest_.find(tag, tag.size());
  return end == std::string_view::npos ? rest_.size() : end + tag.size();
}

}  // namespace rerunproof

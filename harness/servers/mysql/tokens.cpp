#include "servers/mysql/tokens.h"

#include <algorithm>

#include "model/text.h"
#include "servers/relay/sql_text.h"

namespace rerunproof::mysql {
namespace {

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }
bool is_name_letter(char letter) { return is_word_letter(letter) || letter == '$'; }

}  // namespace

std::string Token::name() const {
  if (kind == Kind::Word || kind == Kind::Symbol) return std::string(source);
  const std::string quote(source.substr(0, 1));
  return replace_all(std::string(source.substr(1, source.size() - 2)), quote + quote, quote);
}

std::optional<Token> Scanner::next() {
  while (!rest_.empty() && skip_blank()) {
  }
  if (rest_.empty()) return std::nullopt;
  Token token;
  if (rest_.front() == '\'' || rest_.front() == '"') return Token{Token::Kind::Text, "", take(quoted_size())};
  if (rest_.front() == '`') {
    token = {Token::Kind::QuotedName, "", take(quoted_size())};
  } else if (is_name_letter(rest_.front())) {
    token = {Token::Kind::Word, "", take(std::ranges::find_if_not(rest_, is_name_letter) - rest_.begin())};
  } else {
    token.source = take(rest_.starts_with("->") ? 2 : 1);
  }
  token.word = lower_case(token.name());
  return token;
}

std::string_view Scanner::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

bool Scanner::skip_blank() {
  if (is_blank(rest_.front())) {
    take(1);
  } else if (rest_.front() == '#' || (rest_.starts_with("--") && (rest_.size() == 2 || is_blank(rest_[2])))) {
    take(rest_.find('\n'));
  } else if (rest_.starts_with("/*!") || rest_.starts_with("/*M!")) {
    take(rest_.find_first_not_of("0123456789", rest_.find('!') + 1));
    is_in_comment_ = true;
  } else if (rest_.starts_with("/*")) {
    take(rest_.find("*/", 2));
    take(2);
  } else if (is_in_comment_ && rest_.starts_with("*/")) {
    take(2);
    is_in_comment_ = false;
  } else {
    return false;
  }
  return true;
}

std::size_t Scanner::quoted_size() const {
  const char quote = rest_.front();
  for (std::size_t at = 1; at < rest_.size(); ++at) {
    if (rest_[at] == '\\' && has_escapes_ && quote != '`') {
      ++at;
    } else if (rest_[at] == quote && (++at == rest_.size() || rest_[at] != quote)) {
      return at;
    }
  }
  return rest_.size();
}

}  // namespace rerunproof::mysql

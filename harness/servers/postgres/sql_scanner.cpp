#include "servers/postgres/sql_scanner.h"

#include <algorithm>
#include <cctype>

#include "model/text.h"

namespace rerunproof::postgres {

std::string Token::content() const {
  const bool has_dollars = source.starts_with('$');
  const std::size_t opening = (has_dollars ? source.find('$', 1) : source.find('\'')) + 1;
  const std::string_view closing = has_dollars ? source.substr(0, opening) : "'";
  std::string_view inside = source.substr(opening);
  if (inside.ends_with(closing)) inside.remove_suffix(closing.size());
  if (has_dollars) return std::string(inside);
  const std::string text = replace_all(std::string(inside), "''", "'");
  return source.starts_with('\'') ? text : replace_all(replace_all(text, "\\'", "'"), "\\n", "\n");
}

std::optional<Token> SqlScanner::next() {
  while (!rest_.empty()) {
    const std::string_view start = rest_;
    if (rest_.starts_with("--")) {
      take_until("\n");
    } else if (rest_.starts_with("/*")) {
      skip_comment();
    } else if (std::isspace(static_cast<unsigned char>(rest_.front())) != 0) {
      take(1);
    } else if (skip_string()) {
      return Token{.kind = Token::Kind::Text, .source = start.substr(0, start.size() - rest_.size())};
    } else if (rest_.starts_with('"') || is_word_letter(rest_.front())) {
      return Token{.kind = Token::Kind::Word, .word = take_name()};
    } else {
      return Token{.kind = Token::Kind::Symbol, .word = std::string(take(1))};
    }
  }
  return std::nullopt;
}

std::string_view SqlScanner::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view SqlScanner::take_until(std::string_view end) {
  const std::string_view taken = take(rest_.find(end));
  take(end.size());
  return taken;
}

std::size_t SqlScanner::word_end(std::size_t from) const {
  return std::find_if_not(rest_.begin() + from, rest_.end(), is_word_letter) - rest_.begin();
}

void SqlScanner::skip_comment() {
  int depth = 0;
  do {
    const int step = rest_.starts_with("/*") ? 1 : rest_.starts_with("*/") ? -1 : 0;
    depth += step;
    take(step == 0 ? 1 : 2);
  } while (depth > 0 && !rest_.empty());
}

bool SqlScanner::skip_string() {
  if (rest_.starts_with('$') && rest_.substr(word_end(1)).starts_with('$')) {
    take_until(take(word_end(1) + 1));
    return true;
  }
  const bool has_escapes = rest_.starts_with("E'") || rest_.starts_with("e'");
  if (!has_escapes && !rest_.starts_with('\'')) return false;
  take(has_escapes ? 2 : 1);
  while (!rest_.empty() && (!rest_.starts_with('\'') || rest_.starts_with("''")))
    take((has_escapes && rest_.starts_with('\\')) || rest_.starts_with('\'') ? 2 : 1);
  take(1);
  return true;
}

std::string SqlScanner::take_name() {
  std::string name;
  while (!rest_.empty()) {
    if (rest_.front() == '"') {
      take(1);
      name += take_until("\"");
    } else if (is_word_letter(rest_.front()) || is_one_of(rest_.substr(0, 1), {".", "$"})) {
      name += lower_case(take(word_end(1)));
    } else {
      break;
    }
  }
  return name;
}

}  // namespace rerunproof::postgres

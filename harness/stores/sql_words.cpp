#include "stores/sql_words.h"

#include <algorithm>

#include "formats/sql.h"

namespace rerunproof {
namespace {

int depth_change(const SqlWord& word) { return static_cast<int>(word.is("(")) - static_cast<int>(word.is(")")); }

}  // namespace

std::vector<SqlWord> sql_words(std::string_view sql) {
  std::vector<SqlWord> words;
  SqlScanner scanner(sql, SqlDialect::Sqlite);
  while (const std::optional<SqlToken> token = scanner.next()) {
    const bool is_text = token->kind == SqlToken::Kind::Text;
    words.push_back(
        {is_text ? "'" + token->name() + "'" : token->word, is_text || token->kind == SqlToken::Kind::QuotedName});
  }
  return words;
}

SqlWords starting_at(SqlWords words, std::string_view keyword) {
  return {std::ranges::find_if(words, [&](const SqlWord& word) { return word.is(keyword); }), words.end()};
}

SqlWords in_parentheses(SqlWords words) {
  words = starting_at(words, "(");
  int depth = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    depth += depth_change(words[i]);
    if (depth == 0) return words.subspan(1, i - 1);
  }
  return words;
}

std::vector<SqlWords> list_items(SqlWords words) {
  std::vector<SqlWords> items;
  int depth = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    depth += depth_change(words[i]);
    if (depth != 0 || !words[i].is(",")) continue;
    items.push_back(words.subspan(first, i - first));
    first = i + 1;
  }
  items.push_back(words.subspan(first));
  return items;
}

Digest digest_of_words(SqlWords words) {
  DigestBuilder builder;
  for (const SqlWord& word : words) builder.add(word.text);
  return builder.finish();
}

}  // namespace rerunproof

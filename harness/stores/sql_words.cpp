#include "stores/sql_words.h"

#include <algorithm>
#include <cctype>

#include "model/text.h"

namespace rerunproof {
namespace {

bool is_in_name(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

std::string_view take(std::string_view& sql, std::size_t count) {
  const std::string_view taken = sql.substr(0, count);
  sql.remove_prefix(taken.size());
  return taken;
}

void skip_past(std::string_view& sql, std::string_view end) {
  take(sql, sql.find(end));
  take(sql, end.size());
}

// A quote that is doubled stands for itself.
std::string take_quoted(std::string_view& sql) {
  const char opening = take(sql, 1).front();
  const char closing = opening == '[' ? ']' : opening;
  std::string text;
  while (true) {
    text += take(sql, sql.find(closing));
    take(sql, 1);
    if (!sql.starts_with(closing)) return text;
    text += take(sql, 1);
  }
}

int depth_change(const SqlWord& word) { return static_cast<int>(word.is("(")) - static_cast<int>(word.is(")")); }

}  // namespace

std::vector<SqlWord> sql_words(std::string_view sql) {
  std::vector<SqlWord> words;
  while (!sql.empty()) {
    const char first = sql.front();
    if (sql.starts_with("--") || sql.starts_with("/*")) {
      skip_past(sql, take(sql, 2) == "--" ? "\n" : "*/");
    } else if (first == '\'') {
      words.push_back({"'" + take_quoted(sql) + "'", true});
    } else if (first == '"' || first == '`' || first == '[') {
      words.push_back({lower_case(take_quoted(sql)), true});
    } else if (is_in_name(first)) {
      const auto length = std::ranges::find_if_not(sql, is_in_name) - sql.begin();
      words.push_back({lower_case(take(sql, static_cast<std::size_t>(length)))});
    } else if (const std::string_view sign = take(sql, 1); !trim(sign).empty()) {
      words.push_back({std::string(sign)});
    }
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

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/digest.h"

// Reads the definitions that SQLite and DuckDB keep as text, so that spacing, case, quoting and comments do not count.
namespace rerunproof {

struct SqlWord {
  std::string text;  // A keyword or a name in lower case, a string with its quotes, or one sign.
  bool is_quoted = false;

  bool is(std::string_view keyword) const { return !is_quoted && text == keyword; }
};
using SqlWords = std::span<const SqlWord>;

std::vector<SqlWord> sql_words(std::string_view sql);

// From the first such keyword or sign to the end. Empty if there is none.
SqlWords starting_at(SqlWords words, std::string_view keyword);

// What the first pair of parentheses holds.
SqlWords in_parentheses(SqlWords words);

// Splits at the commas that are not in parentheses.
std::vector<SqlWords> list_items(SqlWords words);

Digest digest_of_words(SqlWords words);

}  // namespace rerunproof

#include "servers/mysql/insertions.h"

#include <algorithm>

#include "model/text.h"
#include "servers/relay/sql_text.h"

namespace rerunproof::mysql {
namespace {

using Tokens = std::span<const SqlToken>;

constexpr std::size_t kMostInsertions = 256;
constexpr const char* kEveryColumn = "*";

bool is_at(Tokens rest, std::initializer_list<std::string_view> words) {
  return !rest.empty() && rest[0].kind != SqlToken::Kind::QuotedName && is_one_of(rest[0].word, words);
}

bool skip(Tokens& rest, std::initializer_list<std::string_view> words) {
  if (!is_at(rest, words)) return false;
  rest = rest.subspan(1);
  return true;
}

// Up to and with the bracket or the word that ends the list.
std::vector<Tokens> take_list(Tokens& rest) {
  std::vector<Tokens> items;
  for (bool has_more = true; has_more;) {
    const Tokens start = rest;
    for (int depth = 0; !rest.empty() && (depth > 0 || !is_at(rest, {",", ")", ";", "from", "on"}));) {
      depth += is_at(rest, {"("}) ? 1 : is_at(rest, {")"}) ? -1 : 0;
      rest = rest.subspan(1);
    }
    if (start.size() > rest.size()) items.push_back(start.first(start.size() - rest.size()));
    has_more = skip(rest, {","});
  }
  skip(rest, {")"});
  return items;
}

std::string name_of(const SqlToken& token) { return lower_case(token.name()); }

// `rest` follows the table's name. `is_load` is for LOAD DATA, whose columns come after its other clauses.
std::vector<std::string> supplied_columns(Tokens rest, bool is_load) {
  while (is_load && !rest.empty() && !is_at(rest, {"(", "set"})) {
    if (!skip(rest, {"character"}) || !rest.empty()) rest = rest.subspan(1);
  }
  std::vector<Tokens> names;
  const bool has_names = rest.size() > 1 && !is_at(rest.subspan(1), {"select", "with"}) && skip(rest, {"("});
  if (has_names) names = take_list(rest);
  if (is_load && !has_names) return {kEveryColumn};
  std::vector<Tokens> values;
  if (skip(rest, {"set"})) {
    for (const Tokens assignment : take_list(rest)) {
      values.resize(names.size());
      names.push_back(assignment.first(1));
      values.push_back(assignment.subspan(std::min<std::size_t>(assignment.size(), 2)));
    }
  } else if ((skip(rest, {"values", "value"}) && skip(rest, {"("})) || skip(rest, {"select"})) {
    values = take_list(rest);
    const auto is_star = [](Tokens value) { return value.back().is("*"); };
    if (std::ranges::any_of(values, is_star)) values.clear();
    if (names.empty() && values.empty() && !has_names) return {kEveryColumn};
  } else if (!has_names) {
    return {kEveryColumn};
  }
  std::vector<std::string> supplied;
  for (std::size_t at = 0; at < (names.empty() ? values.size() : names.size()); ++at) {
    const bool is_left = at < values.size() && values[at].size() == 1 && is_at(values[at], {"null", "default"});
    if (!is_left) supplied.push_back(names.empty() ? "#" + std::to_string(at) : name_of(names[at].back()));
  }
  return supplied;
}

}  // namespace

std::vector<Insertion> insertions_in(Tokens tokens) {
  std::vector<Insertion> found;
  const bool is_load = is_at(tokens, {"load"});
  while (!tokens.empty() && found.size() < kMostInsertions) {
    Tokens rest = tokens;
    tokens = tokens.subspan(1);
    if (is_load ? !skip(rest, {"table"}) : !skip(rest, {"insert", "replace"})) continue;
    while (skip(rest, {"low_priority", "high_priority", "delayed", "ignore", "into"})) {
    }
    if (rest.size() > 2 && rest[1].is(".")) rest = rest.subspan(2);
    if (rest.empty() || rest[0].kind == SqlToken::Kind::Symbol) continue;
    Insertion& insertion = found.emplace_back(supplied_columns(rest.subspan(1), is_load));
    insertion.insert(insertion.begin(), name_of(rest[0]));
  }
  return found;
}

bool is_left_out(const std::set<Insertion>& insertions, const std::string& table, const std::string& column,
                 std::size_t position) {
  const Insertion spellings = {kEveryColumn, lower_case(column), "#" + std::to_string(position)};
  return std::ranges::any_of(insertions, [&, name = lower_case(table)](const Insertion& insertion) {
    return insertion.front() == name && std::find_first_of(insertion.begin() + 1, insertion.end(), spellings.begin(),
                                                           spellings.end()) == insertion.end();
  });
}

}  // namespace rerunproof::mysql

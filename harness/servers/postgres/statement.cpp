#include "servers/postgres/statement.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "formats/sql.h"
#include "model/text.h"
#include "servers/relay/sql_text.h"

namespace rerunproof::postgres {
namespace {

constexpr std::size_t kWordsKept = 8;

using Words = std::vector<std::string>;

// The first few words of the next statement. Comments, strings and schemas are no words. Empty at the end.
Words next_statement(SqlScanner& scanner) {
  Words words;
  while (const std::optional<SqlToken> token = scanner.next()) {
    if (token->is(";") && !words.empty()) break;
    const bool is_word =
        (token->is_name() && !token->word.empty() && !scanner.rest().starts_with('.')) || token->is("(");
    if (!is_word || words.size() == kWordsKept) continue;
    words.push_back(token->kind == SqlToken::Kind::QuotedName ? token->name() : token->word);
  }
  return words;
}

std::string label_of(const Words& words) {
  if (words[0] == "(") return "SELECT";
  const std::string verb = upper_case(stable_name(words[0]));
  const auto object = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
    return !is_one_of(word, {"into", "from", "only", "or", "replace", "temp", "temporary", "unlogged", "unique"});
  });
  if (object == words.end() || *object == "(") return verb;
  if (is_one_of(verb, {"CREATE", "ALTER", "DROP"})) return verb + " " + upper_case(stable_name(*object));
  if (!is_one_of(verb, {"INSERT", "UPDATE", "DELETE", "MERGE", "COPY", "TRUNCATE", "CALL"})) return verb;
  return verb + " " + stable_name(*object == "table" && object + 1 != words.end() ? object[1] : *object);
}

bool mentions_clock(std::string_view sql) {
  return mentions(sql, {"age(", "now", "today", "yesterday", "tomorrow", "current_date", "current_time",
                        "current_timestamp", "localtime", "localtimestamp", "clock_timestamp", "statement_timestamp",
                        "transaction_timestamp", "timeofday"});
}

bool mentions_files(std::string_view sql) {
  return mentions(sql, {"pg_read_file", "pg_read_binary_file", "pg_ls_dir", "lo_import", "lo_export", "file_fdw"}) ||
         (mentions(sql, {"copy"}) && !mentions(sql, {"stdin", "stdout"}));
}

// A SELECT may take a message from a queue, or advance a slot.
bool calls_an_unknown_function(std::string_view sql) {
  SqlScanner scanner(sql, SqlDialect::Postgres);
  std::string last;
  while (const std::optional<SqlToken> token = scanner.next()) {
    if (token->is("(") && !is_one_of(last, {"", "select", "from", "join", "where", "on", "and", "or", "not", "in",
                                            "any", "exists", "as", "cast", "coalesce", "count", "max", "min", "sum"}))
      return true;
    last = last == "." ? last + token->word : token->word;
  }
  return false;
}

}  // namespace

Statement parse_statement(std::string_view sql) {
  Statement statement = {.mentions_clock = mentions_clock(sql), .mentions_files = mentions_files(sql)};
  SqlScanner scanner(sql, SqlDialect::Postgres);
  bool is_call = false;
  std::size_t count = 0;
  for (Words words; !(words = next_statement(scanner)).empty(); ++count) {
    if (count == 0) statement.label = label_of(words);
    if (count == 0) statement.removes = is_one_of(words[0], {"delete", "truncate"});
    is_call = words[0] == "call" || (words[0] == "do" && mentions(sql, {"commit", "rollback", "call"}));
    statement.commits_midway = statement.ends_transaction;
    if (words[0] == "copy") statement.copy_label = label_of(words);
    if (is_one_of(words[0], {"begin", "start"})) statement.leaves_transaction = true;
    if (is_one_of(words[0], {"commit", "end", "rollback", "abort"}) ||
        (words[0] == "prepare" && words.size() > 1 && words[1] == "transaction")) {
      statement.ends_transaction = true;
      statement.leaves_transaction = false;
    }
  }
  // The server lets a body commit only if its statement comes alone.
  if (count == 1) statement.commits_midway = is_call;
  if (count > 1) statement.label += fmt::format(" and {} more", count - 1);
  statement.only_reads = statement.label == "SELECT" && !calls_an_unknown_function(sql);
  return statement;
}

}  // namespace rerunproof::postgres

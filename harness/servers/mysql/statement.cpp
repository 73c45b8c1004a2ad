#include "servers/mysql/statement.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "servers/relay/sql_text.h"

namespace rerunproof::mysql {
namespace {

constexpr std::size_t kHeadTokens = 16;
constexpr std::size_t kTokensKept = 20'000;  // An INSERT may have millions.

using Words = std::initializer_list<std::string_view>;
using TokenList = std::vector<SqlToken>;

bool is_any(const SqlToken& token, Words words) {
  return token.kind != SqlToken::Kind::QuotedName && is_one_of(token.word, words);
}

bool has_any(const TokenList& tokens, Words words) {
  return std::ranges::any_of(tokens, [&](const SqlToken& token) { return is_any(token, words); });
}

bool may_have_a_body(const TokenList& head) {
  if (head.size() < 2) return false;
  if (is_any(head[0], {"create", "alter"})) {
    const auto object = std::ranges::find_if(head, [](const SqlToken& token) {
      return is_any(token, {"table", "view", "index", "procedure", "function", "trigger", "event", "package"});
    });
    return object != head.end() && !is_any(*object, {"table", "view", "index"});
  }
  return head[1].is(":") || (head[0].is("begin") && !head[1].is("work")) ||
         is_any(head[0], {"if", "case", "loop", "while", "repeat", "for", "declare"});
}

std::string label_of(const TokenList& tokens) {
  if (!tokens[0].is_name()) return "SELECT";
  const std::string verb = upper_case(stable_name(tokens[0].word));
  auto object = tokens.begin() + 1;
  if (is_one_of(verb, {"CREATE", "ALTER", "DROP"})) {
    object = std::find_if(object, tokens.end(), [](const SqlToken& token) {
      return is_any(token, {"table", "view", "index", "procedure", "function", "trigger", "event", "database", "schema",
                            "user", "role", "sequence"});
    });
    return object == tokens.end() ? verb : verb + " " + upper_case(object->word);
  }
  if (!is_one_of(verb, {"INSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE", "CALL", "LOAD"})) return verb;
  if (verb == "LOAD") object = std::ranges::find(tokens, "table", &SqlToken::word);
  object = std::find_if_not(object, tokens.end(), [](const SqlToken& token) {
    return is_any(token, {"into", "from", "table", "ignore", "low_priority", "high_priority", "delayed", "quick"});
  });
  if (tokens.end() - object > 2 && object[1].is(".")) object += 2;
  return object == tokens.end() || !object->is_name() ? verb : verb + " " + stable_name(object->word);
}

Statement::Kind kind_of(const TokenList& tokens) {
  using enum Statement::Kind;
  const SqlToken& verb = tokens[0];
  const auto has_more = [&](const SqlToken& token) { return token.is(";") && !tokens.back().is(";"); };
  if (may_have_a_body({tokens.begin(), tokens.begin() + std::min(tokens.size(), kHeadTokens)}) ||
      std::ranges::any_of(tokens, has_more))
    return Other;
  if (is_any(verb, {"show", "use", "describe", "desc", "explain", "help", "prepare", "deallocate"})) return Session;
  if (is_any(verb, {"select", "(", "do", "values"})) return has_any(tokens, {"from", "(", "next"}) ? Read : Session;
  if (verb.is("with")) return has_any(tokens, {"insert", "update", "delete"}) ? Write : Read;
  if (is_any(verb, {"insert", "replace", "update", "delete", "load", "savepoint", "release"})) return Write;
  if (verb.is("rollback") && has_any(tokens, {"to"})) return Write;
  if (is_any(verb, {"begin", "commit", "rollback", "lock", "unlock"})) return Transaction;
  if (verb.is("start") && has_any(tokens, {"transaction"})) return Transaction;
  if (!verb.is("set") || has_any(tokens, {"global", "password", "statement", "role"})) return Other;
  if (has_any(tokens, {"autocommit"})) return Transaction;
  return has_any(tokens, {"("}) && !has_any(tokens, {"sql_mode"}) ? Read : Session;
}

// What the token at this place shows, given those before it.
std::string mysql_only_at(const TokenList& recent) {
  const SqlToken& token = recent.back();
  const auto follows = [&](std::size_t back, std::string_view word) {
    return recent.size() > back && recent[recent.size() - 1 - back].is(word);
  };
  if (token.is("->")) return "the JSON operators -> and ->>";
  if (token.source.size() < 64 && token.source.find("utf8mb4_0900_") != std::string_view::npos)
    return "a collation of the utf8mb4_0900 family";
  if (token.is("duplicate") && follows(3, "as")) return "a row alias, as in INSERT ... AS new";
  if (token.is("json") && follows(1, "as")) return "CAST(... AS JSON)";
  if (token.is("of") && follows(1, "member")) return "MEMBER OF";
  if (token.is("share") && follows(1, "for")) return "FOR SHARE";
  if (is_any(token, {"lateral", "persist", "uuid_to_bin", "bin_to_uuid", "any_value", "regexp_like", "grouping",
                     "caching_sha2_password", "transaction_isolation", "max_execution_time"}))
    return upper_case(token.word);
  return "";
}

// Looks at every token, and returns the first ones.
SqlDialect dialect_of(bool has_escapes) { return has_escapes ? SqlDialect::Mysql : SqlDialect::MysqlWithoutEscapes; }

TokenList scan(std::string_view sql, bool has_escapes, Statement& statement) {
  TokenList tokens;
  TokenList recent;
  SqlScanner scanner(sql, dialect_of(has_escapes));
  while (std::optional<SqlToken> token = scanner.next()) {
    if (tokens.size() < kTokensKept) tokens.push_back(*token);
    if (is_any(*token, {"outfile", "dumpfile", "load_file"}) ||
        (token->is("infile") && !recent.empty() && !recent.back().is("local")))
      statement.uses_server_files = true;
    if (recent.size() == 4) recent.erase(recent.begin());
    recent.push_back(std::move(*token));
    if (statement.mysql_only.empty()) statement.mysql_only = mysql_only_at(recent);
  }
  return tokens;
}

std::string refusal_of(const TokenList& tokens, std::string_view sql) {
  if (tokens[0].is("shutdown")) return "a pipeline may not shut its throwaway server down";
  if (mentions(sql, {"general_log_file", "slow_query_log_file", "log_slow_query_file"}))
    return "a pipeline may not move the logs of its throwaway server";
  return "";
}

}  // namespace

std::string_view take_statement(std::string_view& sql, bool has_backslash_escapes) {
  SqlScanner scanner(sql, dialect_of(has_backslash_escapes));
  TokenList head;
  for (std::optional<SqlToken> token; (token = scanner.next()) && (!token->is(";") || scanner.is_in_comment());) {
    if (head.size() < kHeadTokens) head.push_back(*token);
  }
  const std::string_view first = sql.substr(0, sql.size() - scanner.rest().size());
  if (may_have_a_body(head)) return std::exchange(sql, {});
  std::optional<SqlToken> next;
  while ((next = scanner.next()) && next->is(";")) {
  }
  sql.remove_prefix(next ? first.size() : sql.size());
  return first;
}

Statement parse_statement(std::string_view sql, bool has_backslash_escapes) {
  Statement statement;
  TokenList tokens = scan(sql, has_backslash_escapes, statement);
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  if (tokens.empty()) return {.kind = Statement::Kind::Session};
  statement.kind = kind_of(tokens);
  statement.label = label_of(tokens);
  statement.is_idle_between_transactions =
      statement.kind == Statement::Kind::Transaction && is_any(tokens[0], {"rollback", "set"});
  statement.removes = is_any(tokens[0], {"delete", "truncate"});
  if (tokens[0].is("use") && tokens.size() == 2) statement.used_database = tokens[1].name();
  statement.insertions = insertions_in(tokens);
  statement.mentions_clock =
      mentions(sql, {"now(", "sysdate(", "curdate(", "curtime(", "unix_timestamp(", "current_date", "current_time",
                     "current_timestamp", "localtime", "localtimestamp", "utc_date", "utc_time", "utc_timestamp"});
  if (statement.kind == Statement::Kind::Other) statement.refusal = refusal_of(tokens, sql);
  if (!statement.refusal.empty())
    statement.rewritten = fmt::format("signal sqlstate '42000' set message_text = 'rerunproof: {}'", statement.refusal);
  // MySQL's own drivers ask for its default collation as they connect.
  if (tokens.size() == 5 && tokens[1].is("names") && !statement.mysql_only.empty())
    statement.rewritten = "set names utf8mb4";
  return statement;
}

}  // namespace rerunproof::mysql

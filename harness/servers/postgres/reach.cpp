#include "servers/postgres/reach.h"

#include <algorithm>
#include <span>
#include <vector>

#include "servers/postgres/sql_scanner.h"

namespace rerunproof::postgres {
namespace {

constexpr int kDeepestString = 4;

// Schema, name, whether the name is found without the schema, some SQL, and what must be done to the object to run
// that.
constexpr const char* kDefinitions = R"(
with definition(relation, text, action) as (
  select oid, pg_get_viewdef(oid), 'use' from pg_class where oid >= 16384 and relkind = 'v'
  union all select tgrelid, pg_get_triggerdef(oid), 'change' from pg_trigger where not tgisinternal)
select nspname, relname, pg_table_is_visible(c.oid), text, action
  from definition join pg_class c on c.oid = relation join pg_namespace n on n.oid = relnamespace
union all select nspname, proname, true, pg_get_functiondef(p.oid), 'call'
  from pg_proc p join pg_namespace n on n.oid = pronamespace join pg_language l on l.oid = prolang
  where p.oid >= 16384 and prokind in ('f', 'p') and lanname not in ('c', 'internal'))";

// The same, with the wrapper's name for the SQL.
constexpr const char* kForeignTables = R"(
select nspname, relname, pg_table_is_visible(c.oid), fdwname
from pg_foreign_table join pg_class c on c.oid = ftrelid join pg_namespace n on n.oid = relnamespace
  join pg_foreign_server s on s.oid = ftserver join pg_foreign_data_wrapper w on w.oid = srvfdw)";
enum ObjectField { kObjectSchema, kObjectName, kObjectIsVisible, kObjectText, kObjectAction };

using Tokens = std::vector<Token>;
using Clause = std::span<const Token>;

std::string_view bare(std::string_view name) { return name.substr(name.rfind('.') + 1); }

std::optional<Reach> reach_of_built_in(std::string_view name) {
  if (is_one_of(name, {"lo_export", "pg_file_write", "pg_file_rename", "pg_file_unlink"})) return Reach::WritesFile;
  if (is_one_of(name, {"lo_import", "pg_read_file", "pg_read_binary_file", "pg_ls_dir", "pg_stat_file", "plpython3u",
                       "plperlu", "pltclu", "plsh"}))
    return Reach::ReadsFile;
  if (is_one_of(name, {"pg_create_physical_replication_slot", "pg_create_logical_replication_slot",
                       "pg_copy_physical_replication_slot", "pg_copy_logical_replication_slot",
                       "pg_drop_replication_slot", "pg_replication_slot_advance", "pg_replication_origin_create",
                       "pg_replication_origin_drop", "pg_replication_origin_advance", "pg_stat_reset_shared"}))
    return Reach::ChangesCluster;
  if (is_one_of(name, {"dblink", "dblink_open", "dblink_send_query"})) return Reach::UsesOtherServer;
  if (name == "dblink_exec") return Reach::ChangesOtherServer;
  if (is_one_of(name, {"pg_terminate_backend", "pg_cancel_backend"})) return Reach::EndsSessions;
  if (name == "pg_prepared_xacts") return Reach::UsesPreparedTransactions;
  return std::nullopt;
}

Reach reach_of_wrapper(std::string_view name) { return name == "file_fdw" ? Reach::ReadsFile : Reach::UsesOtherServer; }

bool may_reach(std::string_view verb) {
  return is_one_of(verb, {"create", "alter", "drop", "copy", "grant", "revoke", "comment", "security", "reassign",
                          "prepare", "commit", "rollback", "do"});
}

std::string_view word_at(Clause clause, std::size_t index) {
  return index < clause.size() && clause[index].kind == Token::Kind::Word ? clause[index].word : std::string_view();
}

// The place of the first of these words outside brackets, or the end.
std::size_t find_word(Clause clause, std::initializer_list<std::string_view> words) {
  int depth = 0;
  for (std::size_t i = 0; i < clause.size(); ++i) {
    depth += static_cast<int>(clause[i].is_symbol('(')) - static_cast<int>(clause[i].is_symbol(')'));
    if (depth <= 0 && is_one_of(word_at(clause, i), words)) return i;
  }
  return clause.size();
}

// Adds a body's tokens, and after each string that may be run, those of the string.
void add_tokens(Tokens& tokens, std::string_view code, bool opens_strings, int depth) {
  SqlScanner scanner(code);
  bool is_message = false;
  while (const std::optional<Token> token = scanner.next()) {
    is_message = (is_message || token->word == "raise") && !token->is_symbol(';');
    tokens.push_back({.kind = token->kind, .word = token->word});
    if (token->kind == Token::Kind::Text && opens_strings && !is_message && depth < kDeepestString)
      add_tokens(tokens, token->content(), true, depth + 1);
  }
}

class Search {
 public:
  Search(const std::string& own_database, const KnownObjects& known) : own_database_(own_database), known_(known) {}

  Reaches in_sql(std::string_view sql) {
    SqlScanner scanner(sql);
    for (Tokens statement; !(statement = next_statement(scanner)).empty();) {
      see_statement(statement, false);
      const std::size_t object = word_at(statement, 1) == "or" ? 3 : 1;
      const bool has_body =
          word_at(statement, 0) == "do" ||
          (word_at(statement, 0) == "create" && is_one_of(word_at(statement, object), {"function", "procedure"}));
      for (const Token& token : statement) {
        if (has_body && token.kind == Token::Kind::Text) see_body(token.content());
      }
    }
    return found_;
  }

 private:
  // Of a statement that may hold any amount of data, only the first token is kept.
  Tokens next_statement(SqlScanner& scanner) {
    Tokens tokens;
    bool keeps_all = true;
    while (std::optional<Token> token = scanner.next()) {
      see_token(*token);
      if (token->is_symbol(';') && !tokens.empty()) break;
      if (token->is_symbol(';') || !keeps_all) continue;
      keeps_all = !tokens.empty() || may_reach(token->word);
      tokens.push_back(std::move(*token));
    }
    return tokens;
  }

  void see_body(const std::string& code) {
    Tokens tokens;
    add_tokens(tokens, code, mentions(code, {"execute"}), 0);
    for (auto token = tokens.begin(); token != tokens.end(); ++token) {
      see_token(*token);
      const bool starts = token == tokens.begin() || token[-1].kind == Token::Kind::Text ||
                          is_one_of(token[-1].word, {";", "begin", "then", "else", "loop"});
      if (starts && may_reach(token->word))
        see_statement({token, std::find_if(token, tokens.end(), [](const Token& it) { return it.is_symbol(';'); })},
                      true);
    }
  }

  void see_token(const Token& token) {
    if (token.is_symbol('(')) add_known(known_.called, previous_);
    if (token.kind != Token::Kind::Word) previous_.clear();
    if (token.kind != Token::Kind::Word || is_one_of(token.word, {"only", "table"})) return;
    const std::string& name = token.word;
    if (const auto reach = reach_of_built_in(bare(name)); reach && !is_one_of(previous_, {"extension", "exists"}))
      found_.insert(*reach);
    add_known(known_.used, name);
    if (is_one_of(previous_, {"into", "update", "truncate", "delete", "copy"})) {
      add_known(known_.changed, name);
      if (is_one_of(bare(name),
                    {"pg_database", "pg_authid", "pg_auth_members", "pg_db_role_setting", "pg_tablespace"}) &&
          previous_ != "copy")
        found_.insert(Reach::ChangesCluster);
    }
    if (name != "from" || previous_ != "delete") previous_ = name;
  }

  void add_known(const KnownObjects::ByName& objects, const std::string& name) {
    if (const auto known = objects.find(name); known != objects.end())
      found_.insert(known->second.begin(), known->second.end());
  }

  void see_statement(Clause statement, bool in_body) {
    const std::string_view verb = word_at(statement, 0);
    const std::string_view object = word_at(statement, 1);
    if (verb == "copy") see_copy(statement);
    if (changes_cluster(statement, in_body)) found_.insert(Reach::ChangesCluster);
    if (verb == "create" && is_one_of(object, {"tablespace", "subscription"})) found_.insert(Reach::LeavesCluster);
    if (verb == "create" && object == "server")
      found_.insert(reach_of_wrapper(word_at(statement, find_word(statement, {"wrapper"}) + 1)));
    const bool ends_transaction = is_one_of(verb, {"commit", "rollback"});
    if ((verb == "prepare" && object == "transaction") || (ends_transaction && object == "prepared"))
      found_.insert(Reach::UsesPreparedTransactions);
    if (in_body && ends_transaction) found_.insert(Reach::CommitsInBody);
  }

  // A file's name is a string, or else is being put together, and so is no word.
  void see_copy(Clause statement) {
    const std::size_t direction = find_word(statement, {"to", "from"});
    if (direction == statement.size()) return;
    const std::string_view place = word_at(statement, direction + 1);
    if (place == "program" || (place.empty() && word_at(statement, direction) == "to")) {
      found_.insert(Reach::WritesFile);
    } else if (place.empty()) {
      found_.insert(Reach::ReadsFile);
    }
  }

  bool changes_cluster(Clause statement, bool in_body) const {
    const std::string_view verb = word_at(statement, 0);
    const std::string_view object = word_at(statement, 1);
    if (is_one_of(verb, {"reassign", "drop"}) && object == "owned") return true;
    if (is_one_of(verb, {"grant", "revoke", "comment", "security"})) {
      const std::size_t on = find_word(statement, {"on"});
      const bool is_grant = is_one_of(verb, {"grant", "revoke"});
      if (on == statement.size()) return is_grant && find_word(statement, {"to", "from"}) < statement.size();
      const bool is_table_name = is_one_of(word_at(statement, on + 2), {"to", "from"});
      return is_one_of(word_at(statement, on + 1), {"database", "role", "tablespace", "parameter"}) && !is_table_name &&
             !names_own_database(statement, on + 1, {"to", "from", "is"});
    }
    if (!is_one_of(verb, {"create", "alter", "drop"}) || word_at(statement, 2) == "mapping") return false;
    if (verb == "alter" && names_own_database(statement, find_word(statement, {"database"}), {"set", "reset"}))
      return false;
    if (!is_one_of(object, {"role", "user", "group"}))
      return is_one_of(object, {"database", "tablespace", "system", "subscription"});
    // A body makes a role if it is missing. For one that exists, that does nothing, or fails.
    return !(in_body && verb == "create" && known_.roles.contains(std::string(word_at(statement, 2))));
  }

  bool names_own_database(Clause statement, std::size_t at, std::initializer_list<std::string_view> next) const {
    return word_at(statement, at) == "database" && word_at(statement, at + 1) == own_database_ &&
           is_one_of(word_at(statement, at + 2), next);
  }

  const std::string& own_database_;
  const KnownObjects& known_;
  std::string previous_;
  Reaches found_;
};

std::vector<std::string> names_of(const std::vector<std::string>& row) {
  std::vector<std::string> names = {row[kObjectSchema] + "." + row[kObjectName]};
  if (row[kObjectIsVisible] == "t") names.push_back(row[kObjectName]);
  return names;
}

}  // namespace

Reaches reach_of(std::string_view sql, const std::string& own_database, const KnownObjects& known) {
  return Search(own_database, known).in_sql(sql);
}

KnownObjects read_known_objects(Connection& database) {
  KnownObjects known;
  for (const auto& row : database.run("select rolname from pg_roles")) known.roles.insert(row.front());
  for (const auto& row : database.run(kForeignTables)) {
    for (const std::string& name : names_of(row)) {
      known.used[name].insert(reach_of_wrapper(row[kObjectText]));
      if (reach_of_wrapper(row[kObjectText]) == Reach::UsesOtherServer)
        known.changed[name].insert(Reach::ChangesOtherServer);
    }
  }
  // One object passes its reach on to those that use it.
  const TextRows definitions = database.run(kDefinitions);
  const std::string no_database = "-";
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& row : definitions) {
      auto& objects = row[kObjectAction] == "call"  ? known.called
                      : row[kObjectAction] == "use" ? known.used
                                                    : known.changed;
      for (const Reach reach : reach_of(row[kObjectText], no_database, known)) {
        for (const std::string& name : names_of(row)) grew |= objects[name].insert(reach).second;
      }
    }
  }
  return known;
}

}  // namespace rerunproof::postgres

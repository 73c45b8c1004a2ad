#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "servers/mysql/insertions.h"

namespace rerunproof::mysql {

// What the relay needs to know of one statement.
struct Statement {
  enum class Kind {
    Session,      // It changes nothing that another client could see, and is no point: SET NAMES, SHOW, SELECT 1.
    Read,         // Unless it calls a stored function.
    Write,        // It changes rows alone, and does not end a transaction.
    Transaction,  // It may end one, and changes nothing else.
    Other,        // It may commit, and change anything.
  };

  Kind kind = Kind::Other;
  std::string label;  // Short, the same from run to run, and free of values: "INSERT orders", "CREATE TABLE".
  bool is_idle_between_transactions = false;  // As a pool sends any number of: ROLLBACK, SET autocommit.
  bool removes = false;
  std::string used_database;
  std::vector<Insertion> insertions;

  bool mentions_clock = false;
  bool uses_server_files = false;
  std::string refusal;     // If it must not reach the server: why.
  std::string mysql_only;  // What it has that MariaDB may refuse.
  std::string rewritten;   // If not empty, the server gets this in its place.
};

// Takes the first statement off the front, with its semicolon. One that may have a body, and so semicolons of its own,
// takes the rest with it. Blanks and comments at the end go with the last.
std::string_view take_statement(std::string_view& sql, bool has_backslash_escapes);

Statement parse_statement(std::string_view sql, bool has_backslash_escapes);

}  // namespace rerunproof::mysql

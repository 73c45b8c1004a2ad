#pragma once

#include <string>
#include <string_view>

namespace rerunproof::postgres {

// What the proxy needs to know of some SQL text, which may hold several statements.
struct Statement {
  // Short, the same from run to run, and free of values: "INSERT orders", "CREATE TABLE", "BEGIN and 3 more".
  std::string label;
  std::string copy_label = "COPY";  // Of its last COPY.

  bool ends_transaction = false;    // Some part of it may commit or roll back.
  bool leaves_transaction = false;  // It begins a transaction block, which it does not end.
  bool commits_midway = false;      // It may commit, and then go on: a string of statements, a CALL or a DO.
  bool only_reads = false;          // A lone SELECT that calls no function which might change something.
  bool removes = false;             // It starts with DELETE or TRUNCATE.

  // Anywhere, such as in a function's body.
  bool mentions_clock = false;
  bool mentions_files = false;  // The server's own.
};

Statement parse_statement(std::string_view sql);

}  // namespace rerunproof::postgres

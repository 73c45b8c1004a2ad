#pragma once

#include <deque>
#include <map>
#include <string>

#include "servers/postgres/messages.h"
#include "servers/postgres/statement.h"

namespace rerunproof::postgres {

// Finds the points in the messages of one connection, in the simple protocol and the extended one. Each member returns
// the name of the point that lies just before its message is passed on, or nothing.
//
// A kill inside a transaction block undoes the whole block, so when a statement repeats there, only its first few
// turns and then every power of two are points.
class Conversation {
 public:
  explicit Conversation(Inspector inspect) : inspect_(std::move(inspect)) {}

  std::string from_client(const Message& message);
  std::string from_server(const Message& message);

  // Whether the server has been sent a call that may commit and then go on, and has not finished it.
  bool awaits_committing_call() const { return committing_calls_ > 0; }
  // The label of that call, if the server is in the middle of it and waits for nothing. Otherwise empty.
  std::string running_call() const;
  // Whether the server has had to send some of that call's replies before its end.
  bool call_has_sent() const { return call_has_sent_; }

 private:
  struct Awaited {
    bool until_ready;       // A Query or a Sync, which ends with ReadyForQuery; otherwise an Execute.
    std::string point;      // Where its end is one.
    std::string call = {};  // Its label, if it may commit and then go on.
  };
  using ByName = std::map<std::string, Statement, std::less<>>;

  Statement parse(std::string_view sql) const;
  std::string execute(const Statement& statement, bool until_ready);
  void await(Awaited awaited);
  void end_call(Awaited& awaited);
  std::string finish_first();

  Inspector inspect_;
  ByName prepared_;
  ByName portals_;
  std::deque<Awaited> awaited_;
  std::size_t committing_calls_ = 0;
  std::size_t reply_bytes_ = 0;  // Of the first that is awaited.
  bool call_has_sent_ = false;
  bool in_block_ = false;
  std::map<std::string, std::size_t> repeats_;  // In this block, by label.
  std::string copy_label_;
  bool copy_has_begun_ = false;
  bool copy_had_point_ = false;
  bool server_takes_copy_ = false;
};

}  // namespace rerunproof::postgres

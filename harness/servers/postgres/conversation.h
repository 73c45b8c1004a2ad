#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "servers/postgres/messages.h"
#include "servers/postgres/statement.h"
#include "servers/relay/repeats.h"
#include "servers/relay/session.h"

namespace rerunproof::postgres {

// Finds the points in the messages of one connection, in the simple protocol and the extended one.
class Conversation : public wire::Framer {
 public:
  // `inspect` sees each statement before the server does. In a source, a SELECT is taken only to read.
  Conversation(std::function<void(const Statement&)> inspect, bool is_source)
      : inspect_(std::move(inspect)), is_source_(is_source) {}

  std::optional<wire::Frame> from_client(std::string_view& bytes) override;
  std::optional<wire::Frame> from_server(std::string_view& bytes) override;
  bool awaits_commit() const override;
  std::string farewell(const std::string& reason) const override { return fatal_message("08P01", reason); }

  // Whether the server has been sent a call that may commit and then go on, and has not finished it.
  bool awaits_committing_call() const { return committing_calls_ > 0; }
  // The label of that call, if the server is in the middle of it and waits for nothing. Otherwise empty.
  std::string running_call() const;

 private:
  using MaybePoint = std::optional<wire::WirePoint>;
  struct Awaited {
    bool until_ready;       // A Query or a Sync, which ends with ReadyForQuery; otherwise an Execute.
    MaybePoint point;       // Where its end is one.
    bool commits = false;   // And its reply will come by itself.
    std::string call = {};  // Its label, if it may commit and then go on.
  };
  using ByName = std::map<std::string, Statement, std::less<>>;

  // These give the point that lies just before the message is passed on.
  MaybePoint request_point(const Message& message);
  MaybePoint reply_point(const Message& message);
  MaybePoint execute(const Statement& statement, bool until_ready);
  MaybePoint sync();
  MaybePoint finish_first();

  Statement parse(std::string_view sql) const;
  void await(Awaited awaited);
  void end_call(Awaited& awaited);

  std::function<void(const Statement&)> inspect_;
  bool is_source_;
  ByName prepared_;
  ByName portals_;
  std::deque<Awaited> awaited_;
  std::size_t committing_calls_ = 0;
  std::size_t executes_ = 0;       // Since the last Sync.
  bool may_have_replies_ = false;  // The client has asked for them before its Sync.
  bool is_skipping_ = false;       // After an error, the server ignores all up to the next Sync.
  bool in_block_ = false;
  wire::Repeats repeats_;
  std::string copy_label_;
  bool copy_has_begun_ = false;
  bool copy_had_point_ = false;
  bool server_takes_copy_ = false;
};

}  // namespace rerunproof::postgres

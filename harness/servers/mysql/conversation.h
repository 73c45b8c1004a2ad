#pragma once

#include <map>
#include <set>
#include <string>

#include "servers/mysql/login.h"
#include "servers/mysql/reply.h"
#include "servers/mysql/statement.h"
#include "servers/relay/repeats.h"
#include "servers/relay/session.h"

namespace rerunproof::mysql {

// What the content of a server means for the statements that it gets.
struct Traits {
  bool has_tables_without_rollback = false;  // As MyISAM's are. A write to one is seen at once.
  bool has_writing_reads = false;            // It has stored functions or sequences.
};

// What a conversation asks of its server, and tells it.
class Host {
 public:
  virtual ~Host() = default;

  // Before the server gets the request.
  virtual void admit(const std::string& database) = 0;
  virtual void inspect(const Statement& statement) = 0;
  virtual Traits traits() = 0;
  // Both before and after a statement that may change rows, or else anything.
  virtual void note_change(bool is_of_rows_alone) = 0;
  virtual void note_refused_syntax(const std::string& what) = 0;
  // The server has answered several times in the middle of one request, and would have stopped had its client gone.
  virtual void note_long_call() = 0;
};

// Finds the points of one connection. The server gets one request at a time.
//
// A text of several statements is sent one statement at a time, so that there are points between them. The client gets
// their replies together, so one that reads only the first and exits does not cut the others off.
class Conversation : public wire::Framer {
 public:
  // In a source, a SELECT is taken only to read.
  Conversation(Host& host, const Login& login, bool is_source)
      : host_(host), is_source_(is_source), has_multi_statements_(login.has_multi_statements), status_(login.status) {}

  std::optional<wire::Frame> from_client(std::string_view& bytes) override;
  std::optional<wire::Frame> from_server(std::string_view& bytes) override;
  bool awaits_commit() const override { return request_ && !request_->reply.wants_file; }
  std::string farewell(const std::string& reason) const override;

 private:
  struct Request {
    Reply reply;
    Statement statement = {.kind = Statement::Kind::Session};
    std::optional<wire::WirePoint> point = {};  // At its end.
    bool may_change = false;
    bool changes_user = false;
  };

  wire::Frame command(const std::string& payload);
  wire::Frame next_statement();
  wire::Frame execute(const Statement& statement, std::string_view payload);
  wire::Frame send(Request request, std::string_view payload);
  wire::Frame upload(const std::string& payload);
  void finish(wire::Frame& frame);
  Statement parse(std::string_view sql);

  Host& host_;
  bool is_source_;
  bool has_multi_statements_;
  std::uint32_t status_;
  bool may_have_written_ = false;  // In the open transaction.
  wire::Repeats repeats_;
  std::map<std::uint32_t, Statement> prepared_;
  std::uint32_t last_prepared_ = 0;

  std::optional<Request> request_;
  std::string text_;
  std::string_view unsent_;  // The statements of `text_` that are still to go.
  std::string held_;         // The replies to those that have gone.
  std::uint8_t client_number_ = 0;
  std::uint8_t server_number_ = 0;
};

}  // namespace rerunproof::mysql

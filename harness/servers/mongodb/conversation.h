#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "servers/mongodb/request.h"
#include "servers/mongodb/scram.h"
#include "servers/relay/repeats.h"
#include "servers/relay/session.h"
#include "support/guarded.h"

namespace rerunproof::mongodb {

struct Transaction {
  std::int64_t number = -1;
  wire::Repeats repeats;
};

// The latest of each session. A driver sends a transaction's commands through any of its connections.
using Transactions = Guarded<std::map<std::string, Transaction>>;

// Finds the points of one connection, and answers its login. The server gets one request at a time, and answers each
// exactly once: no reply is streamed, awaited, compressed or left out.
class Conversation : public wire::Framer {
 public:
  struct Setting {
    std::string address;  // What the client dialled.
    std::string set_name;
    // The server knows each session by an id that is mixed with this, and so takes no write of one scenario for the
    // retry of another's.
    std::string scenario;
    PasswordSearch search;
    std::function<void(const Request&)> inspect;  // It sees each request before the server does.
    std::function<void(const std::string& sentence)> remark;
  };

  Conversation(Setting setting, Transactions& transactions)
      : setting_(std::move(setting)), transactions_(transactions) {}

  std::optional<wire::Frame> from_client(std::string_view& bytes) override;
  std::optional<wire::Frame> from_server(std::string_view& bytes) override;
  bool awaits_commit() const override { return awaited_.has_value(); }
  std::string farewell(const std::string& reason) const override;

 private:
  struct Awaited {
    std::optional<wire::WirePoint> point;
    bool is_hello = false;
    bool asks_for_mechanisms = false;
  };

  std::string reply_with(std::string body) const;
  std::string log_in(const Request& request, std::string_view body);
  std::string for_server(const Request& request, std::string_view body) const;
  std::string own_session(std::string_view session) const;
  std::string hello_for_client(std::string_view body) const;
  std::optional<wire::WirePoint> point_of(const Request& request, std::string_view body);

  Setting setting_;
  Transactions& transactions_;
  Message last_;  // The client's, without its content.
  std::optional<Awaited> awaited_;
  std::optional<Scram> scram_;
  bool ends_login_early_ = false;
};

}  // namespace rerunproof::mongodb

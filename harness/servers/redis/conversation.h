#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <set>
#include <string>

#include "servers/redis/protocol.h"
#include "servers/relay/session.h"
#include "support/guarded.h"

namespace rerunproof::redis {

// What the server says of a command.
struct Traits {
  std::set<std::string> marks;  // Its flags and categories, such as write and @scripting.
  std::size_t first_key = 0;    // Zero if it has no fixed place.
};
// By names in lower case, such as set and script|load.
using CommandTable = std::map<std::string, Traits>;

// What the connections to one server have asked of it.
struct Activity {
  std::atomic<int> working = 0;            // Connections whose reply will come by itself,
  std::atomic<int> blocked = 0;            // and those that wait for another client.
  std::atomic<bool> names_a_time = false;  // Some key was to expire at a given time.
  Guarded<std::set<std::string>> scripts;  // The server cannot list those that it keeps.
};

// Finds the points in the messages of one connection, and lets any login through.
//
// Each write is a commit of its own. The commands of a transaction are only queued, so its points lie around EXEC.
class Conversation : public wire::Framer {
 public:
  Conversation(const CommandTable& commands, Activity& activity) : commands_(commands), activity_(activity) {}
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() override { count_in(nullptr); }

  std::optional<wire::Frame> from_client(std::string_view& bytes) override;
  std::optional<wire::Frame> from_server(std::string_view& bytes) override;
  bool awaits_commit() const override;
  std::string farewell(const std::string& reason) const override { return "-ERR Protocol error: " + reason + "\r\n"; }

 private:
  using MaybePoint = std::optional<wire::WirePoint>;
  struct Awaited {
    MaybePoint point;
    bool may_block = false;
    bool is_own_ping = false;
  };

  Awaited awaited_for(const std::string& name, const Words& command);
  void note(const std::string& name, const Words& command);
  void count_in(std::atomic<int>* counter);
  void count_wait();

  const CommandTable& commands_;
  Activity& activity_;
  Scanner requests_;
  Scanner replies_;
  std::deque<Awaited> awaited_;
  std::optional<wire::WirePoint> transaction_;  // What EXEC would be, between MULTI and that.
  bool gets_messages_ = false;                  // In RESP2, where they look like replies.
  std::atomic<int>* counted_in_ = nullptr;
};

}  // namespace rerunproof::redis

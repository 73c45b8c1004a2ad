#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "model/operation.h"
#include "servers/relay/channel.h"
#include "support/files.h"

namespace rerunproof::wire {

// A place in a conversation at which a fault can strike.
struct WirePoint {
  Moment moment = Moment::Before;
  std::string label;        // Short, the same from run to run, and free of values: "INSERT orders".
  bool only_reads = false;  // A kill here leaves what it would at the next point.
  bool commits = false;     // What another client sees may change between the request and its reply.
  bool removes = false;     // It takes rows away.
};

// One message, and what becomes of it.
struct Frame {
  std::string passed;              // For the other side.
  std::optional<WirePoint> point;  // Just before that is passed on.
  std::string answered = {};       // For the sender, where the harness speaks in the server's place.
  bool lacks_table = false;        // It is the server's error for a table that is not there.
  std::string database = {};       // If not empty, the one that the client uses from here on.
};

// Finds the messages and the points of one connection.
class Framer {
 public:
  virtual ~Framer() = default;

  // These take one whole message off the front, if one is there. They throw BadMessage.
  virtual std::optional<Frame> from_client(std::string_view& bytes) = 0;
  virtual std::optional<Frame> from_server(std::string_view& bytes) = 0;

  // Whether the server has a request that may commit, and will answer it with no more from the client. Further requests
  // wait until it has, so that no committed state goes unseen.
  virtual bool awaits_commit() const = 0;

  // The protocol's way to tell a client why its connection ends.
  virtual std::string farewell(const std::string& reason) const = 0;
};

// For a server that abandons a call when it finds its client gone: holds it still each time that it has sent something.
class CallWatch {
 public:
  virtual ~CallWatch() = default;

  // Before more goes to the server, and after anything has come from it.
  virtual void update(bool is_wanted) = 0;
  // For when something has arrived. True if the server now stands still.
  virtual bool await_stop() = 0;
  // While it does: the point there, if any.
  virtual std::optional<WirePoint> point() = 0;
  virtual void resume(bool abandons_call) = 0;
};

// A client's connection to a throwaway server.
struct Session {
  std::shared_ptr<void> confinement;  // It outlasts the connection.
  Descriptor socket;
  std::string database;  // The one that the client asked for.
  std::string received;  // From the server, and not yet passed on.
  std::unique_ptr<Framer> framer;
  std::unique_ptr<CallWatch> calls;  // May be null.
};

}  // namespace rerunproof::wire

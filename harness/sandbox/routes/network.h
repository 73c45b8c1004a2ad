#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace rerunproof {

// Where a program sends a connection or a datagram.
struct Destination {
  enum class Kind { Local, Remote, Socket };

  Kind kind = Kind::Local;
  std::vector<std::string> hosts;  // Its spellings, the plainest first. For a Unix socket, its path or @name.
  unsigned port = 0;
  bool is_stream = true;

  // As reports and configs name it: host:port, or the socket.
  std::string text() const { return spelling(hosts.front()); }
  std::vector<std::string> spellings() const;
  // Whether such a text, in which * matches anything, names it.
  bool matches(std::string_view pattern) const;
  // The same for every address of this machine at which one server may listen.
  std::string place() const;

 private:
  std::string spelling(const std::string& host) const;
};

enum class Route {
  Real,
  Harness,  // Network::take gets it.
  Refused,
};

// Decides what a run gets in place of any server but its own. Called on the tracer's thread, and may throw to end the
// run.
class Network {
 public:
  virtual ~Network() = default;

  // Asking has no effect, since a program may connect a datagram socket only to learn its own address.
  virtual Route route(const Destination& destination) const = 0;
  // The program is about to connect to `listener`, which nobody else knows of.
  virtual void take(const Destination& destination, Descriptor listener) = 0;
  virtual void reached(const Destination& destination) = 0;
  virtual void refused(const Destination& destination) = 0;
  // The run has bound this address for a server of its own.
  virtual void bound(const Destination& destination) = 0;

  // If not, names are looked up as on any other day.
  virtual bool answers_names() const = 0;
  // Polled from another thread: true kills every process.
  virtual bool ends_run() const { return false; }
};

}  // namespace rerunproof

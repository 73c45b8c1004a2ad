#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "sandbox/process/addresses.h"
#include "support/guarded.h"

namespace rerunproof {

// Whether any socket on this machine has that @name.
bool is_abstract_name_taken(const std::string& name);

// The servers that a scenario's own processes run. For any thread.
class OwnServers {
 public:
  // Commands that run at the same time in one sandbox share them.
  static std::shared_ptr<OwnServers> in(const std::string& sandbox_root);

  // A socket as its descriptor's link names it, or a Unix socket's name.
  void add(const std::string& socket) { contents_.lock()->sockets.insert(socket); }

  // Whether a Unix socket is one of them, or every socket that could take what is sent to an Internet address.
  bool serve(const Address& address, bool is_stream) const;

  // The port that a server gets for the TCP port that it asks for: another, if a real server or another job has that.
  unsigned reserve(unsigned port);
  unsigned port_for(unsigned port) const;

 private:
  struct Reservation {
    unsigned port = 0;
    Descriptor claim;
  };
  struct Contents {
    std::set<std::string> sockets;
    std::map<unsigned, Reservation> ports;
  };

  Guarded<Contents> contents_;
};

}  // namespace rerunproof

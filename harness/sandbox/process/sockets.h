#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "sandbox/process/intent.h"
#include "sandbox/process/locator.h"
#include "sandbox/process/own_servers.h"
#include "sandbox/process/router.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Lets a run's sockets reach its own servers, and sends all others where the launch's Network says.
class Sockets {
 public:
  Sockets(const Launch& launch, Locator& locator, Router& router);

  void listen(const Stop& stop);
  // A path must be whole, and free.
  Intent bind(const Stop& stop, const Address& address);

  // A connect, or a send that may name an address.
  Intent reach(const Stop& stop);
  Intent send(const Stop& stop, const Place& socket) const;

  // After the last call.
  void finish();

 private:
  // Takes what a connected datagram socket sends to an address that is refused.
  struct Sink {
    Destination destination;
    Descriptor socket;
  };

  struct Handover {
    std::string call;
    std::string address;
  };

  // Rewrites or answers the call, unless it may go where it says. Gives that destination, if it goes anywhere.
  std::optional<Destination> steer(const Stop& stop, Address address, Intent& intent);
  bool stays_inside(const Stop& stop, Address& address, bool is_stream, Intent& intent);
  void let_through(const Stop& stop, const Address& address, const Destination& destination, Intent& intent);
  std::string hand_over(const Stop& stop, const Address& address, const Destination& destination);
  void refuse(const Stop& stop, const Address& address, const Destination& destination, Intent& intent);

  const Launch& launch_;
  Network& network_;
  Locator& locator_;
  Router& router_;
  std::shared_ptr<OwnServers> own_;
  std::map<std::string, Sink> sinks_;
  std::unordered_map<pid_t, Handover> handovers_;       // The last of each thread.
  std::unordered_map<std::string, std::string> peers_;  // By Place::path of a socket that has connected.
};

}  // namespace rerunproof

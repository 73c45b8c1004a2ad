#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "sandbox/process/addresses.h"
#include "sandbox/process/intent.h"
#include "sandbox/process/locator.h"
#include "sandbox/process/router.h"
#include "sandbox/process/supervisor.h"

namespace rerunproof {

// Follows a run's sockets: which servers it reaches, which it runs itself, and what it sends to them.
class Sockets {
 public:
  Sockets(const Launch& launch, Outcome& outcome, Locator& locator, Router& router)
      : launch_(launch), outcome_(outcome), locator_(locator), router_(router) {}

  void listen(const Stop& stop);
  void bind_abstract(const Address& address) { own_.insert(address.text); }

  // A connect, or a send that may name an address.
  Intent reach(const Stop& stop);
  Intent send(const Stop& stop, const Place& socket) const;

 private:
  // The name of the server there, unless it is the run's own, or there is none.
  std::string server_at(const Stop& stop, const Address& address, Intent& intent);

  const Launch& launch_;
  Outcome& outcome_;
  Locator& locator_;
  Router& router_;
  std::set<std::string> own_;  // Listening sockets by Place::path, and abstract or local addresses.
  std::unordered_map<std::string, std::string> peers_;  // By Place::path of a socket that has connected.
};

}  // namespace rerunproof

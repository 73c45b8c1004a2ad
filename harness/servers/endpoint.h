#pragma once

#include <functional>
#include <map>
#include <string>

#include "model/operation.h"
#include "model/scenario.h"
#include "sandbox/routes/network.h"
#include "servers/relay/channel.h"
#include "servers/relay/gate.h"

namespace rerunproof {

// An empty value means that the variable must not be set.
using Variables = std::map<std::string, std::string>;

// One connection that a command has made to an endpoint.
struct Client {
  wire::Channel& channel;  // It may hold the first bytes already.
  Destination dialled;
  // Null for a command that is no part of the pipeline. No listener hears that one, and none can hold it up, so a
  // delivery can go through while the pipeline waits at a point.
  wire::Gate* gate = nullptr;
  std::function<void()> refuse = [] {};  // Reports that the endpoint had nothing for it after all.
};

// A target or a source that the pipeline reaches through a connection.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  // What tells a command where it is. RERUNPROOF_DSN is also the placeholder {dsn}.
  virtual Variables environment() const { return {}; }

  // Before each command, once the scenario's files are in place.
  virtual void begin(Stage /*stage*/) {}
  // On a thread of its own for each client. Returns once the server has done all that the client sent.
  virtual void serve(Client& /*client*/) {}
  // Tells of each change that it makes to the scenario's files, between the points before and after the request.
  virtual void report_changes(const std::function<void(const Operation&)>& /*listener*/) {}

  // Ends the work that is still being done for clients that have gone.
  virtual void interrupt() {}
  // After a command, once no client is being served.
  virtual void settle() {}
  // In case an error kept that from being called: lets go of the scenario's files, before they are replaced.
  virtual void abandon() {}
};

}  // namespace rerunproof

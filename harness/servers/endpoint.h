#pragma once

#include <functional>
#include <map>
#include <string>

#include "model/operation.h"
#include "model/scenario.h"

namespace rerunproof {

// What becomes of the message at a point.
enum class Passage {
  Pass,
  Hold,    // It and all later ones are held back until settle(), as the pipeline is being killed.
  Drop,    // Its connection is closed. The server keeps what it has had.
  Refuse,  // The client gets HTTP's 503 in its place.
};

// Called for one point at a time, from any thread, with Effect::Send.
using WireListener = std::function<Passage(const Operation&)>;

// Each proxy has two ports. No listener hears the side one, and none can hold it up, so a delivery can go through it
// while the pipeline waits at a point.
enum class Door { Front, Side };

// A target or a source that the pipeline reaches through a connection.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  // What a command needs in order to reach it. RERUNPROOF_DSN is also the placeholder {dsn}.
  // An empty value means that the variable must not be set.
  virtual std::map<std::string, std::string> environment(Door door) const = 0;

  // The host:port of its proxy. Empty if it has none; its points are then the pipeline's network sends.
  virtual std::string address(Door door) const = 0;
  bool has_wire_points() const { return !address(Door::Front).empty(); }

  // Before each command, once the scenario's files are in place.
  virtual void begin(Stage /*stage*/) {}

  // Null: no listener.
  virtual void listen(WireListener listener) = 0;
  // Tells of each change that it makes to the scenario's files, between the points before and after the request.
  virtual void report_changes(const std::function<void(const Operation&)>& /*listener*/) {}

  // After a command: drops its connections, and waits until the server has finished or undone their work.
  virtual void settle() = 0;
  // In case an error kept that from being called: lets go of the scenario's files, before they are replaced.
  virtual void abandon() {}
};

}  // namespace rerunproof

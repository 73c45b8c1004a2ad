#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/exec/route_table.h"
#include "engine/exec/run_notes.h"
#include "engine/targets/target_set.h"
#include "servers/relay/connections.h"

namespace rerunproof {

// A run was misled, or was given the wrong thing, for lack of what it has now shown. It must be made again.
struct RunAgain {};

// Decides where one worker's connections go, and serves those that the harness takes. For any thread.
class Routes {
 public:
  enum class Role {
    Pipeline,
    Aside,       // No listener hears it: `deliver`, a source's program, a server's own process.
    Store,       // A `command` target's own command, which says what that store is.
    StoreTrial,  // The same, but it ends at its first connection.
  };

  Routes(RouteTable& table, RunNotes& notes, const TargetSet& targets)
      : table_(table), notes_(notes), targets_(targets) {}

  std::shared_ptr<Network> network_for(Role role);
  bool leads_to_a_source(const Destination& destination) const;
  wire::Gate& gate() { return connections_.gate(); }

  // After a command: hangs up on its clients, waits until the servers have finished or undone their work, and reports
  // what was refused. Throws RunAgain, and Doubt for a refused database or an error of a server's.
  void settle();
  // The same, in case an error kept that from being called. It reports and throws nothing.
  void abandon();

 private:
  class View;

  // One address that the present command has dialled.
  struct Dial {
    Destination destination;
    bool was_accepted = false;
    bool was_answered = false;  // By a real server or an endpoint.
    bool has_spoken = false;
    bool was_probed = false;  // A client was accepted, and left without a word.
    std::optional<std::chrono::steady_clock::time_point> refused_at;
  };
  struct Traffic {
    std::map<std::string, Dial> dials;  // By Destination::place.
    bool must_run_again = false;
  };

  const Served* named(const Destination& destination) const;
  const Served* stand_in_for(const Peer& peer) const;
  Route route(const Destination& destination, Role role) const;
  void serve(wire::Channel& channel, const Destination& destination, Role role);
  const Served* recognise(wire::Channel& channel, const Destination& destination);
  void update(const Destination& destination, const std::function<void(Dial&)>& change);
  void refuse(const Destination& destination);
  void note_own_server(const Destination& destination);
  void run_again();
  bool is_hopeless() const;
  std::exception_ptr hang_up(int ticks_to_finish);
  void report(const Traffic& traffic);

  RouteTable& table_;
  RunNotes& notes_;
  const TargetSet& targets_;
  Guarded<Traffic> traffic_;
  wire::Connections connections_;  // Last, since its threads use the rest.
};

}  // namespace rerunproof

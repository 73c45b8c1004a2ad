#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/config.h"
#include "sandbox/routes/network.h"
#include "servers/kind.h"
#include "support/guarded.h"

namespace rerunproof {

// What is known of the server that a pipeline expects at some address.
struct Peer {
  const ServerKind* kind = nullptr;
  std::string noun;  // Empty if nothing is known.
  bool is_database = false;
  bool uses_tls = false;
  bool client_speaks_first = false;
  bool is_own = false;     // The pipeline starts it itself.
  bool is_closed = false;  // It is refused with no look at the client's first bytes.
};

// By its port or socket, and by a client's first bytes.
Peer peer_by_address(const Destination& destination);
Peer peer_by_bytes(std::string_view first_bytes);

// The rows of the route table that all workers share, with what their runs have shown. For any thread.
class RouteTable {
 public:
  // With `is_shard`, other machines may be at work on the same config.
  RouteTable(const Config& config, bool is_shard) : config_(config), is_shard_(is_shard) {}

  const Config& config() const { return config_; }

  // Nothing unless a line of the user's lets it reach the real server. Then the name of that blind spot, if it is one.
  std::optional<std::string> allowance_for(const Destination& destination) const;
  bool allows_any() const;

  // Takes a server or a file as part of a `command` target's store. Throws UsageError if another run has done so.
  void add_to_store(const Destination& server);
  void claim(const std::string& part);

  Peer peer_at(const Destination& destination) const;
  void learn(const Destination& destination, const Peer& peer);

  // A connection that is accepted only to be recognised can mislead a pipeline, as one that waits for a server of its
  // own. After a few such runs, this machine's unknown addresses are refused at once.
  void count_misled_run() { ++contents_.lock()->misled_runs; }
  bool may_probe(const Destination& destination) const;

  // Whether some client has refused the throwaway authority. True if that is news.
  bool note_distrust() { return !std::exchange(contents_.lock()->is_distrusted, true); }
  bool is_distrusted() const { return contents_.lock()->is_distrusted; }

 private:
  struct Contents {
    std::map<std::string, Peer> peers;  // By Destination::place.
    std::set<std::string> store;        // Likewise.
    std::map<std::string, Descriptor> claims;
    unsigned misled_runs = 0;
    bool is_distrusted = false;
  };

  const Config& config_;
  const bool is_shard_;
  Guarded<Contents> contents_;
};

}  // namespace rerunproof

#include "engine/exec/route_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "sandbox/routes/loopback.h"

namespace rerunproof {
namespace {

constexpr unsigned kMostMisledRuns = 3;

// Servers for which there is no stand-in, so that a refusal can name them.
struct OtherServer {
  const char* noun;
  std::vector<const char*> addresses;
  bool is_database = true;
  std::string_view mark = {};  // Among a client's first bytes.
};

const std::vector<OtherServer> kOtherServers = {
    {"Kafka", {"*:9092", "*:9093", "*:9094", "*:29092"}, true, "kafka"},
    {"ClickHouse", {"*:8123", "*:9440", "*clickhouse*"}, true, "ClickHouse"},
    {"SQL Server", {"*:1433"}},
    {"Oracle", {"*:1521"}},
    {"Cassandra", {"*:9042"}},
    {"Elasticsearch", {"*:9200"}},
    {"RabbitMQ", {"*:5671", "*:5672"}, true, "AMQP"},
    {"Neo4j", {"*:7687"}},
    {"Memcached", {"*:11211"}},
    {"Snowflake", {"*.snowflakecomputing.com:443"}},
    {"BigQuery", {"bigquery.googleapis.com:443"}},
    {"a mail server", {"*:25", "*:465", "*:587"}, false},
    {"an SSH or FTP server", {"*:21", "*:22"}, false},
    {"Docker", {"*/docker.sock"}, false},
    {"D-Bus", {"/run/dbus/*", "/run/user/*/bus"}, false},
    {"the system log", {"/dev/log", "/run/systemd/journal/*"}, false},
    {"systemd", {"/run/systemd/*"}, false}};

Peer peer_of(const ServerKind& kind) {
  return {.kind = &kind,
          .noun = kind.noun,
          .is_database = kind.make_endpoint == nullptr,
          .client_speaks_first = kind.greeting.empty()};
}

// A bare * accepts what a report lists, and opens nothing.
bool names_a_server(const std::string& pattern) {
  return pattern.find(':') != std::string::npos || pattern.starts_with('/') || pattern.starts_with('@');
}

}  // namespace

Peer peer_by_address(const Destination& destination) {
  const auto names_it = [&](std::string_view pattern) { return destination.matches(pattern); };
  for (const ServerKind* kind : all_server_kinds()) {
    if (std::ranges::count(kind->ports, destination.port) > 0 || std::ranges::any_of(kind->sockets, names_it))
      return peer_of(*kind);
  }
  for (const OtherServer& other : kOtherServers) {
    if (std::ranges::any_of(other.addresses, names_it))
      return {.noun = other.noun, .is_database = other.is_database, .is_closed = true};
  }
  return {};
}

Peer peer_by_bytes(std::string_view first_bytes) {
  for (const ServerKind* kind : all_server_kinds()) {
    if (kind->recognises != nullptr && kind->recognises(first_bytes)) return peer_of(*kind);
  }
  for (const OtherServer& other : kOtherServers) {
    if (!other.mark.empty() && first_bytes.substr(0, 64).find(other.mark) != std::string_view::npos)
      return {.noun = other.noun, .is_database = true, .is_closed = true};
  }
  return {.is_closed = true};
}

std::optional<std::string> RouteTable::allowance_for(const Destination& destination) const {
  if (contents_.lock()->store.contains(destination.place())) return "";
  for (const auto& [pattern, reason] : config_.blind_spots) {
    for (const std::string& spelling : destination.spellings()) {
      if (names_a_server(pattern) && matches_wildcard(pattern, spelling)) return spelling;
    }
  }
  if (config_.network && destination.kind == Destination::Kind::Remote) return destination.text();
  return std::nullopt;
}

bool RouteTable::allows_any() const {
  const auto has_restore = [](const TargetSpec& target) { return !target.relations.empty(); };
  return config_.network || std::ranges::any_of(config_.targets, has_restore) ||
         std::ranges::any_of(config_.blind_spots, [](const auto& entry) { return names_a_server(entry.first); });
}

void RouteTable::add_to_store(const Destination& server) {
  if (is_shard_ && server.kind == Destination::Kind::Remote) {
    throw UsageError(fmt::format(
        "--shard cannot go with a command target on another machine ({}), since no shard can tell whether another is "
        "using that store; run it as one",
        server.text()));
  }
  // Everybody's commands write to the system log.
  if (const Peer peer = peer_by_address(server); server.is_stream && (peer.is_database || !peer.is_closed))
    claim(server.place());
  contents_.lock()->store.insert(server.place());
}

void RouteTable::claim(const std::string& part) {
  const auto contents = contents_.lock();
  Descriptor& claim = contents->claims[part];
  if (claim || (claim = claim_name("store " + part))) return;
  throw UsageError(
      fmt::format("another rerunproof is using {}, which belongs to the command target's store. Two at once would "
                  "leave it changed; "
                  "wait for that one, or give each run or shard a store of its own",
                  part));
}

Peer RouteTable::peer_at(const Destination& destination) const {
  const auto contents = contents_.lock();
  const auto known = contents->peers.find(destination.place());
  return known != contents->peers.end() ? known->second : peer_by_address(destination);
}

void RouteTable::learn(const Destination& destination, const Peer& peer) {
  const auto contents = contents_.lock();
  Peer& known = contents->peers[destination.place()];
  if (!known.is_own) known = peer;
}

bool RouteTable::may_probe(const Destination& destination) const {
  return destination.kind == Destination::Kind::Remote || contents_.lock()->misled_runs < kMostMisledRuns;
}

}  // namespace rerunproof

#include "engine/exec/refusal.h"

#include <fmt/core.h>

#include "model/target_kind.h"
#include "model/text.h"
#include "model/urls.h"

namespace rerunproof {
namespace {

std::string in_quotes(const std::string& text) { return "'" + replace_all(text, "'", "''") + "'"; }

std::string advice_for(const Destination& destination, const Peer& peer, const Config& config) {
  const std::string name = name_in_config(destination);
  const std::string for_real = fmt::format(
      "If the pipeline may reach it for real, hundreds of times, add `blind_spots: {{{}: why it is harmless}}`.",
      in_quotes(name));
  if (peer.is_database && peer.kind != nullptr) {
    const std::string place = uses_server(config, peer.kind->name) ? "{address: " + in_quotes(name) + "}" : kThrowaway;
    return fmt::format("To have a throwaway server stand in for it, add `- {}: {}` to `targets`.", peer.kind->name,
                       place);
  }
  if (peer.is_database)
    return fmt::format("Nothing can stand in for {}, so make a copy of it a `command` target. {}", peer.noun, for_real);
  if (peer.kind == nullptr || destination.kind == Destination::Kind::Socket) return for_real;
  return fmt::format(
      "For a webhook, add `side_effects: [{0}]`, and for an API, `sources: {{api: {{http: COMMAND, address: {0}}}}}`. "
      "{1}",
      in_quotes(origin_of(peer.uses_tls, name)), for_real);
}

}  // namespace

std::string name_in_config(const Destination& destination) {
  return destination.hosts.front() == "::1" ? destination.place() : destination.text();
}

Refusal refusal_of(const Destination& destination, const Peer& peer, const Config& config) {
  const bool is_datagram = !destination.is_stream && destination.kind != Destination::Kind::Socket;
  const std::string noun = peer.uses_tls && !peer.is_database ? "TLS" : peer.noun;
  return {.place = fmt::format("a {} to {}{}", is_datagram ? "datagram" : "connection", name_in_config(destination),
                               noun.empty() ? "" : " (" + noun + ")"),
          .advice = advice_for(destination, peer, config),
          .database = peer.is_database && peer.kind != nullptr ? peer.kind->name : ""};
}

}  // namespace rerunproof

#include "engine/exec/refusal.h"

#include <fmt/core.h>

#include "model/target_kind.h"
#include "model/text.h"
#include "model/urls.h"

namespace rerunproof {
namespace {

std::string in_quotes(const std::string& text) { return "'" + replace_all(text, "'", "''") + "'"; }

}  // namespace

std::string name_in_config(const Destination& destination) {
  return destination.hosts.front() == "::1" ? destination.place() : destination.text();
}

std::string describe_refusal(const Destination& destination, const Peer& peer, const Config& config) {
  const std::string name = name_in_config(destination);
  const std::string start = fmt::format("A {} to {}{} was refused.", destination.is_stream ? "connection" : "message",
                                        name, peer.noun.empty() ? "" : " (" + peer.noun + ")");
  const std::string for_real = fmt::format(
      "the pipeline may reach it for real, hundreds of times, add `blind_spots: {{{}: why it is harmless}}`.",
      in_quotes(name));
  if (peer.is_database && peer.kind != nullptr) {
    const std::string place = uses_server(config, peer.kind->name) ? "{address: " + in_quotes(name) + "}" : "throwaway";
    return fmt::format("{} To have a throwaway server stand in there, add `- {}: {}` to `targets`.", start,
                       peer.kind->name, place);
  }
  if (peer.is_database)
    return fmt::format("{} Nothing can stand in for it, so make a copy of it a `command` target. Or, if {}", start,
                       for_real);
  if (peer.kind == nullptr || destination.kind == Destination::Kind::Socket) return start + " If " + for_real;
  const std::string url = in_quotes(origin_of(peer.uses_tls, name));
  return fmt::format(
      "{0} For a webhook, add `side_effects: [{1}]`; for an API, `sources: {{api: {{http: COMMAND, address: {1}}}}}`. "
      "If {2}",
      start, url, for_real);
}

}  // namespace rerunproof

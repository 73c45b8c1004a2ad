#include "config/sources.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/keys.h"
#include "config/placeholders.h"
#include "config/servers.h"
#include "config/values.h"
#include "model/buckets.h"
#include "model/error.h"
#include "model/text.h"
#include "model/urls.h"

namespace rerunproof {
namespace {

constexpr const char* kLettersOfASource = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

Command http_command(const Field& field) {
  Command command = field.command();
  const std::string text = join(command.words, " ");
  if (text.find("{port}") == std::string::npos)
    field.refuse("expected a command that serves on 127.0.0.1, port {port}, as in: python3 mock_api.py {port}");
  for (const std::string& name : placeholders_in(text)) {
    if (name != "workspace")
      field.refuse(fmt::format("{{{}}} has no value here; only {{port}}, {{workspace}} do", name));
  }
  return command;
}

// It goes into commands as it is, so it may hold nothing that a shell would read.
std::string bucket_of_source(const Field& field) {
  const std::string url = field.text();
  if (!url.starts_with(kS3Scheme) ||
      url.find_first_not_of(kLettersOfASource + std::string(":/.=")) != std::string::npos)
    field.refuse("expected s3://BUCKET or s3://BUCKET/PREFIX, of letters, digits and _-.=/");
  try {
    return bucket_location({"files", url});
  } catch (const UsageError& error) {
    field.refuse(error.what());
  }
}

}  // namespace

void read_sources(const Field& top, Config& config) {
  const std::optional<Field> sources = top.find("sources");
  if (!sources) return;
  for (const Field& entry : sources->entries()) {
    SourceSpec source{.name = entry.key()};
    if (source.name.empty() || source.name.find_first_not_of(kLettersOfASource) != std::string::npos)
      entry.refuse("a source's name may hold only letters, digits, _ and -");
    for (const SourceSpec& other : config.sources) {
      if (other.variable() == source.variable()) entry.refuse(fmt::format("is too like the source '{}'", other.name));
    }
    const bool is_a_mapping = entry.node().kind == YamlNode::Kind::Mapping;
    if (is_a_mapping) entry.allow_only(config_keys::kSource);
    std::vector<Field> kinds = is_a_mapping ? entry.entries() : std::vector<Field>();
    std::erase_if(kinds, [](const Field& each) { return each.key() == "address"; });
    if (kinds.size() != 1)
      entry.refuse("give one kind, as in {postgres: throwaway} or {http: \"python3 mock_api.py {port}\"}");
    const Field& field = kinds.front();
    source.kind = field.key();
    if (source.kind == "http") {
      source.command = http_command(field);
    } else {
      source.location = source.kind == "s3" ? bucket_of_source(field) : read_server(field, source.server);
    }
    for (const Field& address : entry.items_of("address")) {
      if (!source.command)
        address.refuse("is for an http source here; a database has it inside, as in {redis: {address: cache:6379}}");
      const std::string url = address.text();
      std::ranges::copy(blaming(address, [&] { return parse_url(url); }).addresses(),
                        std::back_inserter(source.server.addresses));
    }
    config.sources.push_back(std::move(source));
  }
}

void require_known_sources(const Field& field, const std::string& text, const Config& config) {
  constexpr std::string_view kStart = "{source.";
  std::vector<std::string> names;
  for (const SourceSpec& source : config.sources) names.push_back(source.name);
  for (std::size_t at = 0; !names.empty() && (at = text.find(kStart, at)) != std::string::npos;) {
    at += kStart.size();
    const std::size_t end = text.find_first_not_of(kLettersOfASource, at);
    const std::string name = text.substr(at, end - at);
    if (end != std::string::npos && text[end] == '}' && std::ranges::count(names, name) == 0)
      field.refuse(fmt::format("there is no source '{}'; {}", name, suggestion_for(name, names)));
  }
}

}  // namespace rerunproof

#include "setup/dbt_manifest.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "model/error.h"
#include "model/text.h"
#include "support/files.h"

namespace rerunproof {
namespace {
using nlohmann::json;

constexpr std::uint64_t kLargestManifest = 512 << 20;
constexpr int kDeepestKept = 5;  // nodes, a node, its config, unique_key, a column.
constexpr int kNewestSchema = 12;
constexpr int kFusionSchema = 20;

// Most of a manifest is SQL and macros, which are dropped as they are parsed.
bool is_wanted(int depth, json::parse_event_t event, const json& parsed) {
  if (depth == 1 && event == json::parse_event_t::key) return parsed == "metadata" || parsed == "nodes";
  return depth <= kDeepestKept;
}

std::string text_at(const json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// From an address that ends in /manifest/v12.json. 0 if it is anything else.
int schema_version(const std::string& address) {
  constexpr std::string_view kBefore = "/manifest/v";
  const std::size_t at = address.rfind(kBefore);
  int version = 0;
  if (at != std::string::npos) std::from_chars(&address[at + kBefore.size()], address.data() + address.size(), version);
  return version;
}

// A list of columns, or a string: one column, several with commas, or a SQL expression, which names none.
std::vector<std::string> columns_in(const json& unique_key) {
  std::vector<std::string> columns;
  for (const json& item : unique_key) {
    if (!item.is_string()) return {};
    for (const std::string& part : split(item.get<std::string>(), ',')) {
      if (part.find_first_of("(|'") != std::string::npos || trim(part).empty()) return {};
      columns.push_back(replace_all(std::string(trim(part)), "\"", ""));
    }
  }
  return columns;
}

DbtManifest manifest_in(const json& document) {
  DbtManifest manifest{text_at(document.at("metadata"), "adapter_type")};
  for (const json& node : document.at("nodes")) {
    const std::string type = text_at(node, "resource_type");
    if (type != "model" && type != "seed" && type != "snapshot") continue;
    const json& config = node.at("config");
    const std::string materialized = text_at(config, "materialized");
    if (materialized == "view" || materialized == "ephemeral") continue;
    manifest.relations.push_back({text_at(node, "schema") + "." + text_at(node, "alias"), materialized,
                                  columns_in(config.value("unique_key", json()))});
  }
  return manifest;
}

}  // namespace

DbtManifest read_dbt_manifest(const std::filesystem::path& file, const std::string& shown_as) {
  try {
    const json document = json::parse(read_file(file, kLargestManifest), is_wanted);
    const int version = schema_version(text_at(document.at("metadata"), "dbt_schema_version"));
    if (version == 0) throw UsageError(shown_as + ": not a dbt manifest");
    if (version > kNewestSchema && version != kFusionSchema) {
      throw UsageError(
          fmt::format("{}: has schema v{}, and this rerunproof reads up to v{}", shown_as, version, kNewestSchema));
    }
    return manifest_in(document);
  } catch (const json::exception& error) {
    throw UsageError(fmt::format("{}: not a dbt manifest: {}", shown_as, error.what()));
  }
}

}  // namespace rerunproof

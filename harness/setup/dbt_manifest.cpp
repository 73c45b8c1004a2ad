#include "setup/dbt_manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/error.h"
#include "model/text.h"
#include "stores/store.h"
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
  if (depth == 1 && event == json::parse_event_t::key)
    return parsed == "metadata" || parsed == "nodes" || parsed == "sources";
  return depth <= kDeepestKept;
}

std::string text_at(const json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

json object_at(const json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_object() ? *found : json::object();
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

// Empty for what is no table or view of the project: a source, or an ephemeral model.
std::string dbt_table_of(const json& nodes, const std::string& id) {
  const auto node = nodes.find(id);
  if (node == nodes.end() || text_at(node->at("config"), "materialized") == "ephemeral") return "";
  const auto spelt = [&](const char* key) {
    const std::string name = text_at(*node, key);
    const bool is_plain = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    return is_plain ? name : quote_name(name);
  };
  return spelt("schema") + "." + spelt("alias");
}

// Empty unless it is one of dbt's own three, and a single row fails the build.
std::string dbt_test_query(const json& nodes, const json& test) {
  const json metadata = object_at(test, "test_metadata");
  const json arguments = object_at(metadata, "kwargs");
  const json config = object_at(test, "config");
  const std::string threshold = replace_all(text_at(config, "error_if"), " ", "");
  const bool is_strict = lower_case(text_at(config, "severity")) != "warn" &&
                         (threshold.empty() || threshold == "!=0" || threshold == ">0");
  const std::string model = text_at(test, "attached_node");
  const std::string column = text_at(arguments, "column_name");
  const std::string table = dbt_table_of(nodes, model);
  if (!is_strict || !text_at(metadata, "namespace").empty() || column.empty() || table.empty()) return "";

  const std::string filter = text_at(config, "where");
  const std::string rows = fmt::format("from {} where {}", table, filter.empty() ? "" : "(" + filter + ") and ");
  const std::string kind = text_at(metadata, "name");
  if (kind == "not_null") return fmt::format("select * {}{} is null", rows, column);
  if (kind == "unique")
    return fmt::format("select {0}, count(*) as copies {1}{0} is not null group by {0} having count(*) > 1", column,
                       rows);
  if (kind != "relationships") return "";
  std::string parent = model;
  for (const json& id : test.at("depends_on").at("nodes")) {
    if (id != model) parent = id.get<std::string>();
  }
  const std::string parents = dbt_table_of(nodes, parent);
  if (parents.empty()) return "";
  return fmt::format("select {0} {1}{0} is not null and {0} not in (select {2} from {3} where {2} is not null)", column,
                     rows, text_at(arguments, "field"), parents);
}

DbtNode node_in(const json& node, const std::string& adapter) {
  const json config = object_at(node, "config");
  const std::string type = text_at(node, "resource_type");
  const std::string schema = text_at(node, "schema");
  const std::string table = text_at(node, type == "source" ? "identifier" : "alias");
  const bool is_bare = adapter == "postgres" ? schema == "public" : adapter != "duckdb" || schema == "main";
  const std::string loaded_at = text_at(node, "loaded_at_field");
  return {.type = type,
          .name = text_at(node, "name"),
          .relation = is_bare ? table : schema + "." + table,
          .materialized = text_at(config, "materialized"),
          .parents = object_at(node, "depends_on").value("nodes", std::vector<std::string>()),
          .code = type == "model" ? text_at(node, "raw_code") : "",
          .is_compiled = !text_at(node, "compiled_code").empty() || !text_at(node, "compiled_path").empty(),
          .loaded_at = loaded_at.empty() ? text_at(config, "loaded_at_field") : loaded_at,
          .event_time = text_at(config, "event_time"),
          .batch_size = text_at(config, "incremental_strategy") == "microbatch" ? text_at(config, "batch_size") : "",
          .test = text_at(object_at(node, "test_metadata"), "name")};
}

DbtManifest manifest_in(const json& document) {
  DbtManifest manifest{text_at(document.at("metadata"), "adapter_type")};
  for (const char* part : {"sources", "nodes"}) {
    const json nodes = object_at(document, part);
    for (const auto& [id, node] : nodes.items()) manifest.nodes[id] = node_in(node, manifest.adapter);
  }
  for (const json& node : document.at("nodes")) {
    const std::string type = text_at(node, "resource_type");
    if (type == "test") {
      const std::string query = dbt_test_query(document.at("nodes"), node);
      if (!query.empty() && query.find("{{") == std::string::npos) manifest.tests[text_at(node, "name")] = query;
    }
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

bool DbtNode::is_a_table() const {
  const bool is_stored = materialized != "view" && materialized != "ephemeral";
  return is_stored && (type == "model" || type == "seed" || type == "snapshot");
}

std::set<std::string> DbtManifest::with_descendants(std::set<std::string> ids) const {
  const auto is_known = [&ids](const std::string& id) { return ids.contains(id); };
  for (std::size_t known = 0; std::exchange(known, ids.size()) < ids.size();) {
    for (const auto& [id, node] : nodes) {
      if (std::ranges::any_of(node.parents, is_known)) ids.insert(id);
    }
  }
  return ids;
}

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

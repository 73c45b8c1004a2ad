#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace rerunproof {

// A model, seed or snapshot that dbt stores as a table.
struct DbtRelation {
  std::string name;          // With its schema: main.orders.
  std::string materialized;  // table, incremental, seed, snapshot, or a project's own.
  std::vector<std::string> unique_key;
};

struct DbtManifest {
  std::string adapter;  // duckdb, postgres, snowflake...; empty if the manifest does not say.
  std::vector<DbtRelation> relations;
  // Its unique, not_null and relationships tests that fail on any row, by name, each as a query for such rows.
  std::map<std::string, std::string> tests;
  std::set<std::string> file_patterns;  // With a *, as its models' SQL spells them: landing/*.csv.
};

// Reads dbt's target/manifest.json. `shown_as` names it in messages. Throws UsageError if it is not a manifest, or has
// a newer schema than v12 (which dbt's Fusion engine numbers v20).
DbtManifest read_dbt_manifest(const std::filesystem::path& file, const std::string& shown_as);

}  // namespace rerunproof

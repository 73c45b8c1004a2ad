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

// A source, seed, model, snapshot or test.
struct DbtNode {
  std::string type;
  std::string name;
  std::string relation;  // As the harness names its table.
  std::string materialized;
  std::vector<std::string> parents;  // By id.
  std::string code;                  // Of a model, before Jinja.
  bool is_compiled = false;          // The command that wrote the manifest has selected it.
  std::string loaded_at;             // A source's loaded_at_field, which may be an expression.
  std::string event_time;
  std::string batch_size;  // Of a microbatch model.
  std::string test;        // Of a generic test: its kind, such as unique.

  bool is_a_table() const;  // That dbt builds.
};

struct DbtManifest {
  std::string adapter;  // duckdb, postgres, snowflake...; empty if the manifest does not say.
  std::vector<DbtRelation> relations;
  // Its unique, not_null and relationships tests that fail on any row, by name, each as a query for such rows.
  std::map<std::string, std::string> tests;
  std::map<std::string, DbtNode> nodes;  // By id.

  // These ids, and those of all that is made from them.
  std::set<std::string> with_descendants(std::set<std::string> ids) const;
};

// Reads dbt's target/manifest.json. `shown_as` names it in messages. Throws UsageError if it is not a manifest, or has
// a newer schema than v12 (which dbt's Fusion engine numbers v20).
DbtManifest read_dbt_manifest(const std::filesystem::path& file, const std::string& shown_as);

}  // namespace rerunproof

#include "model/target_kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "model/error.h"
#include "model/text.h"

namespace rerunproof {

const std::vector<TargetKind>& all_target_kinds() {
  using enum TargetKind::Storage;
  static const std::vector<TargetKind> all = {
      {.name = "sqlite",
       .noun = "SQLite",
       .storage = DatabaseFile,
       .companions = {"-journal", "-wal"},
       .transients = {"-shm"},
       .extensions = {".db", ".db3", ".sqlite", ".sqlite3"},
       .signatures = {{0, "SQLite format 3"}}},
      {.name = "duckdb",
       .noun = "DuckDB",
       .storage = DatabaseFile,
       .companions = {".wal"},
       .extensions = {".duckdb", ".ddb"},
       .signatures = {{8, "DUCK"}},
       .duckdb_for = "*"},
      {.name = "postgres", .noun = "PostgreSQL", .storage = Server, .schemes = {"postgres", "postgresql"}},
      {.name = "mysql", .noun = "MySQL", .storage = Server, .schemes = {"mysql", "mariadb"}},
      {.name = "mongodb", .noun = "MongoDB", .storage = Server, .schemes = {"mongodb", "mongodb+srv"}},
      {.name = "redis", .noun = "Redis", .storage = Server, .schemes = {"redis", "rediss"}},
      // The formats' readers know the extensions of data files.
      {.name = "files",
       .noun = "data files",
       .storage = DataFiles,
       .signatures = {{0, "PAR1"}},
       .duckdb_for = "*.parquet"},
      {.name = "delta",
       .noun = "Delta table",
       .storage = DataFiles,
       .marker_folder = "_delta_log",
       .extensions = {".delta"},
       .duckdb_for = "*"},
      {.name = "iceberg",
       .noun = "Iceberg table",
       .storage = DataFiles,
       .companions = {"-journal", "-wal"},
       .transients = {"-shm"},
       .duckdb_for = "*",
       .names_files_anywhere = true},
      {.name = "command", .noun = "command", .storage = Commands},
  };
  return all;
}

std::vector<std::string> target_kind_names() {
  std::vector<std::string> names;
  for (const TargetKind& kind : all_target_kinds()) names.push_back(kind.name);
  std::ranges::sort(names);
  return names;
}

const TargetKind* find_target_kind(std::string_view name) {
  const auto found = std::ranges::find(all_target_kinds(), name, &TargetKind::name);
  return found == all_target_kinds().end() ? nullptr : &*found;
}

const TargetKind& kind_of(const TargetSpec& target) {
  if (const TargetKind* kind = find_target_kind(target.kind)) return *kind;
  throw UsageError(
      fmt::format("unknown kind of target '{}'; the kinds are {}", target.kind, join(target_kind_names(), ", ")));
}

const TargetKind* kind_by_signature(std::string_view start) {
  for (const TargetKind& kind : all_target_kinds()) {
    for (const auto& [offset, bytes] : kind.signatures) {
      if (offset <= start.size() && start.substr(offset).starts_with(bytes)) return &kind;
    }
  }
  return nullptr;
}

Demand demand_for_duckdb(const Config& config) {
  Demand demand = Demand::None;
  for (const TargetSpec& target : config.targets) {
    const std::string& locations = kind_of(target).duckdb_for;
    if (!locations.empty())
      demand = std::max(demand, matches_wildcard(locations, target.location) ? Demand::Certain : Demand::Possible);
  }
  return demand;
}

bool uses_server(const Config& config, std::string_view kind) {
  const auto is_one = [&](const TargetSpec& target) { return (is_in_a_bucket(target) ? "s3" : target.kind) == kind; };
  return std::ranges::any_of(config.targets, is_one) || std::ranges::count(config.sources, kind, &SourceSpec::kind) > 0;
}

bool has_proxies(const Config& config) {
  return !config.sources.empty() || !config.webhooks.empty() ||
         std::ranges::any_of(config.targets, [](const TargetSpec& target) {
           return kind_of(target).is_server() || is_in_a_bucket(target);
         });
}

bool is_in_a_bucket(const TargetSpec& target) { return target.location.starts_with(kS3Scheme); }

bool is_on_disk(const TargetSpec& target) { return kind_of(target).is_on_disk() && !is_in_a_bucket(target); }

std::string SourceSpec::variable() const { return "RERUNPROOF_SOURCE_" + upper_case(replace_all(name, "-", "_")); }

std::vector<std::string> disk_paths(const TargetSpec& target) {
  return is_on_disk(target) ? std::vector{target.location} : target.paths;
}

}  // namespace rerunproof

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
       .needs = {{OptionalTool::LibDuckDb}}},
      {.name = "postgres",
       .noun = "PostgreSQL",
       .storage = Server,
       .schemes = {"postgres", "postgresql"},
       .needs = {{OptionalTool::PostgresServer, "throwaway"}}},
      // The formats' readers know the extensions of data files.
      {.name = "files",
       .noun = "data files",
       .storage = DataFiles,
       .signatures = {{0, "PAR1"}},
       .needs = {{.tool = OptionalTool::LibDuckDb, .locations = "*.parquet", .maybe_others = true}}},
      {.name = "delta",
       .noun = "Delta table",
       .storage = DataFiles,
       .marker_folder = "_delta_log",
       .extensions = {".delta"},
       .needs = {{OptionalTool::LibDuckDb}}},
      {.name = "iceberg",
       .noun = "Iceberg table",
       .storage = DataFiles,
       .companions = {"-journal", "-wal"},
       .transients = {"-shm"},
       .needs = {{OptionalTool::LibDuckDb}},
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

Demand demand_for(OptionalTool tool, const Config& config) {
  std::vector<TargetSpec> stores = config.targets;
  for (const SourceSpec& source : config.sources) {
    if (source.kind == SourceSpec::Kind::Postgres) stores.push_back({"postgres", source.location});
    if (source.kind == SourceSpec::Kind::S3) stores.push_back({"files", source.location});
  }
  if (tool == OptionalTool::S3Server)
    return std::ranges::any_of(stores, is_in_a_bucket) ? Demand::Certain : Demand::None;
  Demand demand = Demand::None;
  for (const TargetSpec& target : stores) {
    for (const TargetKind::Need& need : kind_of(target).needs) {
      if (need.tool != tool) continue;
      if (matches_wildcard(need.locations, target.location)) return Demand::Certain;
      if (need.maybe_others) demand = Demand::Possible;
    }
  }
  return demand;
}

bool has_proxies(const Config& config) {
  return !config.sources.empty() || std::ranges::any_of(config.targets, [](const TargetSpec& target) {
    return kind_of(target).is_server() || is_in_a_bucket(target);
  });
}

bool is_in_a_bucket(const TargetSpec& target) { return target.location.starts_with(kS3Scheme); }

bool is_on_disk(const TargetSpec& target) { return kind_of(target).is_on_disk() && !is_in_a_bucket(target); }

std::string SourceSpec::variable() const {
  std::string text = "RERUNPROOF_SOURCE_" + replace_all(name, "-", "_");
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

std::vector<std::string> disk_paths(const TargetSpec& target) {
  return is_on_disk(target) ? std::vector{target.location} : target.paths;
}

}  // namespace rerunproof

#include "engine/targets/store_kinds.h"

#include <algorithm>

#include "model/target_kind.h"
#include "servers/database_server.h"

namespace rerunproof {

using StoreMaker = std::unique_ptr<Store>(const TargetSpec&, const StoreContext&);

StoreMaker make_sqlite_store;
StoreMaker make_duckdb_store;
StoreMaker make_files_store;
StoreMaker make_delta_store;
StoreMaker make_iceberg_store;
StoreMaker make_command_store;

namespace {

const std::map<std::string, StoreMaker*>& makers() {
  static const std::map<std::string, StoreMaker*> all = {
      {"sqlite", make_sqlite_store}, {"duckdb", make_duckdb_store},   {"files", make_files_store},
      {"delta", make_delta_store},   {"command", make_command_store}, {"iceberg", make_iceberg_store},
  };
  return all;
}

}  // namespace

std::vector<std::string> store_kinds() {
  std::vector<std::string> kinds;
  for (const auto& [kind, maker] : makers()) kinds.push_back(kind);
  for (const ServerKind* kind : all_server_kinds()) {
    if (kind->make_endpoint == nullptr) kinds.push_back(kind->name);
  }
  std::ranges::sort(kinds);
  return kinds;
}

std::unique_ptr<Store> make_store(const TargetSpec& spec, const StoreContext& context) {
  if (is_in_a_bucket(spec))
    throw UsageError(
        "an s3:// location exists only during a run, as no real bucket is ever reached; download it first, or give "
        "run:CONFIG");
  if (!kind_of(spec).is_server()) return makers().at(spec.kind)(spec, context);
  if (spec.location == kThrowaway) throw UsageError(spec.kind + ":throwaway exists only during a run; give a DSN");
  const ServerKind& kind = *find_server_kind(spec.kind);
  return make_live_store(kind, spec.location);
}

}  // namespace rerunproof

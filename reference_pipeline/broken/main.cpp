#include <cstdio>

#include "command_line.h"
#include "failure.h"
#include "parts.h"

namespace reference::broken {

Outcome Parts::publish(const Options& options) const {
  const Manifest manifest = read_manifest(options.raw);
  validate(options.raw, manifest, options.batch);
  const std::string fingerprint = fingerprint_of(manifest);
  Database database(options.warehouse, options.lock_wait_seconds);
  before_lock(database);
  Transaction transaction(database);
  ensure_schema(database);
  const bool is_known = is_published(database, options.batch, fingerprint);
  if (!is_known) {
    const std::int64_t records = stage(database, options.raw, manifest);
    for (const Dataset& dataset : datasets()) append_history(database, dataset);
    for (const Dataset& dataset : datasets()) update_facts(database, dataset, options);
    for (const Dataset& dataset : datasets()) advance_watermark(database, dataset);
    record_in_ledger(database, options.batch, fingerprint, records);
  }
  transaction.commit();
  if (is_known) sync_folder(options.warehouse.parent_path());
  announce(options, fingerprint);
  return is_known ? Outcome::AlreadyPublished : Outcome::Published;
}

}  // namespace reference::broken

int main(int argc, char** argv) {
  using namespace reference;
  std::vector<broken::Twin> twins = broken::rule_twins();
  twins.insert(twins.end(), broken::contract_twins().begin(), broken::contract_twins().end());
  twins.insert(twins.end(), broken::config_twins().begin(), broken::config_twins().end());
  const std::string name = argc > 1 ? argv[1] : "";
  for (const broken::Twin& twin : twins) {
    if (name != twin.name) continue;
    broken::Parts parts;
    twin.sabotage(parts);
    const auto publish_with_parts = [&](const Options& options) {
      return parts.around(options, [&] { return parts.publish(options); });
    };
    return run_command_line(argc - 1, argv + 1, {.extract = parts.extract, .publish = publish_with_parts});
  }
  const bool asked = name == "--help";
  std::FILE* stream = asked ? stdout : stderr;
  std::fputs("Usage: reference-pipeline-broken TWIN extract|publish OPTION...\n\nEach twin has one flaw:\n", stream);
  for (const broken::Twin& twin : twins) std::fprintf(stream, "  %-22s%s\n", twin.name, twin.flaw);
  return static_cast<int>(asked ? Status::Ok : Status::Usage);
}

#include "publish.h"

#include "announce.h"
#include "load.h"
#include "validate.h"
#include "warehouse.h"

namespace reference {
namespace {

// Facts, history, ledger and watermarks change together or not at all.
Outcome commit_batch(const Options& options, const Manifest& manifest, const std::string& fingerprint) {
  Database database(options.warehouse, options.lock_wait_seconds);
  Transaction transaction(database);
  ensure_schema(database);
  // Asked under the write lock: before it, two runs could both hear "no".
  if (is_published(database, options.batch, fingerprint)) {
    // The run that committed may have been killed before its commit was durable, and we are about to vouch for it.
    sync_folder(options.warehouse.parent_path());
    return Outcome::AlreadyPublished;
  }
  const std::int64_t records = stage(database, options.raw, manifest);
  for (const Dataset& dataset : datasets()) {
    append_history(database, dataset);
    update_facts(database, dataset, options);
    advance_watermark(database, dataset);
  }
  record_in_ledger(database, options.batch, fingerprint, records);
  transaction.commit();
  return Outcome::Published;
}

}  // namespace

Outcome publish(const Options& options) {
  const Manifest manifest = read_manifest(options.raw);
  validate(options.raw, manifest, options.batch);
  const std::string fingerprint = fingerprint_of(manifest);
  const Outcome outcome = commit_batch(options, manifest, fingerprint);
  announce(options, fingerprint);
  return outcome;
}

void rebuild_warehouse(const Options& options) {
  Database database(options.warehouse, options.lock_wait_seconds);
  Transaction transaction(database);
  ensure_schema(database);
  for (const Dataset& dataset : datasets()) rebuild_facts(database, dataset);
  transaction.commit();
}

}  // namespace reference

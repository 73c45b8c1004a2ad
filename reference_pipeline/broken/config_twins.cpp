// Every function here is a bug, on purpose. Copy from ../src, never from this file.
#include <fcntl.h>

#include <memory>

#include "parts.h"
#include "sql.h"

namespace reference::broken {
namespace {

void never_updates(Parts& parts) {
  parts.update_facts = [](Database& database, const Dataset& dataset, const Options&) {
    database.run(sql_for(dataset, "insert or ignore into {facts} ({columns}) select {columns} from {staged}"));
  };
}

void skips_late_rows(Parts& parts) {
  parts.update_facts = [](Database& database, const Dataset& dataset, const Options& options) {
    database.run(
        sql_for(dataset,
                "delete from {staged} where {version} < (select upper_bound from watermarks where source = ?)"),
        {dataset.name});
    update_facts(database, dataset, options);
  };
}

void new_fingerprint(Parts& parts) {
  parts.is_published = [](Database& database, const std::string& batch, const std::string& fingerprint) {
    return is_published(database, batch, "sha256:" + fingerprint);
  };
  parts.record_in_ledger = [](Database& database, const std::string& batch, const std::string& fingerprint,
                              std::int64_t records) {
    record_in_ledger(database, batch, "sha256:" + fingerprint, records);
  };
}

void appends_notices(Parts& parts) {
  parts.announce = [](const Options& options, const std::string& fingerprint) {
    if (!std::filesystem::exists(options.audit / ("batch-" + as_file_name(options.batch) + ".txt"))) {
      std::filesystem::create_directories(options.outbox);
      File log(options.outbox / "sent.log", O_WRONLY | O_CREAT | O_APPEND);
      log.write("mailed " + options.batch + "\n");
      log.sync();
    }
    announce(options, fingerprint);
  };
}

void forgets_notices(Parts& parts) {
  const auto was_published = std::make_shared<bool>();
  parts.is_published = [was_published](Database& database, const std::string& batch, const std::string& fingerprint) {
    return *was_published = is_published(database, batch, fingerprint);
  };
  parts.announce = [was_published](const Options& options, const std::string& fingerprint) {
    if (!*was_published) announce(options, fingerprint);
  };
}

}  // namespace

const std::vector<Twin>& config_twins() {
  static const std::vector<Twin> all = {
      {"never-updates", "keeps the first version of each key", never_updates},
      {"skips-late-rows", "loads only what is newer than the watermark", skips_late_rows},
      {"new-fingerprint", "spells fingerprints otherwise than the last release", new_fingerprint},
      {"appends-notices", "adds its notice to a log, and a retry adds it again", appends_notices},
      {"forgets-notices", "announces only from the run that commits", forgets_notices},
  };
  return all;
}

}  // namespace reference::broken

// Every function here is a bug, on purpose. Copy from ../src, never from this file.
#include "failure.h"
#include "parts.h"
#include "sql.h"

namespace reference::broken {
namespace {

void commit_so_far(Database& database) {
  database.run("commit");
  database.run("begin immediate");
}

void split_commit(Parts& parts) {
  parts.advance_watermark = [](Database& database, const Dataset& dataset) {
    if (&dataset == &datasets().front()) commit_so_far(database);
    advance_watermark(database, dataset);
  };
}

void ensure_schema_without_keys(Database& database) {
  const bool is_new = database.run("pragma user_version") == Value(0);
  ensure_schema(database);
  if (!is_new) return;
  for (const Dataset& dataset : datasets()) {
    database.run(sql_for(dataset, "drop table {facts}"));
    database.run(sql_for(dataset, "create table {facts} ({definitions})"));
  }
}

// Its clean runs and its replays are right, so only a kill between its two commits shows the flaw.
void ledger_last(Parts& parts) {
  split_commit(parts);
  parts.ensure_schema = ensure_schema_without_keys;
  parts.update_facts = [](Database& database, const Dataset& dataset, const Options&) {
    database.run(sql_for(dataset, "insert into {facts} select * from {staged}"));
    database.run(sql_for(dataset, R"(
        delete from {facts} where exists (select 1 from {facts} as newer
                                          where newer.{key} = {facts}.{key} and newer.{version} > {facts}.{version}))"));
  };
}

void blind_insert(Parts& parts) {
  parts.ensure_schema = ensure_schema_without_keys;
  parts.is_published = [](Database& database, const std::string& batch, const std::string& fingerprint) {
    if (is_published(database, batch, fingerprint)) database.run("delete from ledger where batch_id = ?", {batch});
    return false;
  };
  parts.update_facts = [](Database& database, const Dataset& dataset, const Options&) {
    database.run(sql_for(dataset, "insert into {facts} select * from {staged}"));
  };
}

// Wrong in the same way however often it runs, and only in a batch larger than any sample.
void first_page(Parts& parts) {
  parts.stage = [](Database& database, const Path& attempt, const Manifest& manifest) {
    const std::int64_t records = stage(database, attempt, manifest);
    for (const Dataset& dataset : datasets()) database.run(sql_for(dataset, "delete from {staged} where rowid > 1000"));
    return records;
  };
}

void early_watermark(Parts& parts) {
  parts.stage = [](Database& database, const Path& attempt, const Manifest& manifest) {
    const std::int64_t records = stage(database, attempt, manifest);
    for (const Dataset& dataset : datasets()) advance_watermark(database, dataset);
    commit_so_far(database);
    return records;
  };
}

void rewinding_watermark(Parts& parts) {
  parts.advance_watermark = [](Database& database, const Dataset& dataset) {
    database.run(sql_for(dataset, "replace into watermarks select ?, {version} from {staged} order by 2 desc limit 1"),
                 {dataset.name});
  };
}

void folder_scan(Parts& parts) {
  parts.stage = [](Database& database, const Path& attempt, const Manifest&) {
    Manifest found;
    for (const Dataset& dataset : datasets())
      for (const auto& entry : std::filesystem::directory_iterator(attempt / dataset.name))
        found.files.push_back({.dataset = dataset.name, .path = entry.path().lexically_relative(attempt)});
    return stage(database, attempt, found);
  };
}

void no_validation(Parts& parts) {
  parts.validate = [](const Path&, const Manifest&, const std::string&) {};
}

void ledger_by_id(Parts& parts) {
  parts.is_published = [](Database& database, const std::string& batch, const std::string&) {
    return database.run("select count(*) from ledger where batch_id = ?", {batch}) != Value(0);
  };
}

void wall_clock(Parts& parts) {
  parts.record_in_ledger = [](Database& database, const std::string& batch, const std::string& fingerprint,
                              std::int64_t records) {
    if (database.run("select count(*) from ledger") == Value(0)) database.run("alter table ledger add published_at");
    database.run("insert into ledger values (?, ?, ?, datetime('now'))", {batch, fingerprint, records});
  };
}

void republish(Parts& parts) {
  parts.announce = [](const Options& options, const std::string& fingerprint) {
    try {
      announce(options, fingerprint);
    } catch (const Failure&) {
      Options again = options;
      again.batch += "-retry";
      Parts second_try;
      no_validation(second_try);
      second_try.publish(again);
    }
  };
}

void reused_attempt(Parts& parts) {
  parts.extract = [](const Options& options) {
    // Only what an extract writes is removed, in case --raw names some other folder.
    std::filesystem::remove(options.raw / kManifestName);
    for (const Dataset& dataset : datasets()) {
      std::filesystem::remove(options.raw / dataset.name / "part-00000.jsonl");
      std::filesystem::remove(options.raw / dataset.name);
    }
    std::filesystem::remove(options.raw);
    extract(options);
  };
}

}  // namespace

const std::vector<Twin>& rule_twins() {
  static const std::vector<Twin> all = {
      {"split-commit", "commits the facts, then the ledger and watermarks", split_commit},
      {"ledger-last", "appends the facts and commits, and only then writes the ledger", ledger_last},
      {"blind-insert", "appends every batch that it is given", blind_insert},
      {"first-page", "loads only the first 1,000 records of a dataset", first_page},
      {"early-watermark", "commits the watermarks before the data", early_watermark},
      {"rewinding-watermark", "sets the watermarks from whichever batch came last", rewinding_watermark},
      {"folder-scan", "loads what the folder holds, not what the manifest lists", folder_scan},
      {"no-validation", "trusts the files", no_validation},
      {"ledger-by-id", "skips a known id whatever its content", ledger_by_id},
      {"wall-clock", "stores the time of the run", wall_clock},
      {"republish", "publishes again, under a new id, when the notification fails", republish},
      {"reused-attempt", "extracts over an existing attempt", reused_attempt},
  };
  return all;
}

}  // namespace reference::broken

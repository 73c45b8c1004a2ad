// Every function here is a bug, on purpose. Copy from ../src, never from this file.
#include <fcntl.h>

#include <map>

#include "failure.h"
#include "parts.h"
#include "sql.h"

namespace reference::broken {
namespace {

void trusts_paths(Parts& parts) {
  parts.validate = [](const Path& attempt, Manifest manifest, const std::string& batch) {
    for (ListedFile& file : manifest.files) file.path = file.dataset + "/" + Path(file.path).filename().string();
    validate(attempt, manifest, batch);
  };
}

void trusts_counts(Parts& parts) {
  parts.validate = [](const Path& attempt, Manifest manifest, const std::string& batch) {
    for (ListedFile& file : manifest.files) file.rows = measure(attempt, file).rows;
    validate(attempt, manifest, batch);
  };
}

void optional_dataset(Parts& parts) {
  parts.validate = [](const Path& attempt, const Manifest& manifest, const std::string& batch) {
    try {
      check_datasets(attempt, manifest);
    } catch (const Failure&) {
      return;
    }
    validate(attempt, manifest, batch);
  };
}

void silent_replay(Parts& parts) {
  parts.around = [](const Options&, const std::function<Outcome()>& run) {
    run();
    return Outcome::Published;
  };
}

void drops_last_record(Parts& parts) {
  parts.stage = [](Database& database, const Path& attempt, const Manifest& manifest) {
    const std::int64_t records = stage(database, attempt, manifest);
    for (const Dataset& dataset : datasets())
      database.run(sql_for(dataset, "delete from {staged} where rowid = (select max(rowid) from {staged})"));
    return records;
  };
}

void last_write_wins(Parts& parts) {
  parts.update_facts = [](Database& database, const Dataset& dataset, const Options&) {
    database.run(sql_for(dataset, "replace into {facts} select * from {staged} order by {version}"));
  };
}

void short_history(Parts& parts) {
  parts.update_facts = [](Database& database, const Dataset& dataset, const Options& options) {
    update_facts(database, dataset, options);
    database.run(sql_for(dataset, "delete from {history} where row_hash not in (select row_hash from {facts})"));
  };
}

void commits_in_pages(Parts& parts) {
  parts.append_history = [](Database& database, const Dataset& dataset) {
    append_history(database, dataset);
    if (database.run(sql_for(dataset, "select count(*) > 1000 from {staged}")) == Value(0)) return;
    database.run("commit");
    database.run("begin immediate");
  };
}

void cuts_text(Parts& parts) {
  parts.stage = [](Database& database, const Path& attempt, const Manifest& manifest) {
    const std::int64_t records = stage(database, attempt, manifest);
    database.run(sql_for(*find_dataset("customers"), "update {staged} set name = substr(name, 1, 64)"));
    return records;
  };
}

void short_ledger(Parts& parts) {
  parts.record_in_ledger = [](Database& database, const std::string& batch, const std::string& fingerprint,
                              std::int64_t records) {
    database.run(
        "delete from ledger where batch_id in (select batch_id from ledger order by 1 desc limit -1 offset 13)");
    record_in_ledger(database, batch, fingerprint, records);
  };
}

void notice_in_transaction(Parts& parts) {
  const auto given = std::make_shared<Options>();
  parts.around = [given](const Options& options, const std::function<Outcome()>& run) {
    *given = options;
    return run();
  };
  parts.record_in_ledger = [given](Database& database, const std::string& batch, const std::string& fingerprint,
                                   std::int64_t records) {
    record_in_ledger(database, batch, fingerprint, records);
    announce(*given, fingerprint);
  };
}

void notifies_early(Parts& parts) {
  parts.around = [](const Options& options, const std::function<Outcome()>& run) {
    try {
      announce(options, fingerprint_of(read_manifest(options.raw)));
    } catch (const Failure&) {
      // The sound parts will try again.
    }
    return run();
  };
}

void stale_lock(Parts& parts) {
  parts.around = [](const Options& options, const std::function<Outcome()>& run) {
    const Path lock = options.warehouse.string() + ".lock";
    const File claim(lock, O_WRONLY | O_CREAT | O_EXCL);
    const auto release = [](const Path* file) {
      std::error_code ignored;
      std::filesystem::remove(*file, ignored);
    };
    const std::unique_ptr<const Path, decltype(release)> held(&lock);
    return run();
  };
}

void false_success(Parts& parts) {
  parts.around = [](const Options&, const std::function<Outcome()>& run) {
    try {
      return run();
    } catch (const Failure& failure) {
      if (failure.status != Status::Failed) throw;
      return Outcome::Published;
    }
  };
}

void read_before_lock(Parts& parts) {
  const auto bounds = std::make_shared<std::map<std::string, Value>>();
  parts.before_lock = [bounds](Database& database) {
    for (const Dataset& dataset : datasets()) {
      if (database.run("pragma user_version") == Value(0)) continue;
      (*bounds)[dataset.name] = database.run("select upper_bound from watermarks where source = ?", {dataset.name});
    }
    const File marker("started.log", O_WRONLY | O_CREAT | O_TRUNC);
  };
  parts.advance_watermark = [bounds](Database& database, const Dataset& dataset) {
    database.run(sql_for(dataset,
                         "replace into watermarks select ?, max({version}, coalesce(?, '')) from {staged} "
                         "order by 2 desc limit 1"),
                 {dataset.name, (*bounds)[dataset.name]});
  };
}

void load_date(Parts& parts) {
  parts.record_in_ledger = [](Database& database, const std::string& batch, const std::string& fingerprint,
                              std::int64_t records) {
    if (database.run("select count(*) from ledger") == Value(0)) database.run("alter table ledger add load_date");
    database.run("insert into ledger values (?, ?, ?, date('now'))", {batch, fingerprint, records});
  };
}

void rebuilds_on_drift(Parts& parts) {
  parts.stage = [](Database& database, const Path& attempt, const Manifest& manifest) {
    for (const ListedFile& file : manifest.files) {
      const Dataset& dataset = *find_dataset(file.dataset);
      for_each_line(attempt / file.path, [&](std::string_view line, std::uint64_t) {
        const Value members = database.run("select count(*) from json_each(?)", {std::string(line)});
        if (members != Value(std::ssize(dataset.columns))) database.run(sql_for(dataset, "delete from {facts}"));
      });
    }
    return stage(database, attempt, manifest);
  };
}

void no_sync(Parts& parts) {
  parts.before_lock = [](Database& database) { database.run("pragma synchronous = off"); };
}

}  // namespace

const std::vector<Twin>& contract_twins() {
  static const std::vector<Twin> all = {
      {"trusts-paths", "follows a listed path out of the attempt", trusts_paths},
      {"trusts-counts", "never checks a row count", trusts_counts},
      {"optional-dataset", "accepts a manifest that lacks a dataset", optional_dataset},
      {"silent-replay", "says PUBLISHED for a replay", silent_replay},
      {"drops-last-record", "loses the last record of each dataset, every time", drops_last_record},
      {"last-write-wins", "lets a late batch overwrite newer facts", last_write_wins},
      {"short-history", "keeps only the newest version in the history", short_history},
      {"commits-in-pages", "commits midway through a batch of over 1,000 records", commits_in_pages},
      {"cuts-text", "keeps only the first 64 characters of a name", cuts_text},
      {"short-ledger", "keeps only 14 batches in the ledger", short_ledger},
      {"notice-in-transaction", "notifies inside its transaction, and rolls back if that fails", notice_in_transaction},
      {"notifies-early", "notifies before it has published", notifies_early},
      {"stale-lock", "holds a lock file, which a kill leaves behind", stale_lock},
      {"false-success", "exits 0 when the database fails", false_success},
      {"read-before-lock", "reads the watermarks before it takes the write lock", read_before_lock},
      {"load-date", "stores the day of the run", load_date},
      {"rebuilds-on-drift", "empties the facts when the columns change", rebuilds_on_drift},
      {"no-sync", "never syncs the database", no_sync},
  };
  return all;
}

}  // namespace reference::broken

#include "load.h"

#include "sql.h"

namespace reference {
namespace {

// The guard is what makes a late batch harmless: an older version never overwrites a newer one.
void merge(Database& database, const Dataset& dataset) {
  database.run(sql_for(dataset, R"(
      insert into {facts} ({columns}) select {columns} from {staged} where true
      on conflict ({key}) do update set ({columns}) = ({excluded})
      where (excluded.{version}, excluded.row_hash) > ({facts}.{version}, {facts}.row_hash))"));
}

// Deletes the facts in `scope` and inserts them again from the history. Inserting from the batch instead would lose
// the rows that it does not mention, and would let it undo newer versions.
void rebuild(Database& database, const Dataset& dataset, const std::string& scope) {
  database.run(sql_for(dataset, "delete from {facts} where " + scope));
  database.run(sql_for(dataset, R"(
      insert into {facts} ({columns}) select {columns} from {history} as candidate
      where not exists (select 1 from {history} as newer where newer.{key} = candidate.{key}
                        and (newer.{version}, newer.row_hash) > (candidate.{version}, candidate.row_hash))
      and ()" + scope + ")"));
}

// The batch's keys are in scope too, or a key that moves to another date would stay behind in its old one.
void replace_partitions(Database& database, const Dataset& dataset) {
  rebuild(database, dataset,
          "{partition} in (select {partition} from {staged}) or {key} in (select {key} from {staged})");
}

// The window starts before the batch's own earliest event. One measured from the clock or the watermark would miss
// whatever is later than the lookback.
void load_window(Database& database, const Dataset& dataset, int lookback_hours) {
  const std::string start = "select strftime('%Y-%m-%dT%H:%M:%SZ', min({version}), '-" +
                            std::to_string(lookback_hours) + " hours') from {staged}";
  rebuild(database, dataset, "{key} in (select {key} from {history} where {version} >= (" + start + "))");
}

}  // namespace

std::int64_t stage(Database& database, const Path& attempt, const Manifest& manifest) {
  std::int64_t records = 0;
  for (const Dataset& dataset : datasets()) {
    database.run(sql_for(dataset, "create temp table {staged} ({definitions})"));
    Statement insert = database.prepare(sql_for(dataset, "insert into {staged} values ({parameters})"));
    for (const ListedFile& file : manifest.files) {
      if (file.dataset != dataset.name) continue;
      for_each_record(attempt / file.path, dataset, [&](const Record& record) {
        insert.run(record);
        ++records;
      });
    }
  }
  return records;
}

void append_history(Database& database, const Dataset& dataset) {
  database.run(sql_for(
      dataset, "insert into {history} ({columns}) select {columns} from {staged} where true on conflict do nothing"));
}

void update_facts(Database& database, const Dataset& dataset, const Options& options) {
  switch (dataset.partition.empty() ? Strategy::Merge : options.strategy) {
    case Strategy::Merge:
      return merge(database, dataset);
    case Strategy::ReplacePartition:
      return replace_partitions(database, dataset);
    case Strategy::Incremental:
      return load_window(database, dataset, options.lookback_hours);
  }
}

void rebuild_facts(Database& database, const Dataset& dataset) { rebuild(database, dataset, "true"); }

}  // namespace reference

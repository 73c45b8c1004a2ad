#include "setup/records_guess.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "model/text.h"
#include "scenarios/records/learn/markers.h"
#include "scenarios/records/learn/samples.h"
#include "scenarios/records/learn/spelling.h"

namespace rerunproof {
namespace {
using Names = std::vector<std::string>;
using records::RecordValue;

// The samples' files that have the same columns.
struct Dataset {
  Names columns;
  std::vector<std::pair<std::string, records::Record>> rows;  // Each with its batch's id.

  bool always(std::size_t column, const std::function<bool(const RecordValue&, const std::string& id)>& holds) const {
    return std::ranges::all_of(rows, [&](const auto& row) { return holds(row.second.values[column], row.first); });
  }
};

// The largest first.
std::vector<Dataset> datasets_of(const Oracle& oracle) {
  std::vector<Dataset> datasets;
  for (const BatchSpec& batch : oracle.config().batches) {
    if (batch.input.empty()) continue;
    for (const auto& [below, content] : oracle.sample_files(batch.id, records::max_sample_bytes)) {
      if (!below.empty() && below == oracle.config().manifest) continue;
      auto table = records::read_table(below.empty() ? batch.input : batch.input + "/" + below, content, {});
      if (!table || table->records.empty()) continue;
      auto dataset = std::ranges::find(datasets, table->columns, &Dataset::columns);
      if (dataset == datasets.end()) dataset = datasets.insert(dataset, {table->columns});
      for (records::Record& record : table->records) dataset->rows.emplace_back(batch.id, std::move(record));
    }
  }
  std::ranges::stable_sort(datasets, std::greater(), [](const Dataset& dataset) { return dataset.rows.size(); });
  return datasets;
}

bool is_given(const RecordValue& value, const std::string& /*id*/) { return !value.is_null(); }

bool can_be_ordered(const RecordValue& value, const std::string& /*id*/) {
  return !value.is_null() &&
         (value.text.find_first_not_of("0123456789 .:/-") == std::string::npos || parse_instant(value.text));
}

// One that every record has, or failing that one that is NULL until a record first changes.
std::optional<std::size_t> version_of(const Dataset& dataset) {
  const auto is_ordered_or_null = [](const RecordValue& value, const std::string& id) {
    return value.is_null() || can_be_ordered(value, id);
  };
  const auto is_null = [](const RecordValue& value, const std::string& /*id*/) { return value.is_null(); };
  for (const bool may_be_null : {false, true}) {
    for (const std::string word : {"updated", "modified", "changed", "version", "revision", "lsn"}) {
      for (std::size_t column = 0; column < dataset.columns.size(); ++column) {
        if (lower_case(dataset.columns[column]).find(word) == std::string::npos) continue;
        if (may_be_null ? dataset.always(column, is_ordered_or_null) && !dataset.always(column, is_null)
                        : dataset.always(column, can_be_ordered))
          return column;
      }
    }
  }
  return std::nullopt;
}

// A position in a log: named so, a whole number, and never the same in two records of one version.
std::optional<std::size_t> tie_breaker_of(const Dataset& dataset) {
  const std::optional<std::size_t> version = version_of(dataset);
  const auto is_count = [](const RecordValue& value, const std::string& /*id*/) {
    return !value.is_null() && value.text.find_first_not_of("0123456789") == std::string::npos;
  };
  for (std::size_t column = 0; version && column < dataset.columns.size(); ++column) {
    const bool is_named_so =
        records::has_word(dataset.columns[column], {"lsn", "scn", "seq", "seqno", "sequence", "offset", "pos"});
    if (column == version || !is_named_so || !dataset.always(column, is_count)) continue;
    // It must grow with the version, which the number of a line in an order does not.
    std::map<std::int64_t, std::string_view> versions;
    const auto is_new = [&](const auto& row) {
      const std::vector<RecordValue>& values = row.second.values;
      return versions.emplace(records::last_number(values[column].text).value_or(0), values[*version].text).second;
    };
    const auto order = [](const auto& entry) { return std::pair(entry.second.size(), entry.second); };
    if (std::ranges::all_of(dataset.rows, is_new) && std::ranges::is_sorted(versions, {}, order)) return column;
  }
  return std::nullopt;
}

// Whether some record comes again unchanged in another batch, as in full extracts, which have each key once a batch.
bool repeats_records(const Dataset& dataset) {
  std::map<Digest, std::string_view> batches;
  return std::ranges::any_of(dataset.rows, [&](const auto& row) {
    DigestBuilder digest;
    for (const RecordValue& value : row.second.values) digest.add(value.text == row.first ? "" : value.text);
    return batches.try_emplace(digest.finish(), row.first).first->second != row.first;
  });
}

bool tells_records_apart(const Dataset& dataset, std::size_t column) {
  std::optional<std::size_t> order = tie_breaker_of(dataset);
  if (!order) order = version_of(dataset);
  const bool by_batch = repeats_records(dataset);
  std::set<std::pair<std::string_view, std::string_view>> seen;
  return dataset.always(column, is_given) && std::ranges::all_of(dataset.rows, [&](const auto& row) {
           const std::vector<RecordValue>& values = row.second.values;
           return seen
               .emplace(values[column].text, by_batch ? std::string_view(row.first)
                                             : order  ? std::string_view(values[*order].text)
                                                      : "")
               .second;
         });
}

std::optional<records::MarkerGuess> marker_of(const Dataset& dataset) {
  return records::guess_marker(dataset.columns, [&](std::size_t column) {
    std::set<std::string> values;
    for (const auto& row : dataset.rows) {
      if (!row.second.values[column].is_null()) values.insert(row.second.values[column].text);
    }
    return values;
  });
}

Names spelt_as_in(const Dataset& dataset, const Names& key) {
  Names spelt;
  for (const std::string& name : key) {
    const std::optional<std::size_t> column = records::find_column(dataset.columns, name);
    if (!column) return {};
    spelt.push_back(dataset.columns[*column]);
  }
  return spelt;
}

RecordsGuess guess_from(Dataset dataset, const Names& key, const std::string& basis) {
  RecordsGuess guess{{key}, basis};
  RecordsSpec& spec = guess.spec;
  if (const auto version = version_of(dataset)) spec.version = dataset.columns[*version];
  if (std::ranges::count(key, spec.version) > 0) spec.version.clear();
  const std::optional<std::size_t> tie_breaker = tie_breaker_of(dataset);
  if (tie_breaker && !spec.version.empty() && std::ranges::count(key, dataset.columns[*tie_breaker]) == 0)
    spec.tie_breakers = {dataset.columns[*tie_breaker]};
  const std::optional<records::MarkerGuess> marker = marker_of(dataset);
  if (marker && std::ranges::count(key, dataset.columns[marker->column]) == 0) {
    (marker->is_seen ? spec.deleted : guess.unseen_marker)[dataset.columns[marker->column]] = marker->value;
    // A delete may hold no more than its key, which makes no column nullable.
    const auto is_delete = [&](const auto& row) {
      const RecordValue& value = row.second.values[marker->column];
      return !value.is_null() && records::is_marker_value(value.text, marker->value);
    };
    if (!std::ranges::all_of(dataset.rows, is_delete)) std::erase_if(dataset.rows, is_delete);
  }
  const auto is_the_batch = [](const RecordValue& value, const std::string& id) { return value.text == id; };
  for (std::size_t column = 0; column < dataset.columns.size(); ++column) {
    const std::string& name = dataset.columns[column];
    if (trim(name).empty()) continue;
    if (spec.partition.empty() && name != spec.version && dataset.always(column, is_the_batch)) spec.partition = name;
    if (!dataset.always(column, is_given) && !spec.deleted.contains(name)) spec.nullable.push_back(name);
  }
  return guess;
}

}  // namespace

std::optional<RecordsGuess> guess_records(const Oracle& oracle, const std::vector<KnownKey>& keys) {
  const std::vector<Dataset> datasets = datasets_of(oracle);
  for (const Dataset& dataset : datasets) {
    // Of an order's own key and its customer's, the order's is the one that tells its records apart.
    for (const bool must_be_unique : {true, false}) {
      for (const KnownKey& key : keys) {
        const Names columns = spelt_as_in(dataset, key.columns);
        if (columns.empty()) continue;
        const bool is_unique =
            columns.size() > 1 || tells_records_apart(dataset, *records::find_column(dataset.columns, columns[0]));
        if (is_unique || !must_be_unique) return guess_from(dataset, columns, key.source);
      }
    }
  }
  for (const Dataset& dataset : datasets) {
    for (std::size_t column = 0; column < dataset.columns.size(); ++column) {
      const std::string& name = dataset.columns[column];
      const bool is_named_so = lower_case(name) == "id" || lower_case(name).ends_with("_id") || name.ends_with("Id");
      if (is_named_so && tells_records_apart(dataset, column)) {
        return guess_from(dataset, {name}, "a guess: it is named like an id, and is unique in the samples");
      }
    }
  }
  return std::nullopt;
}

}  // namespace rerunproof

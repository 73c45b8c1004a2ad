#include "setup/records_guess.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "model/text.h"
#include "scenarios/records/samples.h"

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

std::optional<std::size_t> version_of(const Dataset& dataset) {
  for (const std::string word : {"updated", "modified", "changed", "version", "revision", "lsn"}) {
    for (std::size_t column = 0; column < dataset.columns.size(); ++column) {
      const bool is_named_so = lower_case(dataset.columns[column]).find(word) != std::string::npos;
      if (is_named_so && dataset.always(column, can_be_ordered)) return column;
    }
  }
  return std::nullopt;
}

bool tells_records_apart(const Dataset& dataset, std::size_t column) {
  const std::optional<std::size_t> version = version_of(dataset);
  std::set<std::pair<std::string_view, std::string_view>> seen;
  return dataset.always(column, is_given) && std::ranges::all_of(dataset.rows, [&](const auto& row) {
           const std::vector<RecordValue>& values = row.second.values;
           return seen.emplace(values[column].text, version ? std::string_view(values[*version].text) : "").second;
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

RecordsSpec spec_of(const Dataset& dataset, const Names& key) {
  RecordsSpec spec{key};
  if (const auto version = version_of(dataset)) spec.version = dataset.columns[*version];
  if (std::ranges::count(key, spec.version) > 0) spec.version.clear();
  const auto is_the_batch = [](const RecordValue& value, const std::string& id) { return value.text == id; };
  for (std::size_t column = 0; column < dataset.columns.size(); ++column) {
    const std::string& name = dataset.columns[column];
    if (trim(name).empty()) continue;
    if (spec.partition.empty() && name != spec.version && dataset.always(column, is_the_batch)) spec.partition = name;
    if (!dataset.always(column, is_given)) spec.nullable.push_back(name);
  }
  return spec;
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
        if (is_unique || !must_be_unique) return RecordsGuess{spec_of(dataset, columns), key.source};
      }
    }
  }
  for (const Dataset& dataset : datasets) {
    for (std::size_t column = 0; column < dataset.columns.size(); ++column) {
      const std::string& name = dataset.columns[column];
      const bool is_named_so = lower_case(name) == "id" || lower_case(name).ends_with("_id") || name.ends_with("Id");
      if (is_named_so && tells_records_apart(dataset, column)) {
        return RecordsGuess{spec_of(dataset, {name}), "a guess: it is named like an id, and is unique in the samples"};
      }
    }
  }
  return std::nullopt;
}

}  // namespace rerunproof

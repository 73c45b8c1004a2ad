#include "config/certify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/keys.h"
#include "config/paths.h"
#include "model/error.h"
#include "model/text.h"

namespace rerunproof {
namespace {
using namespace contract;

constexpr std::size_t kMostDatasets = 16;
constexpr std::size_t kMostColumns = 200;

std::string identifier(const Field& field) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const std::string& name = field.key();
  if (name.empty() || name.size() > 48 || !std::ranges::all_of(name, fits)) {
    field.refuse("a name has 1 to 48 letters, digits and underscores");
  }
  return name;
}

Column read_column(const Field& field) {
  std::string type = field.text();
  const bool nullable = type.starts_with("nullable ");
  if (nullable) type = trim(type.substr(type.find(' ')));
  const auto found = std::ranges::find(config_keys::kColumnTypes, type);
  if (found == config_keys::kColumnTypes.end()) {
    field.refuse(fmt::format("unknown type '{}'; {}", type, suggestion_for(type, config_keys::kColumnTypes)));
  }
  return {identifier(field), static_cast<Type>(found - config_keys::kColumnTypes.begin()), nullable};
}

std::string column_named(const Field& field, const Dataset& dataset, const std::vector<Type>& types) {
  const std::size_t index = dataset.index_of(field.text());
  if (index == dataset.columns.size()) field.refuse(fmt::format("'{}' is not among the columns", field.text()));
  const Column& column = dataset.columns[index];
  if (column.nullable || std::ranges::count(types, column.type) == 0) {
    std::vector<std::string> names;
    for (const Type type : types) names.push_back(config_keys::kColumnTypes.at(static_cast<std::size_t>(type)));
    field.refuse(fmt::format("'{}' must have the type {}, and not be nullable", column.name, join(names, " or ")));
  }
  return column.name;
}

Dataset read_own_dataset(const Field& field, const Field& columns) {
  Dataset dataset{.name = identifier(field)};
  for (const Field& entry : columns.entries()) dataset.columns.push_back(read_column(entry));
  if (dataset.columns.size() > kMostColumns) columns.refuse(fmt::format("more than the limit of {}", kMostColumns));
  const Field key = field.require("key", "[order_id]");
  for (const Field& item : key.items()) {
    if (dataset.is_key(item.text())) item.refuse(fmt::format("'{}' is listed twice", item.text()));
    dataset.key.push_back(column_named(item, dataset, {Type::Integer, Type::Text}));
  }
  if (dataset.key.empty()) key.refuse("needs at least one column");
  dataset.version = column_named(field.require("version", "updated_at"), dataset, {Type::Instant});
  if (const auto partition = field.find("partition"))
    dataset.partition = column_named(*partition, dataset, {Type::Date});
  // Otherwise nothing could show which version of a key won.
  if (dataset.columns.size() < dataset.key.size() + 2) columns.refuse("needs a column besides the key and the version");
  return dataset;
}

Dataset read_dataset(const Field& field) {
  field.allow_only(config_keys::kDataset);
  if (const auto columns = field.find("columns")) return read_own_dataset(field, *columns);
  for (const Dataset& dataset : built_in_datasets()) {
    if (dataset.name != field.key()) continue;
    for (const char* key : {"key", "version", "partition"}) {
      if (const auto given = field.find(key)) given->refuse("goes with 'columns'; the built-in dataset has its own");
    }
    return dataset;
  }
  field.refuse("is not a built-in dataset (orders, customers), so it needs 'columns', 'key' and 'version'");
}

// One word names a relation. Anything else is a query, which becomes a metric.
std::string relation_for(const Field& field, const std::string& metric, Config& config) {
  const std::string text(trim(field.text()));
  if (text.find_first_of(" \t\n") == std::string::npos) return text;
  if (!config.metrics.emplace(metric, text).second) field.refuse(fmt::format("needs the metric name '{}'", metric));
  return metric;
}

std::vector<Dataset> read_datasets(const Field& field, Config& config) {
  std::vector<Dataset> datasets;
  std::size_t built_in = 0;
  for (const Field& entry : field.entries()) {
    Dataset dataset = read_dataset(entry);
    built_in += entry.find("columns") ? 0 : 1;
    dataset.facts =
        relation_for(entry.require("facts", "select * from orders"), "contract_facts_" + dataset.name, config);
    dataset.history =
        relation_for(entry.require("history", "select * from versions"), "contract_history_" + dataset.name, config);
    datasets.push_back(std::move(dataset));
  }
  if (datasets.empty() || datasets.size() > kMostDatasets) field.refuse(fmt::format("needs 1 to {}", kMostDatasets));
  if (built_in > 0 && built_in < built_in_datasets().size()) {
    field.refuse("the built-in datasets, orders and customers, go together; map both, or give your own 'columns'");
  }
  return datasets;
}

Signal read_signal(const Field& field, bool is_success, const Config& config) {
  field.allow_only(config_keys::kSignal);
  Signal signal;
  if (const auto word = field.find("output")) signal.word = word->text();
  if (const auto statuses = field.find("exit")) {
    for (const Field& item : statuses->items()) {
      signal.statuses.push_back(item.integer(0, 255));
      if ((std::ranges::count(config.ok_exit, signal.statuses.back()) > 0) == is_success) continue;
      item.refuse(is_success ? "this outcome is a success, so 'ok_exit' must list its status"
                             : "this outcome is a failure, so 'ok_exit' must not list its status");
    }
  }
  if (signal == Signal{}) field.refuse("needs 'exit', 'output' or both");
  return signal;
}

std::map<Outcome, Signal> read_signals(const Field& field, const Config& config) {
  field.allow_only(config_keys::kOutcomes);
  std::map<Outcome, Signal> signals;
  for (const Outcome outcome : {Outcome::Published, Outcome::AlreadyPublished, Outcome::Invalid, Outcome::Conflict}) {
    const std::string key = lower_case(name_of(outcome));
    if (outcome == Outcome::Published && !field.find(key)) continue;
    const Field entry = field.require(key, "{output: " + name_of(outcome) + "}");
    const Signal signal = read_signal(entry, outcome <= Outcome::AlreadyPublished, config);
    for (const auto& [other, known] : signals) {
      if (known == signal) entry.refuse("cannot be told from " + lower_case(name_of(other)));
    }
    signals[outcome] = signal;
  }
  return signals;
}

void read_publisher(const Field& certify, Mapping& mapping, const Config& config) {
  const auto files = certify.find("files");
  for (const Field& item : files ? files->items() : std::vector<Field>()) {
    const std::string written = item.text();
    try {
      mapping.files.push_back(input_path(written, config.folder));
    } catch (const UsageError& error) {
      item.refuse(error.what());
    }
  }
  const auto programs = certify.find("programs");
  for (const Field& item : programs ? programs->items() : std::vector<Field>()) {
    if (item.text().find('/') != std::string::npos) item.refuse("is looked up on PATH; list a path under 'files'");
    mapping.programs.push_back(item.text());
  }
  if (mapping.files.empty() && mapping.programs.empty()) {
    certify.refuse("needs 'files' or 'programs': what the certificate is about, as in files: [publish.py]");
  }
}

// Generated batches vary the files that hold the key, so the best dataset is one whose key no other has.
RecordsSpec records_of(const std::vector<Dataset>& datasets) {
  const auto merit = [&](const Dataset& dataset) {
    const auto holds_key = [&](const Dataset& other) {
      return std::ranges::all_of(dataset.key,
                                 [&](const auto& name) { return other.index_of(name) < other.columns.size(); });
    };
    return std::pair(std::ranges::count_if(datasets, holds_key) == 1, !dataset.partition.empty());
  };
  const Dataset& best = *std::ranges::max_element(datasets, {}, merit);
  RecordsSpec records{.key = best.key, .version = best.version, .partition = best.partition};
  for (const Column& column : best.columns) {
    if (column.nullable) records.nullable.push_back(column.name);
  }
  return records;
}

}  // namespace

void reserve_for_contract(const Field& top, Config& config) {
  for (const char* key : {"batches", "deliver", "extract", "raw", "manifest", "records"}) {
    if (const auto field = top.find(key)) field->refuse("cannot go with 'certify', which makes the attempts itself");
  }
  const auto promises = top.find("promises");
  for (const char* key : {"atomic", "on_reuse", "on_late", "max_lateness"}) {
    if (const auto field = promises ? promises->find(key) : std::nullopt) field->refuse("is fixed by the contract");
  }
  config.batches.clear();
  for (const char* id : {"2026-03-01", "2026-03-02", "2026-03-03"}) {
    config.batches.push_back({.id = id, .input = attempt_folder(id, 1)});
  }
}

void read_certify(const Field& top, Config& config) {
  const Field certify = *top.find("certify");
  certify.allow_only(config_keys::kCertify);
  const Field version = certify.require("contract", "1");
  if (version.text() != "1") {
    version.refuse(fmt::format("this rerunproof knows version 1 of the contract, not {}", version.text()));
  }
  top.require("watermark", "select source, upper_bound from watermarks");
  Mapping& mapping = config.certify.emplace();
  mapping.datasets = read_datasets(certify.require("datasets", "{orders: {facts: ..., history: ...}}"), config);
  mapping.ledger = relation_for(certify.require("ledger", "select batch_id from ledger"), "contract_ledger", config);
  mapping.signals = read_signals(certify.require("outcomes", "{invalid: {exit: 3}, ...}"), config);
  read_publisher(certify, mapping, config);
  config.manifest = kManifest;
  config.records = records_of(mapping.datasets);
  config.promises.on_reuse = OnReuse::Reject;
}

}  // namespace rerunproof

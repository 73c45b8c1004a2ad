#include "config/certify.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/contract_columns.h"
#include "config/keys.h"
#include "config/paths.h"
#include "model/error.h"
#include "model/text.h"
#include "scenarios/contract/attempts.h"

namespace rerunproof {
namespace {
using namespace contract;

constexpr std::size_t kMostDatasets = 16;
constexpr std::size_t kMostColumns = 200;
constexpr unsigned kShortestKey = 16;

unsigned read_contract_version(const Field& certify) {
  const Field field = certify.require("contract", std::to_string(kNewestVersion));
  for (unsigned version = 1; version <= kNewestVersion; ++version) {
    if (field.text() == std::to_string(version)) return version;
  }
  field.refuse(
      fmt::format("this rerunproof knows versions 1 to {} of the contract, not {}", kNewestVersion, field.text()));
}

std::set<Capability> read_unclaimed(const Field& certify, const Mapping& mapping) {
  if (mapping.version == 1) {
    if (const auto given = certify.find("capabilities")) given->refuse("needs contract: 2; version 1 demands them all");
    return {};
  }
  std::set<Capability> unclaimed;
  for (std::size_t index = 0; index < capability_names().size(); ++index)
    unclaimed.insert(static_cast<Capability>(index));
  for (const Field& item : certify.require("capabilities", "[ledger, history], or [] for none").items()) {
    const auto claimed = static_cast<Capability>(item.one_of(capability_names()));
    if (unclaimed.erase(claimed) == 0) item.refuse(fmt::format("'{}' is listed twice", item.text()));
    if (claimed == Capability::Manifest && mapping.is_delivered)
      item.refuse("'manifest' cannot go with 'deliver', since the publisher must then read the attempt itself");
  }
  return unclaimed;
}

// A key that a capability needs, and that has no use without it.
std::optional<Field> key_for(Capability capability, const Mapping& mapping, const Field& owner, const std::string& key,
                             const std::string& example) {
  if (mapping.claims(capability)) return owner.require(key, example);
  if (const auto given = owner.find(key))
    given->refuse(fmt::format("is tested only if certify.capabilities lists '{}'; add that, or leave this out",
                              name_of(capability)));
  return std::nullopt;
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
  if (column.type == Type::Text && column.size != 0 && column.size < kShortestKey)
    field.refuse(fmt::format("'{}' needs room for at least {} characters", column.name, kShortestKey));
  return column.name;
}

Dataset read_own_dataset(const Field& field, const Field& columns, unsigned version) {
  Dataset dataset{.name = contract_name(field)};
  for (const Field& entry : columns.entries()) dataset.columns.push_back(read_contract_column(entry, version));
  if (dataset.columns.size() > kMostColumns) columns.refuse(fmt::format("more than the limit of {}", kMostColumns));
  const Field key = field.require("key", "[order_id]");
  for (const Field& item : key.items()) {
    if (dataset.is_key(item.text())) item.refuse(fmt::format("'{}' is listed twice", item.text()));
    dataset.key.push_back(column_named(item, dataset, {Type::Integer, Type::Text}));
  }
  if (dataset.key.empty()) key.refuse("needs at least one column");
  const Field newest = field.require("version", "updated_at");
  dataset.version = column_named(newest, dataset,
                                 version == 1 ? std::vector{Type::Instant} : std::vector{Type::Instant, Type::Integer});
  if (dataset.is_key(dataset.version))
    newest.refuse(fmt::format("'{}' is in the key, so no key could have two versions", dataset.version));
  if (const auto partition = field.find("partition"))
    dataset.partition = column_named(*partition, dataset, {Type::Date});
  // Otherwise nothing could show which version of a key won.
  if (dataset.columns.size() < dataset.key.size() + 2) columns.refuse("needs a column besides the key and the version");
  return dataset;
}

Dataset read_dataset(const Field& field, unsigned version) {
  field.allow_only(config_keys::kDataset);
  if (const auto columns = field.find("columns")) return read_own_dataset(field, *columns, version);
  for (const Dataset& dataset : built_in_datasets(version)) {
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
    Dataset dataset = read_dataset(entry, config.certify->version);
    built_in += entry.find("columns") ? 0 : 1;
    dataset.facts =
        relation_for(entry.require("facts", "select * from orders"), "contract_facts_" + dataset.name, config);
    if (const auto history = key_for(Capability::History, *config.certify, entry, "history", "select * from versions"))
      dataset.history = relation_for(*history, "contract_history_" + dataset.name, config);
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

std::optional<Field> signal_field(const Field& outcomes, Outcome outcome, const Mapping& mapping) {
  const std::string key = lower_case(name_of(outcome));
  const std::string example = "{output: " + name_of(outcome) + "}";
  switch (outcome) {
    case Outcome::AlreadyPublished:
      // A ledger may skip a replay silently.
      if (mapping.version > 1 && mapping.claims(Capability::Ledger)) break;
      return key_for(Capability::Ledger, mapping, outcomes, key, example);
    case Outcome::Invalid:
      return key_for(Capability::Manifest, mapping, outcomes, key, example);
    case Outcome::Conflict:
      return key_for(Capability::IdReuse, mapping, outcomes, key, example);
    case Outcome::Published:
      break;
  }
  return outcomes.find(key);
}

std::map<Outcome, Signal> read_signals(const Field& certify, const Config& config) {
  const Mapping& mapping = *config.certify;
  const bool needs_any = mapping.claims(Capability::Manifest) || mapping.claims(Capability::IdReuse);
  if (!needs_any && !certify.find("outcomes")) return {};
  const Field field = certify.require("outcomes", "{invalid: {exit: 3}, ...}");
  field.allow_only(config_keys::kOutcomes);
  std::map<Outcome, Signal> signals;
  for (const Outcome outcome : {Outcome::Published, Outcome::AlreadyPublished, Outcome::Invalid, Outcome::Conflict}) {
    const std::optional<Field> entry = signal_field(field, outcome, mapping);
    if (!entry) continue;
    const Signal signal = read_signal(*entry, outcome <= Outcome::AlreadyPublished, config);
    for (const auto& [other, known] : signals) {
      if (known == signal) entry->refuse("cannot be told from " + lower_case(name_of(other)));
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
  RecordsSpec records{.key = best.key, .version = best.version, .partition = best.partition, .has_model = true};
  for (const Column& column : best.columns) {
    if (column.nullable) records.nullable.push_back(column.name);
  }
  return records;
}

}  // namespace

void reserve_for_contract(const Field& top, Config& config) {
  for (const char* key : {"batches", "extract", "raw", "manifest", "records"}) {
    if (const auto field = top.find(key)) field->refuse("cannot go with 'certify', which makes the attempts itself");
  }
  const auto promises = top.find("promises");
  for (const Field& entry : promises ? promises->entries() : std::vector<Field>()) {
    const bool is_known = std::ranges::count(config_keys::kPromises, entry.key()) > 0;
    const bool is_free = entry.key() == "concurrent" || entry.key() == "durable" || entry.key() == "notices";
    if (is_known && !is_free && promises->find(entry.key())) entry.refuse("is fixed by the contract");
  }
  config.batches.clear();
  for (const char* id : {"2026-03-01", "2026-03-02", "2026-03-03"}) {
    config.batches.push_back({.id = id, .input = attempt_folder(id, 1)});
  }
}

void read_certify(const Field& top, Config& config) {
  const Field certify = *top.find("certify");
  certify.allow_only(config_keys::kCertify);
  Mapping& mapping = config.certify.emplace();
  mapping.version = read_contract_version(certify);
  mapping.is_delivered = static_cast<bool>(config.deliver);
  if (mapping.is_delivered && mapping.version == 1)
    top.find("deliver")->refuse("cannot go with 'certify' under version 1 of the contract; it needs contract: 2");
  mapping.unclaimed = read_unclaimed(certify, mapping);
  key_for(Capability::Watermark, mapping, top, "watermark", "select source, upper_bound from watermarks");
  mapping.datasets = read_datasets(certify.require("datasets", "{orders: {facts: ..., history: ...}}"), config);
  if (const auto ledger = key_for(Capability::Ledger, mapping, certify, "ledger", "select batch_id from ledger"))
    mapping.ledger = relation_for(*ledger, "contract_ledger", config);
  mapping.signals = read_signals(certify, config);
  read_publisher(certify, mapping, config);
  for (std::size_t i = 0; i < config.batches.size(); ++i) config.batches[i].files = sample_files(mapping, i);
  config.manifest = kManifest;
  config.seal = sealed;
  config.deliver_converts = config.promises.commits_before_notice = true;
  if (mapping.version > 1 && !config.side_effects.empty() && !config.promises.notices)
    config.promises.notices = Delivery::AtLeastOnce;
  config.records = records_of(mapping.datasets);
  // Even if id-reuse is not claimed, since no generated scenario may then count on a replacement.
  config.promises.on_reuse = OnReuse::Reject;
}

}  // namespace rerunproof

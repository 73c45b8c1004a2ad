#include "config/records.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/keys.h"

namespace rerunproof {
namespace {

std::vector<std::string> listed_columns(const Field& field) {
  std::vector<std::string> names;
  for (const Field& item : field.items()) {
    if (std::ranges::count(names, item.text()) > 0) item.refuse(fmt::format("'{}' is listed twice", item.text()));
    names.push_back(item.text());
  }
  return names;
}

void read_versions(const Field& field, RecordsSpec& spec) {
  const std::vector<std::string> names = listed_columns(field);
  if (names.empty()) field.refuse("needs at least one column");
  spec.version = names.front();
  spec.tie_breakers.assign(names.begin() + 1, names.end());
  for (const std::string& name : spec.tie_breakers) {
    if (std::ranges::count(spec.key, name) > 0)
      field.refuse(fmt::format("'{}' is part of the key, so it cannot order the records of one key", name));
  }
}

void read_deleted(const Field& field, RecordsSpec& spec) {
  if (field.node().kind != YamlNode::Kind::Mapping || field.entries().empty())
    field.refuse("give a column and the value that marks a delete, as {op: d} or {deleted_at: \"*\"}");
  for (const Field& entry : field.entries()) {
    const std::string& name = entry.key();
    if (name == spec.version || std::ranges::count(spec.key, name) + std::ranges::count(spec.tie_breakers, name) > 0)
      entry.refuse("is part of the key or the version, so it cannot mark a delete");
    spec.deleted[name] = entry.text();
  }
}

RecordsSpec read_records_spec(const Field& records) {
  records.allow_only(config_keys::kRecords);
  RecordsSpec spec;
  const Field key = records.require("key", "[order_id]");
  spec.key = listed_columns(key);
  if (spec.key.empty()) key.refuse("needs at least one column");
  if (const auto field = records.find("version")) read_versions(*field, spec);
  if (const auto field = records.find("partition")) spec.partition = field->text();
  if (const auto field = records.find("nullable")) spec.nullable = listed_columns(*field);
  if (const auto field = records.find("deleted")) read_deleted(*field, spec);
  if (const auto field = records.find("whole")) spec.whole = field->boolean();
  if (const auto field = records.find("table")) spec.table = field->text();
  if (const auto field = records.find("of")) spec.of = field->text();
  return spec;
}

}  // namespace

void read_records(const Field& records, Config& config) {
  const bool is_a_list = records.node().kind == YamlNode::Kind::List;
  const std::vector<Field> entries = is_a_list ? records.items() : std::vector{records};
  if (entries.empty()) records.refuse("needs at least one entry");
  std::vector<std::string> tables;
  if (config.cut) {
    for (const auto& [name, column] : config.cut->tables) tables.push_back(name);
  }
  std::vector<RecordsSpec> specs;
  for (const Field& entry : entries) {
    const RecordsSpec spec = read_records_spec(entry);
    if (entries.size() > 1) entry.require("of", tables.empty() ? "orders.csv" : tables.front());
    if (std::ranges::count(specs, spec.of, &RecordsSpec::of) > 0)
      entry.refuse(fmt::format("'{}' is described twice", spec.of));
    if (!spec.of.empty() && !tables.empty() && std::ranges::count(tables, spec.of) == 0)
      entry.find("of")->refuse("is no table of 'cut'; " + suggestion_for(spec.of, tables));
    specs.push_back(spec);
  }
  config.records = specs.front();
  config.more_records.assign(specs.begin() + 1, specs.end());
}

}  // namespace rerunproof

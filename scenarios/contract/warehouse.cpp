#include "scenarios/contract/warehouse.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/sha256.h"
#include "model/text.h"

namespace rerunproof::contract {
namespace {
using nlohmann::json;

struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, const char* flaw) {
  if (!holds) throw Invalid(flaw);
}

struct Content {
  std::multiset<std::pair<std::string, std::string>> digests;
  std::map<std::string, std::set<Row>> records;
};

Row row_of(const Dataset& dataset, const json& record) {
  Row row;
  for (const Column& column : dataset.columns) {
    const json value = record.value(column.name, json());
    require(column.nullable || !value.is_null(), "a record lacks a value that it must have");
    if (value.is_null()) row.push_back({});
    if (value.is_number()) row.push_back({CellKind::Integer, value.dump()});
    if (value.is_string()) row.push_back({CellKind::Text, value.get<std::string>()});
  }
  return row;
}

void read_listed_file(const Dataset& dataset, const json& entry, const Files& files, Content& content) {
  const std::string path = entry.at("path");
  require(path.starts_with(dataset.name + "/") && path.find("..") == std::string::npos,
          "the manifest lists a path outside the attempt");
  require(files.contains(path), "a listed file is missing");
  const std::string& bytes = files.at(path);
  require(entry.at("bytes") == bytes.size(), "a file's size is not as listed");
  require(entry.at("rows") == std::ranges::count(bytes, '\n'), "a file's row count is not as listed");
  require(entry.at("sha256") == sha256_of(bytes), "a file's SHA-256 is not as listed");
  content.digests.emplace(dataset.name, entry.at("sha256"));
  for (const std::string& line : split(bytes, '\n')) {
    if (!line.empty()) content.records[dataset.name].insert(row_of(dataset, json::parse(line)));
  }
}

Content read_attempt(const Mapping& mapping, const Files& files) {
  require(files.contains(kManifest), "it has no manifest");
  const json manifest = json::parse(files.at(kManifest));
  require(manifest.at("version") == kManifestVersion, "its manifest has an unknown version");
  Content content;
  for (const Dataset& dataset : mapping.datasets) {
    const std::size_t before = content.digests.size();
    for (const json& entry : manifest.at("files")) {
      if (entry.at("dataset") == dataset.name) read_listed_file(dataset, entry, files, content);
    }
    require(content.digests.size() > before, "the manifest lists no file of one dataset");
  }
  return content;
}

}  // namespace

Ruling Warehouse::publish(const std::string& batch, const Files& files) {
  Content content;
  try {
    content = read_attempt(*mapping_, files);
  } catch (const Invalid& invalid) {
    return {Outcome::Invalid, invalid.what()};
  }
  const auto [known, is_new] = contents_.emplace(batch, content.digests);
  if (!is_new) return {known->second == content.digests ? Outcome::AlreadyPublished : Outcome::Conflict};
  for (auto& [dataset, rows] : content.records) versions_[dataset].merge(rows);
  return {Outcome::Published};
}

std::vector<Row> Warehouse::history(const Dataset& dataset) const {
  const auto found = versions_.find(dataset.name);
  return found == versions_.end() ? std::vector<Row>() : std::vector<Row>(found->second.begin(), found->second.end());
}

std::vector<Row> Warehouse::facts(const Dataset& dataset) const {
  const std::size_t version = dataset.index_of(dataset.version);
  std::map<Row, Row> newest;
  for (const Row& row : history(dataset)) {
    Row key;
    for (const std::string& column : dataset.key) key.push_back(row[dataset.index_of(column)]);
    Row& kept = newest[key];
    if (kept.empty() || kept[version] < row[version]) kept = row;
  }
  std::vector<Row> rows;
  for (auto& [key, row] : newest) rows.push_back(std::move(row));
  return rows;
}

std::vector<Row> Warehouse::ledger() const {
  std::vector<Row> rows;
  for (const auto& [batch, content] : contents_) rows.push_back({{CellKind::Text, batch}});
  return rows;
}

std::vector<Row> Warehouse::watermarks() const {
  std::vector<Row> rows;
  for (const Dataset& dataset : mapping_->datasets) {
    Cell bound;
    for (const Row& row : history(dataset)) bound = std::max(bound, row[dataset.index_of(dataset.version)]);
    if (bound.kind != CellKind::Null) rows.push_back({{CellKind::Text, dataset.name}, bound});
  }
  return rows;
}

}  // namespace rerunproof::contract

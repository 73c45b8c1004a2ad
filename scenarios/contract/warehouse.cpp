#include "scenarios/contract/warehouse.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/instant.h"
#include "model/sha256.h"
#include "model/text.h"
#include "scenarios/contract/cells.h"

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
  std::set<std::string> paths;
  std::multiset<std::pair<std::string, std::string>> digests;
  std::map<std::string, std::set<Row>> records;
};

Cell cell_of(const json& value, const Column& column) {
  require(column.nullable || !value.is_null(), "a record lacks a value that it must have");
  if (value.is_null()) return {};
  const char* flaw = "a record has a value of the wrong type";
  switch (column.type) {
    case Type::Integer:
      require(value.is_number_integer(), flaw);
      return {CellKind::Integer, std::to_string(value.get<std::int64_t>())};
    case Type::Float:
    case Type::Boolean:
      require(column.type == Type::Float ? value.is_number() : value.is_boolean(), flaw);
      return canonical({CellKind::Text, value.dump()}, column.type);
    case Type::Text:
    case Type::Date:
    case Type::Instant:
    case Type::Decimal:
      break;
  }
  require(value.is_string(), flaw);
  Cell cell = canonical({CellKind::Text, value.get<std::string>()}, column.type);
  if (column.type == Type::Decimal) require(cell.kind == CellKind::Real, flaw);
  if (column.type == Type::Date || column.type == Type::Instant) require(parse_instant(cell.text).has_value(), flaw);
  return cell;
}

Row row_of(const Dataset& dataset, const json& record) {
  static const json absent;
  Row row;
  row.reserve(dataset.columns.size());
  for (const Column& column : dataset.columns) {
    const auto member = record.find(column.name);
    row.push_back(cell_of(member == record.end() ? absent : *member, column));
  }
  return row;
}

void read_listed_file(const Dataset& dataset, const json& entry, const Files& files, Content& content) {
  const std::string path = entry.at("path");
  require(path.starts_with(dataset.name + "/") && path.find("..") == std::string::npos,
          "the manifest lists a path outside its dataset's folder");
  require(content.paths.insert(path).second, "the manifest lists a path twice");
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
  require(content.paths.size() == manifest.at("files").size(), "the manifest lists an unknown dataset");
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

const std::set<Row>& Warehouse::versions_of(const Dataset& dataset) const {
  static const std::set<Row> none;
  const auto found = versions_.find(dataset.name);
  return found == versions_.end() ? none : found->second;
}

std::vector<Row> Warehouse::history(const Dataset& dataset) const {
  return {versions_of(dataset).begin(), versions_of(dataset).end()};
}

std::vector<Row> Warehouse::facts(const Dataset& dataset) const {
  const std::size_t version = dataset.index_of(dataset.version);
  std::vector<std::size_t> key_columns;
  for (const std::string& column : dataset.key) key_columns.push_back(dataset.index_of(column));
  std::map<std::string, const Row*> newest;
  for (const Row& row : versions_of(dataset)) {
    std::string key;
    for (const std::size_t column : key_columns) key.append(row[column].text).push_back('\0');
    const Row*& kept = newest[key];
    if (kept == nullptr || is_older((*kept)[version], row[version])) kept = &row;
  }
  std::vector<Row> rows;
  for (const auto& [key, row] : newest) rows.push_back(*row);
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
    const std::size_t version = dataset.index_of(dataset.version);
    for (const Row& row : versions_of(dataset)) {
      if (is_older(bound, row[version])) bound = row[version];
    }
    if (bound.kind != CellKind::Null) rows.push_back({{CellKind::Text, dataset.name}, bound});
  }
  return rows;
}

}  // namespace rerunproof::contract

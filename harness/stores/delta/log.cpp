#include "stores/delta/log.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

#include "model/text.h"
#include "model/urls.h"
#include "stores/formats/partition.h"
#include "stores/store.h"

namespace rerunproof::delta {
namespace {
namespace fs = std::filesystem;
using Json = nlohmann::json;
using Names = std::vector<std::string>;

constexpr std::size_t kVersionDigits = 20;
constexpr std::size_t kDeepestType = 200;
constexpr int kNewestReaderVersion = 3;

std::optional<std::uint64_t> number_of(const std::string& digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

// N.json, N.checkpoint.parquet, N.checkpoint.PART.PARTS.parquet or N.checkpoint.UUID.{json,parquet}
struct LogName {
  std::uint64_t version = 0;
  bool is_checkpoint = false;
  std::uint64_t parts = 1;
};

std::optional<LogName> parse_name(const std::string& name) {
  const Names words = split(name, '.');
  if (words.size() < 2 || words[0].size() != kVersionDigits || !number_of(words[0])) return std::nullopt;
  const std::uint64_t version = *number_of(words[0]);
  if (words.size() == 2 && words[1] == "json") return LogName{version};
  if (words[1] != "checkpoint" || (words.back() != "parquet" && words.back() != "json")) return std::nullopt;
  if (words.size() == 3 || words.size() == 4) return LogName{version, true};
  if (words.size() == 5 && number_of(words[3])) return LogName{version, true, *number_of(words[3])};
  return std::nullopt;
}

struct Listing {
  std::map<std::uint64_t, std::string> commits;
  std::map<std::uint64_t, Names> checkpoints;  // Only those that have all their parts.
};

Listing list_log(const fs::path& folder) {
  Listing listing;
  if (!fs::is_directory(folder)) return listing;
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename().string());
  std::map<std::pair<std::uint64_t, std::uint64_t>, Names> parts;
  for (const std::string& name : names) {
    const std::optional<LogName> parsed = parse_name(name);
    if (parsed && !parsed->is_checkpoint) listing.commits[parsed->version] = name;
    if (!parsed || !parsed->is_checkpoint) continue;
    Names& found = parts[{parsed->version, parsed->parts}];
    found.push_back(name);
    if (found.size() == parsed->parts) listing.checkpoints[parsed->version] = found;
  }
  return listing;
}

// A checkpoint spells a field that is not set as null, where a commit leaves it out.
Json member(const Json& object, const char* name) { return object.contains(name) ? object.at(name) : Json(); }

[[noreturn]] void refuse(const std::string& what) {
  throw Doubt(fmt::format("the Delta table uses {}, which rerunproof cannot read", what));
}

std::string path_in(const Json& action) {
  const auto uri = action.at("path").get<std::string>();
  const fs::path path = fs::path(percent_decoded(uri)).lexically_normal();
  const bool has_scheme = uri.find(":/") != std::string::npos && uri.find(":/") + 1 == uri.find('/');
  if (path.empty() || path.is_absolute() || has_scheme || *path.begin() == "..") refuse("files outside its own folder");
  return path.string();
}

std::optional<DeletionVector> deletion_vector_in(const Json& action) {
  const Json given = member(action, "deletionVector");
  if (given.is_null()) return std::nullopt;
  const Json offset = member(given, "offset");
  return DeletionVector{given.at("storageType"), given.at("pathOrInlineDv"),
                        offset.is_null() ? 0 : offset.get<std::uint64_t>(), given.at("sizeInBytes")};
}

std::string stored_name_of(const Json& field, bool is_mapped) {
  return is_mapped ? field.at("metadata").at("delta.columnMapping.physicalName") : field.at("name");
}

Nesting nesting_of(const Json& type, bool is_mapped, std::size_t depth = 0) {
  if (!type.is_object()) return {};
  if (depth == kDeepestType) refuse("a type that is nested more than 200 deep");
  if (type.at("type") == "array" || type.at("type") == "map") {
    const Json& values = type.at(type.at("type") == "map" ? "valueType" : "elementType");
    return {.kind = Nesting::Kind::Collection, .inner = {nesting_of(values, is_mapped, depth + 1)}};
  }
  if (type.at("type") != "struct") return {};
  Nesting nesting{.kind = Nesting::Kind::Struct};
  for (const Json& field : type.at("fields")) {
    const bool has_own_name = is_mapped && member(field, "metadata").contains("delta.columnMapping.physicalName");
    nesting.inner.push_back(nesting_of(field.at("type"), is_mapped, depth + 1));
    nesting.inner.back().name = stored_name_of(field, has_own_name);
    if (has_own_name) nesting.inner.back().logical_name = field.at("name");
  }
  return nesting;
}

class Replay {
 public:
  Replay(fs::path table, ParquetReader& parquet) : table_(std::move(table)), parquet_(parquet) {}

  // The actions of one file are in no order, so its removals go first.
  void apply(const std::string& name, bool is_checkpoint) {
    const std::string shown = "_delta_log/" + name;
    std::map<std::string, DataFile> added;
    Names sidecars;
    const RecordVisitor visit = [&](const Names& kinds, std::span<const Value> bodies) {
      for (std::size_t i = 0; i < kinds.size(); ++i) {
        if (bodies[i].type != Value::Type::Text) continue;
        const auto body = [&] { return Json::parse(bodies[i].bytes); };
        if (kinds[i] == "add") add(body(), added);
        if (kinds[i] == "remove" && !is_checkpoint) remove(body());
        if (kinds[i] == "metaData") metadata_ = body();
        if (kinds[i] == "protocol") protocol_ = body();
        if (kinds[i] == "txn") snapshot_.transactions[body().at("appId")] = body().at("version");
        if (kinds[i] == "sidecar") sidecars.push_back("_delta_log/_sidecars/" + path_in(body()));
      }
    };
    try {
      if (name.ends_with(".json")) read_json(table_ / shown, shown, visit);
      if (name.ends_with(".parquet")) parquet_.read(table_ / shown, shown, visit);
      for (const std::string& sidecar : Names(sidecars)) parquet_.read(table_ / sidecar, sidecar, visit);
    } catch (const Json::exception&) {
      throw Unreadable(shown + ": an action lacks a field, or has one of the wrong type");
    }
    for (auto& [path, file] : added) snapshot_.files[path] = std::move(file);
  }

  Snapshot finish(std::uint64_t version) {
    if (metadata_.is_null() || protocol_.is_null())
      throw Unreadable("_delta_log has no metaData or no protocol action");
    try {
      check_protocol();
      read_fields();
    } catch (const Json::exception&) {
      throw Unreadable("_delta_log has a malformed metaData or protocol action");
    }
    for (const auto& [path, file] : snapshot_.files) {
      const std::optional<DeletionVector>& vector = file.deletion_vector;
      if (vector && vector->storage != "u" && vector->storage != "i") refuse("files outside its own folder");
    }
    snapshot_.version = version;
    return std::move(snapshot_);
  }

 private:
  static void add(const Json& action, std::map<std::string, DataFile>& added) {
    DataFile& file = added[path_in(action)];
    file.deletion_vector = deletion_vector_in(action);
    const Json values = member(action, "partitionValues");
    for (const auto& [column, value] : values.items()) {
      if (!value.is_null()) file.partition_values[column] = value;
    }
  }

  // A file with another deletion vector counts as another file.
  void remove(const Json& action) {
    const auto file = snapshot_.files.find(path_in(action));
    if (file != snapshot_.files.end() && file->second.deletion_vector == deletion_vector_in(action))
      snapshot_.files.erase(file);
  }

  void check_protocol() const {
    // Variants may be enabled; they are refused only where a table really has them.
    static const std::set<std::string> understood = {"columnMapping", "deletionVectors",     "timestampNtz",
                                                     "v2Checkpoint",  "vacuumProtocolCheck", "variantType"};
    const int version = protocol_.at("minReaderVersion");
    if (version > kNewestReaderVersion) refuse(fmt::format("reader version {} of the protocol", version));
    for (const Json& feature : member(protocol_, "readerFeatures")) {
      if (!understood.contains(feature)) refuse("the table feature " + feature.get<std::string>());
    }
  }

  void read_fields() {
    const Json mode = member(member(metadata_, "configuration"), "delta.columnMapping.mode");
    const bool is_mapped = protocol_.at("minReaderVersion") > 1 && !mode.is_null() && mode != "none";
    if (is_mapped && mode != "name") refuse("column mapping by id");
    const auto partitions = metadata_.at("partitionColumns").get<Names>();
    const Json schema = Json::parse(metadata_.at("schemaString").get<std::string>());
    for (const Json& field : schema.at("fields")) {
      const std::string name = field.at("name");
      const Json& type = field.at("type");
      if (type == "variant" || type.dump().find("ype\":\"variant\"") != std::string::npos) refuse("the variant type");
      snapshot_.fields.push_back({.name = name,
                                  .stored_name = stored_name_of(field, is_mapped),
                                  .type = type.is_string() ? type.get<std::string>() : "",
                                  .is_partition = std::ranges::count(partitions, name) > 0,
                                  .is_nullable = member(field, "nullable") != false,
                                  .nesting = nesting_of(type, is_mapped)});
    }
    const Json settings = member(metadata_, "configuration");
    for (const auto& [key, value] : settings.items()) {
      if (key.starts_with("delta.constraints.")) snapshot_.checks.push_back(value.dump());
    }
  }

  fs::path table_;
  ParquetReader& parquet_;
  Snapshot snapshot_;
  Json metadata_;
  Json protocol_;
};

}  // namespace

bool is_log_entry(const std::string& name) { return parse_name(name).has_value(); }

std::optional<Snapshot> read_log(const fs::path& table, ParquetReader& parquet) {
  const Listing listing = list_log(table / "_delta_log");
  if (listing.commits.empty() && listing.checkpoints.empty()) return std::nullopt;
  Replay replay(table, parquet);
  std::uint64_t next = 0;
  if (!listing.checkpoints.empty()) {
    const auto& [version, parts] = *listing.checkpoints.rbegin();
    for (const std::string& part : parts) replay.apply(part, true);
    next = version + 1;
  }
  for (auto commit = listing.commits.lower_bound(next); commit != listing.commits.end(); ++commit, ++next) {
    if (commit->first != next) throw Unreadable(fmt::format("_delta_log lacks version {}", next));
    replay.apply(commit->second, false);
  }
  return replay.finish(next - 1);
}

}  // namespace rerunproof::delta

#include "config/cut.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "config/keys.h"
#include "config/paths.h"
#include "config/values.h"
#include "model/scenario.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr int kUsualCutBatches = 3;
constexpr int kMostCutBatches = 100;

std::vector<std::string> names_under(const Field& parent, const std::string& key) {
  std::vector<std::string> names;
  for (const Field& item : parent.items_of(key)) names.push_back(item.text());
  return names;
}

void read_cut_file(const Field& field, const Config& config, CutSpec& cut) {
  const std::string written = field.text();
  cut.file = blaming(field, [&] { return path_inside(written, config.folder); });
  std::error_code absent;
  if (!std::filesystem::is_regular_file(std::filesystem::path(config.folder) / cut.file, absent))
    field.refuse(fmt::format("'{}' is not a file", cut.file));
  for (const TargetSpec& target : config.targets) {
    for (const std::string& place : disk_paths(target)) {
      if (is_within(cut.file, place))
        field.refuse(fmt::format("'{}' overlaps the target '{}'; keep inputs and results apart", cut.file, place));
    }
  }
}

void read_cut_database(const Field& field, const Config& config, CutSpec& cut) {
  if (field.node().kind != YamlNode::Kind::Mapping) {
    cut.database = field.text();
    std::vector<std::string> names;
    for (const SourceSpec& source : config.sources) names.push_back(source.name);
    for (const TargetSpec& target : config.targets) {
      const std::vector<std::string>& addresses = target.server.addresses;
      if (kind_of(target).is_server())
        names.push_back(target.kind + (addresses.empty() ? "" : "@" + addresses.front()));
    }
    if (std::ranges::count(names, cut.database) > 0) return;
    field.refuse("expected a file with its kind, as {sqlite: app.db}" +
                 (names.empty() ? "" : ", or " + join(names, " or ")));
  }
  field.allow_only(config_keys::kCutDatabase);
  if (field.entries().size() != 1) field.refuse("give one file with its kind, as {sqlite: app.db}");
  const Field file = field.entries().front();
  const TargetSpec written{file.key(), file.text()};
  cut.database_kind = written.kind;
  cut.database = blaming(file, [&] { return target_path(written, config.folder); });
  if (is_within(cut.database, "..") && std::ranges::count(config.targets, cut.database, &TargetSpec::location) == 0)
    file.refuse("lies outside the config's folder, so it must also be a target");
}

CutSpec cut_in(const Field& field, const Config& config) {
  field.allow_only(config_keys::kCut);
  CutSpec cut{.load = names_under(field, "load")};
  const auto file = field.find("file");
  const auto tables = field.find("tables");
  if (file.has_value() == tables.has_value())
    field.refuse("give either a file, as {file: events.csv, by: day}, or tables, as {tables: {raw.orders: load_no}}");
  if (file) {
    read_cut_file(*file, config, cut);
    cut.by = field.require("by", "event_date").text();
    if (const auto database = field.find("database")) database->refuse("is for 'tables', not for a file");
    return cut;
  }
  if (const auto by = field.find("by"))
    by->refuse("is for a file; give each table its column, as {raw.orders: load_no}");
  if (tables->node().kind != YamlNode::Kind::Mapping || tables->entries().empty())
    tables->refuse("give each table with the column to cut it by, as {raw.orders: load_no}");
  for (const Field& entry : tables->entries()) cut.tables[entry.key()] = entry.text();
  if (const auto database = field.find("database")) read_cut_database(*database, config, cut);
  return cut;
}

// The file's own name is kept, with the id before its extensions.
std::string cut_input_of(const CutSpec& cut, std::string id) {
  std::ranges::replace(id, '/', '-');
  std::string name = cut.file.empty() ? "rows" : std::filesystem::path(cut.file).filename().string();
  name.insert(std::min(name.find('.', 1), name.size()), "-" + id);
  return std::string(kInputsFolder) + "/" + name;
}

}  // namespace

void read_cut(const Field& top, Config& config) {
  if (const auto start = top.find("start")) {
    start->allow_only(config_keys::kStart);
    config.start = {names_under(*start, "drop"), names_under(*start, "empty")};
  }
  const auto field = top.find("cut");
  if (!field) return;
  for (const char* key : {"certify", "manifest"}) {
    if (const auto other = top.find(key)) other->refuse("has no use beside 'cut'");
  }
  CutSpec& cut = config.cut.emplace(cut_in(*field, config));
  const auto into = field->find("into");
  const std::vector<Field> listed = top.items_of("batches");
  if (into && !listed.empty()) into->refuse("has no use beside 'batches', whose ids say where to cut");
  if (listed.size() == 1) listed.front().refuse("'cut' needs two batches or more");
  for (const Field& batch : listed) {
    if (const auto input = batch.find("input")) input->refuse("has no use beside 'cut', which makes the inputs");
  }
  if (listed.empty()) {
    cut.into = static_cast<std::size_t>(into ? into->integer(2, kMostCutBatches) : kUsualCutBatches);
    config.batches.clear();
    while (config.batches.size() < cut.into) config.batches.push_back({std::to_string(config.batches.size() + 1)});
  }
  for (BatchSpec& batch : config.batches) batch.input = cut_input_of(cut, batch.id);
  for (const std::string& column : cut.load)
    config.ignore["*." + column] = "a load column follows the order of delivery";
}

void check_cut(const Field& top, Config& config) {
  if (!config.cut) return;
  CutSpec& cut = *config.cut;
  const Field field = *top.find("cut");
  cut.is_delivered = !mentions(config, "input");
  if (!cut.is_delivered && !cut.tables.empty())
    field.refuse("puts the rows into their tables itself, so {input} has no value");
  if (!cut.is_delivered && !cut.load.empty())
    field.refuse("'load' needs a file that grows at its own path, with no {input}");
  if (cut.is_delivered && config.promises.live_source)
    field.refuse("delivers only between runs; 'promises.live_source' needs a 'deliver' command with {input}");
}

}  // namespace rerunproof

#include "config/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "config/certify.h"
#include "config/field.h"
#include "config/keys.h"
#include "config/paths.h"
#include "config/placeholders.h"
#include "config/records.h"
#include "config/sources.h"
#include "model/buckets.h"
#include "model/error.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "support/files.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {
using Names = std::vector<std::string>;

constexpr std::size_t kLongestId = 200;
const Names kAnyPlaceholder = {"batch", "input", "attempt", "raw", "workspace", "dsn"};
const Names kOutsideBatches = {"workspace", "dsn"};

bool contains(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Why the placeholder would be empty under this config, or nothing if it has a value.
std::string why_valueless(const std::string& name, const Config& config) {
  const auto is_server = [](const TargetSpec& target) { return kind_of(target).is_server(); };
  if (name == "dsn" && std::none_of(config.targets.begin(), config.targets.end(), is_server)) {
    return "{dsn} has no value without a postgres target";
  }
  if (name == "raw" && config.raw.empty()) return "{raw} has no value without 'extract' and 'raw'";
  for (const BatchSpec& batch : config.batches) {
    if (name != "input" || !batch.input.empty()) continue;
    return fmt::format("{{input}} has no value, as batch '{}' has no input; give it one under 'batches'", batch.id);
  }
  return "";
}

Config defaults_for(const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::canonical(folder.empty() ? "." : folder, error);
  if (error) throw UsageError(fmt::format("{}: cannot read: {}", folder.string(), error.message()));
  return {.folder = real.string(),
          .name = real.has_filename() ? real.filename().string() : "pipeline",
          .batches = {{.id = "1"}}};
}

// Gives a cause that has no place the field's.
template <typename Work>
auto blaming(const Field& field, Work work) {
  try {
    return work();
  } catch (const UsageError& error) {
    field.refuse(error.what());
  }
}

// Reads the sections in an order in which each can be checked against those before it.
class Loader {
 public:
  Loader(const Field& top, Config& config) : top_(top), config_(config) {}

  void read(const Names& check_ids) {
    read_version();
    top_.allow_only(config_keys::kTop);
    read_settings();
    read_targets();
    read_sources(top_, config_);
    const auto certify = top_.find("certify");
    certify ? reserve_for_contract(top_, config_) : read_batches();
    read_raw();
    read_commands();
    read_other_paths();
    if (const auto field = top_.find("manifest")) read_manifest(*field);
    if (const auto field = top_.find("records")) config_.records = read_records_spec(*field);
    if (const auto field = top_.find("promises")) read_promises(*field);
    read_queries();
    if (certify) read_certify(top_, config_);
    read_exceptions(check_ids);
  }

 private:
  std::vector<Field> items_of(const std::string& key) const {
    const auto field = top_.find(key);
    return field ? field->items() : std::vector<Field>();
  }

  std::vector<Field> entries_of(const std::string& key) const {
    const auto field = top_.find(key);
    return field ? field->entries() : std::vector<Field>();
  }

  static void allow_placeholders(const Field& field, const std::string& text, const Names& allowed) {
    for (const std::string& name : placeholders_in(text)) {
      if (contains(allowed, name)) continue;
      field.refuse(fmt::format("{{{}}} has no value here{}", name,
                               allowed.empty() ? "" : "; only {" + join(allowed, "}, {") + "} do"));
    }
  }

  void require_values(const Field& field, const std::string& text, const Names& allowed) const {
    allow_placeholders(field, text, allowed);
    require_known_sources(field, text, config_);
    for (const std::string& name : placeholders_in(text)) {
      if (const std::string why = why_valueless(name, config_); !why.empty()) field.refuse(why);
    }
  }

  Command command(const Field& field, const Names& allowed) const {
    Command command = field.command();
    for (const std::string& word : command.words) require_values(field, word, allowed);
    // A script that cannot be filled in fails now, with its line.
    if (placeholders_in(join(command.words, " ")).empty()) return command;
    blaming(field, [&] { return argv_of(command, {{"batch", config_.batches.front().id}}); });
    return command;
  }

  std::string path(const Field& field, const Names& allowed = {}) const {
    const std::string written = field.text();
    std::string path = blaming(field, [&] { return path_inside(written, config_.folder); });
    allow_placeholders(field, path, allowed);
    return path;
  }

  std::string exact_path(const Field& field) const {
    if (field.text().find('*') != std::string::npos) field.refuse("takes files and folders, not patterns");
    const std::string written = field.text();
    std::string path = blaming(field, [&] { return written_path(written, config_.folder); });
    allow_placeholders(field, path, {});
    return path;
  }

  void read_version() const {
    const auto field = top_.find("version");
    if (!field || field->integer(1, INT_MAX) <= config_keys::kVersion) return;
    field->refuse(fmt::format("this config has version {}, and this rerunproof reads up to version {}; upgrade it",
                              field->text(), config_keys::kVersion));
  }

  void read_settings() {
    if (const auto field = top_.find("name")) config_.name = field->text();
    if (const auto field = top_.find("network")) config_.network = field->boolean();
    if (const auto field = top_.find("strict")) config_.strict = field->boolean();
    if (const auto field = top_.find("depth")) config_.depth = static_cast<Depth>(field->one_of(config_keys::kDepth));
    if (const auto field = top_.find("timeout")) {
      config_.timeout = field->duration();
      if (config_.timeout == Duration::zero()) field->refuse("must be longer than zero");
    }
    if (const auto field = top_.find("ok_exit")) {
      config_.ok_exit.clear();
      for (const Field& status : field->items()) config_.ok_exit.push_back(status.integer(0, 255));
      if (config_.ok_exit.empty()) field->refuse("needs at least one exit status");
    }
  }

  void read_targets() {
    const Field targets = top_.require("targets", "[{sqlite: warehouse.db}]");
    for (const Field& item : targets.items()) {
      if (item.node().kind == YamlNode::Kind::Scalar) item.refuse("give a kind and a place, as in 'sqlite: app.db'");
      item.allow_only(config_keys::kTarget);
      if (item.entries().size() != 1) item.refuse("each target has one kind; start each on its own line with '- '");
      const Field field = item.entries().front();
      TargetSpec target{.kind = field.key()};
      if (kind_of(target).has_location()) {
        target.location = field.text();
        if (is_on_disk(target)) {
          target.location = blaming(field, [&] { return target_path(target, config_.folder); });
          allow_placeholders(field, target.location, {});
        }
        if (is_in_a_bucket(target)) {
          target.location = blaming(field, [&] { return bucket_location(target); });
          allow_placeholders(field, target.location, {});
        }
        if (std::count(config_.targets.begin(), config_.targets.end(), target) > 0) field.refuse("is listed twice");
      } else {
        read_command_paths(field, target);
      }
      config_.targets.push_back(std::move(target));
    }
    if (config_.targets.empty()) targets.refuse("needs at least one target");
  }

  void read_command_paths(const Field& field, TargetSpec& target) const {
    field.allow_only(config_keys::kCommandTarget);
    const auto paths = field.find("paths");
    if (!paths) return;
    for (const Field& item : paths->items()) {
      exact_path(item);
      target.paths.push_back(blaming(item, [&] { return target_path({target.kind, item.text()}, config_.folder); }));
    }
    if (target.paths.empty()) paths->refuse("needs at least one file or folder");
    for (const char* key : {"snapshot", "restore", "discard"}) {
      if (const auto other = field.find(key))
        other->refuse("has no use beside 'paths', which rerunproof resets itself");
    }
  }

  void read_command_target(const Field& field, TargetSpec& target) const {
    const Field relations = field.require("relations", "{orders: ./print-orders}");
    for (const Field& entry : relations.entries()) target.relations[entry.key()] = command(entry, kOutsideBatches);
    if (target.relations.empty()) relations.refuse("needs at least one relation");
    if (const auto snapshot = field.find("snapshot")) target.snapshot = command(*snapshot, kOutsideBatches);
    if (const auto restore = field.find("restore")) target.restore = command(*restore, kOutsideBatches);
    if (const auto discard = field.find("discard")) target.discard = command(*discard, kOutsideBatches);
  }

  void read_batches() {
    const std::vector<Field> items = items_of("batches");
    if (!items.empty()) config_.batches.clear();
    std::map<std::string, int> lines;
    for (const Field& item : items) {
      item.allow_only(config_keys::kBatch);
      const Field id = item.require("id", "2026-03-01");
      BatchSpec batch{.id = id.text()};
      if (batch.id.size() > kLongestId) id.refuse(fmt::format("longer than the limit of {} bytes", kLongestId));
      if (const auto [first, is_new] = lines.emplace(batch.id, id.node().line); !is_new) {
        id.refuse(fmt::format("'{}' is repeated; it is also on line {}", batch.id, first->second));
      }
      if (const auto field = item.find("input")) batch.input = input(*field);
      if (const auto field = item.find("at")) batch.at = field->instant();
      config_.batches.push_back(std::move(batch));
    }
  }

  std::string input(const Field& field) const {
    const std::string written = field.text();
    std::string input = blaming(field, [&] { return input_path(written, config_.folder); });
    for (const TargetSpec& target : config_.targets) {
      for (const std::string& place : disk_paths(target)) {
        if (!is_within(place, input) && !is_within(input, place)) continue;
        field.refuse(fmt::format("'{}' overlaps the target '{}'; keep inputs and results apart", input, place));
      }
    }
    return input;
  }

  void read_raw() {
    const auto extract = top_.find("extract");
    const auto raw = top_.find("raw");
    if (extract && !raw) extract->refuse("needs 'raw', the folder it writes, as in raw: raw/{batch}/{attempt}");
    if (!raw) return;
    if (!extract) raw->refuse("needs 'extract', the command that writes there");
    config_.raw = path(*raw, {"batch", "attempt"});
    if (!placeholders_in(config_.raw).contains("attempt")) {
      raw->refuse("must hold {attempt}, so that each attempt has a folder of its own");
    }
    for (const BatchSpec& batch : config_.batches) {
      const std::string folder = fill_in(config_.raw, {{"batch", batch.id}, {"attempt", "1"}});
      blaming(*raw, [&] { return path_inside(folder, config_.folder); });
    }
  }

  void read_commands() {
    config_.run = command(top_.require("run", "python3 load.py {input}"), kAnyPlaceholder);
    if (const auto field = top_.find("setup")) config_.setup = command(*field, kOutsideBatches);
    if (const auto field = top_.find("deliver"))
      config_.deliver = command(*field, {"batch", "input", "workspace", "dsn"});
    if (const auto field = top_.find("extract")) config_.extract = command(*field, kAnyPlaceholder);
    if (const auto field = top_.find("previous")) config_.previous = command(*field, kAnyPlaceholder);
    if (const auto field = top_.find("rebuild")) config_.rebuild = command(*field, kAnyPlaceholder);
    const std::vector<Field> targets = items_of("targets");
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (!kind_of(config_.targets[i]).has_location())
        read_command_target(targets[i].entries().front(), config_.targets[i]);
    }
    const auto reserved = environment_of({});
    for (const Field& entry : entries_of("env")) {
      if (entry.key().empty() || entry.key().find('=') != std::string::npos) entry.refuse("is not a variable's name");
      if (reserved.contains(entry.key())) entry.refuse("is set by rerunproof itself");
      require_values(entry, entry.any_text(), kAnyPlaceholder);
      config_.env[entry.key()] = entry.any_text();
    }
  }

  void refuse_covering(const Field& field, const std::string& entry, const std::string& what,
                       const std::string& covered, const std::string& effect) const {
    if (covered.empty() || !covers(entry, covered, config_.folder)) return;
    field.refuse(fmt::format("'{}' covers {} '{}', {}", entry, what, covered, effect));
  }

  void refuse_covering_targets(const Field& field, const std::string& entry, const std::string& effect) const {
    for (const TargetSpec& target : config_.targets) {
      for (const std::string& place : disk_paths(target)) refuse_covering(field, entry, "the target", place, effect);
      if (!is_on_disk(target)) continue;
      const TargetKind& kind = kind_of(target);
      Names parts = kind.companions;
      if (!kind.marker_folder.empty()) parts.push_back("/" + kind.marker_folder);
      for (const std::string& part : parts) {
        refuse_covering(field, entry, "the target's own", target.location + part, effect);
      }
    }
  }

  void read_other_paths() {
    for (const Field& item : items_of("side_effects")) {
      config_.side_effects.push_back(exact_path(item));
      refuse_covering_targets(item, config_.side_effects.back(), "which is data and no side effect");
    }
    const std::string effect = "so no fault would strike there";
    for (const Field& item : items_of("scratch")) {
      const std::string entry = exact_path(item);
      refuse_covering_targets(item, entry, effect);
      refuse_covering(item, entry, "the raw folder", config_.raw, effect);
      for (const std::string& other : config_.side_effects)
        refuse_covering(item, entry, "the side effect", other, effect);
      config_.scratch.push_back(entry);
    }
    for (const Field& item : items_of("passthrough")) {
      const std::string entry = exact_path(item);
      const std::string harm = "which would then be changed for real";
      refuse_covering_targets(item, entry, harm);
      refuse_covering(item, entry, "the raw folder", config_.raw, harm);
      for (const std::string& other : config_.side_effects)
        refuse_covering(item, entry, "the side effect", other, harm);
      for (const BatchSpec& batch : config_.batches) refuse_covering(item, entry, "the input", batch.input, harm);
      for (const TargetSpec& target : config_.targets) {
        for (const std::string& place : disk_paths(target)) {
          if (covers(place, entry, config_.folder))
            item.refuse(fmt::format("'{}' lies in the target '{}', {}", entry, place, harm));
        }
      }
      config_.passthrough.push_back(entry);
    }
  }

  void read_manifest(const Field& field) {
    const fs::path name = fs::path(field.text()).lexically_normal();
    if (name.is_absolute() || is_within(name.string(), "..") || !name.has_filename() || name == ".") {
      field.refuse("expected the name of a file inside a batch's folder, such as manifest.json");
    }
    config_.manifest = name.string();
    allow_placeholders(field, config_.manifest, {});
    if (config_.extract) return;
    for (const BatchSpec& batch : config_.batches) {
      std::error_code absent;
      if (batch.input.empty() || fs::is_regular_file(fs::path(config_.folder) / batch.input / name, absent)) continue;
      field.refuse(fmt::format("the input '{}' is not a folder that holds '{}'", batch.input, config_.manifest));
    }
  }

  void read_promises(const Field& given) {
    given.allow_only(config_keys::kPromises);
    Promises& promises = config_.promises;
    if (const auto field = given.find("atomic")) {
      promises.atomic = field->one_of(config_keys::kAtomic) == 0 ? Atomic::Together : Atomic::PerTable;
    }
    if (const auto field = given.find("on_reuse")) {
      promises.on_reuse = field->one_of(config_keys::kOnReuse) == 0 ? OnReuse::Reject : OnReuse::Replace;
    }
    if (const auto field = given.find("on_late")) {
      promises.on_late = field->one_of(config_keys::kOnLate) == 0 ? OnLate::Apply : OnLate::Reject;
    }
    if (const auto field = given.find("order"))
      promises.order = static_cast<BatchOrder>(field->one_of(config_keys::kOrder));
    if (const auto field = given.find("max_lateness")) promises.max_lateness = field->duration();
    if (const auto field = given.find("concurrent")) promises.concurrent = field->boolean();
    if (const auto field = given.find("durable")) promises.durable = field->boolean();
    if (const auto field = given.find("live_source")) promises.live_source = field->boolean();
    if (const auto field = given.find("notices")) {
      promises.notices = static_cast<Delivery>(field->one_of(config_keys::kNotices));
      if (config_.side_effects.empty()) field->refuse("needs 'side_effects', the files that hold the notices");
    }
  }

  static std::string query(const Field& field) {
    allow_placeholders(field, field.text(), {});
    return field.text();
  }

  void read_queries() {
    for (const Field& entry : entries_of("metrics")) config_.metrics[entry.key()] = query(entry);
    for (const Field& entry : entries_of("expect")) config_.expect[entry.key()] = query(entry);
    if (const auto field = top_.find("watermark")) config_.watermark = query(*field);
  }

  std::vector<Field> reasons(const std::string& key) const {
    const auto field = top_.find(key);
    if (field && field->node().kind != YamlNode::Kind::Mapping)
      field->refuse("give each with a reason, as 'name: why'");
    const std::vector<Field> entries = entries_of(key);
    for (const Field& entry : entries) {
      if (trim(entry.node().text).empty()) entry.refuse("needs a reason, which the report shows");
    }
    return entries;
  }

  void read_exceptions(const Names& check_ids) {
    for (const Field& entry : reasons("ignore")) config_.ignore[entry.key()] = entry.text();
    for (const Field& entry : reasons("blind_spots")) config_.blind_spots[entry.key()] = entry.text();
    if (const auto field = top_.find("volatile"); field && field->node().kind != YamlNode::Kind::Mapping)
      field->refuse("give each column with its kind, as 'orders.loaded_at: clock' or 'orders.id: surrogate'");
    for (const Field& entry : entries_of("volatile")) {
      if (entry.key().find('.') == std::string::npos) entry.refuse("name a column, as relation.column");
      config_.volatiles[entry.key()] = static_cast<Volatility>(entry.one_of(config_keys::kVolatility));
    }
    for (const Field& entry : reasons("waive")) {
      if (!contains(check_ids, entry.key())) entry.refuse("no such check; " + suggestion_for(entry.key(), check_ids));
      config_.waive[entry.key()] = entry.text();
    }
    for (const Field& entry : entries_of("tolerance")) {
      if (entry.key().find('.') == std::string::npos) entry.refuse("name a column, as relation.column");
      if (entry.number() < 0 || entry.number() >= 1) entry.refuse("is relative, so must be at least 0 and below 1");
      config_.tolerance[entry.key()] = entry.number();
    }
  }

  const Field& top_;
  Config& config_;
};

}  // namespace

Config load_config(const fs::path& file, const std::vector<std::string>& check_ids) {
  std::error_code error;
  const fs::path named = fs::is_directory(file, error) ? file / "rerunproof.yaml" : file;
  if (!fs::exists(named, error) && !error) {
    throw UsageError(named.string() + ": no such file; `rerunproof init -- COMMAND` writes a config");
  }
  return parse_config(read_file(named, kLargestConfig), named.string(), named.parent_path(), check_ids);
}

Config parse_config(const std::string& text, const std::string& file, const fs::path& folder,
                    const std::vector<std::string>& check_ids) {
  const YamlNode document = parse_yaml(text, file);
  const Field top(document, file);
  if (document.kind == YamlNode::Kind::Null) top.refuse("the config is empty; it needs 'run' and 'targets'");
  Config config = defaults_for(folder);
  config.file = file;
  Loader(top, config).read(check_ids);
  return config;
}

Config config_for_command(const std::vector<std::string>& argv, std::vector<TargetSpec> targets,
                          const fs::path& folder) {
  if (argv.empty() || argv.front().empty()) throw UsageError("give the pipeline's command after --");
  Config config = defaults_for(folder);
  config.run = {argv, false};
  for (TargetSpec& target : targets) {
    if (is_on_disk(target)) target.location = target_path(target, config.folder);
    if (std::count(config.targets.begin(), config.targets.end(), target) == 0)
      config.targets.push_back(std::move(target));
  }
  for (const std::string& name : placeholders_in(join(argv, " "))) {
    if (const std::string why = why_valueless(name, config); !why.empty()) throw UsageError(why);
  }
  return config;
}

}  // namespace rerunproof

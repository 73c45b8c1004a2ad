#include "config/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "config/certify.h"
#include "config/cut.h"
#include "config/field.h"
#include "config/keys.h"
#include "config/other_paths.h"
#include "config/paths.h"
#include "config/placeholders.h"
#include "config/records.h"
#include "config/sources.h"
#include "config/targets.h"
#include "config/values.h"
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

Config defaults_for(const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::canonical(folder.empty() ? "." : folder, error);
  if (error) throw UsageError(fmt::format("{}: cannot read: {}", folder.string(), error.message()));
  return {.folder = real.string(),
          .name = real.has_filename() ? real.filename().string() : "pipeline",
          .strict = true,
          .batches = {{.id = "1"}}};
}

// Reads the sections in an order in which each can be checked against those before it.
class Loader {
 public:
  Loader(const Field& top, Config& config) : top_(top), config_(config) {}

  void read(const Names& check_ids) {
    read_version();
    top_.allow_only(config_keys::kTop);
    read_settings();
    read_targets(top_, config_);
    read_sources(top_, config_);
    const auto certify = top_.find("certify");
    certify ? reserve_for_contract(top_, config_) : read_batches();
    read_cut(top_, config_);
    read_raw();
    read_commands();
    read_other_paths(top_, config_);
    if (const auto field = top_.find("manifest")) read_manifest(*field);
    if (const auto field = top_.find("records")) read_records(*field, config_);
    if (const auto field = top_.find("promises")) read_promises(*field);
    check_cut(top_, config_);
    read_queries();
    if (certify) read_certify(top_, config_);
    read_exceptions(check_ids);
  }

 private:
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

  void read_batches() {
    const std::vector<Field> items = top_.items_of("batches");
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
      if (const auto field = item.find("fixed")) {
        batch.is_fixed = field->boolean();
        if (batch.input.empty()) field->refuse("needs 'input', the path that the pipeline reads");
      }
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
    const std::string written = raw->text();
    config_.raw = blaming(*raw, [&] { return path_inside(written, config_.folder); });
    allow_placeholders(*raw, config_.raw, {"batch", "attempt"});
    if (!placeholders_in(config_.raw).contains("attempt")) {
      raw->refuse("must hold {attempt}, so that each attempt has a folder of its own");
    }
    for (const BatchSpec& batch : config_.batches) {
      const std::string folder = fill_in(config_.raw, {{"batch", batch.id}, {"attempt", "1"}});
      blaming(*raw, [&] { return path_inside(folder, config_.folder); });
    }
  }

  void read_commands() {
    config_.run = command_in(top_.require("run", "python3 load.py {input}"), config_, kAnyPlaceholder);
    if (const auto field = top_.find("setup")) config_.setup = command_in(*field, config_, kOutsideBatches);
    if (const auto field = top_.find("deliver"))
      config_.deliver = command_in(*field, config_, {"batch", "input", "workspace", "dsn"});
    if (const auto field = top_.find("extract")) config_.extract = command_in(*field, config_, kAnyPlaceholder);
    if (const auto field = top_.find("previous")) config_.previous = command_in(*field, config_, kAnyPlaceholder);
    if (const auto field = top_.find("rebuild")) config_.rebuild = command_in(*field, config_, kAnyPlaceholder);
    read_target_commands(top_, config_);
    const auto reserved = environment_of({});
    for (const Field& entry : top_.entries_of("env")) {
      if (entry.key().empty() || entry.key().find('=') != std::string::npos) entry.refuse("is not a variable's name");
      if (reserved.contains(entry.key())) entry.refuse("is set by rerunproof itself");
      require_values(entry, entry.any_text(), config_, kAnyPlaceholder);
      config_.env[entry.key()] = entry.any_text();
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

  void read_order(const Field& given) {
    const auto order_in = [](const Field& field) { return static_cast<BatchOrder>(field.one_of(config_keys::kOrder)); };
    Promises& promises = config_.promises;
    if (given.node().kind != YamlNode::Kind::Mapping) {
      promises.order = order_in(given);
      return;
    }
    for (const Field& entry : given.entries()) {
      if (order_in(entry) == BatchOrder::Any) continue;
      promises.order = BatchOrder::Arrival;
      promises.by_arrival.push_back(entry.key());
    }
  }

  void read_promises(const Field& given) {
    given.allow_only(config_keys::kPromises);
    Promises& promises = config_.promises;
    if (const auto field = given.find("atomic")) {
      promises.atomic = static_cast<Atomic>(field->one_of(config_keys::kAtomic));
    }
    if (const auto field = given.find("on_reuse")) {
      promises.on_reuse = field->one_of(config_keys::kOnReuse) == 0 ? OnReuse::Reject : OnReuse::Replace;
    }
    if (const auto field = given.find("on_late")) {
      promises.on_late = field->one_of(config_keys::kOnLate) == 0 ? OnLate::Apply : OnLate::Reject;
    }
    if (const auto field = given.find("order")) read_order(*field);
    if (const auto field = given.find("max_lateness")) promises.max_lateness = field->duration();
    if (const auto field = given.find("concurrent")) promises.concurrent = field->boolean();
    if (const auto field = given.find("durable")) promises.durable = field->boolean();
    if (const auto field = given.find("live_source")) promises.live_source = field->boolean();
    if (const auto field = given.find("notices")) {
      promises.notices = static_cast<Delivery>(field->one_of(kDeliveryNames));
      if (config_.side_effects.empty()) field->refuse("needs 'side_effects', the files that hold the notices");
    }
  }

  static std::string query(const Field& field) {
    allow_placeholders(field, field.text(), {});
    return field.text();
  }

  void read_queries() {
    for (const Field& entry : top_.entries_of("metrics")) config_.metrics[entry.key()] = query(entry);
    for (const Field& entry : top_.entries_of("expect")) config_.expect[entry.key()] = query(entry);
    if (const auto field = top_.find("watermark")) config_.watermark = query(*field);
  }

  std::vector<Field> reasons(const std::string& key) const {
    const auto field = top_.find(key);
    if (field && field->node().kind != YamlNode::Kind::Mapping)
      field->refuse("give each with a reason, as 'name: why'");
    const std::vector<Field> entries = top_.entries_of(key);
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
    for (const Field& entry : top_.entries_of("volatile")) {
      if (entry.key().find('.') == std::string::npos) entry.refuse("name a column, as relation.column");
      config_.volatiles[entry.key()] = static_cast<Volatility>(entry.one_of(config_keys::kVolatility));
    }
    for (const Field& entry : reasons("waive")) {
      if (std::ranges::count(check_ids, entry.key()) == 0)
        entry.refuse("no such check; " + suggestion_for(entry.key(), check_ids));
      config_.waive[entry.key()] = entry.text();
    }
    for (const Field& entry : top_.entries_of("tolerance")) {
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

#include "setup/output_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "config/paths.h"
#include "engine/exec/layout.h"
#include "model/text.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/learn/spelling.h"
#include "setup/account.h"
#include "setup/presets.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {
using Names = std::vector<std::string>;

constexpr std::string_view kDigits = "0123456789";

const std::set<std::string> kNotices = {"outbox", "notifications", "notices", "audit"};

template <typename Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

// The path up to its first part with one of the names; empty if it has none.
std::string up_to_any(const std::string& path, const std::set<std::string>& names) {
  fs::path start;
  for (const fs::path& part : fs::path(path)) {
    start /= part;
    if (names.contains(lower_case(part.string()))) return start;
  }
  return "";
}

std::string scratch_for(const std::string& path, const Survey& survey) {
  if (!survey.dbt_output.empty() && is_within(path, survey.dbt_output)) return survey.dbt_output;
  static const std::set<std::string> litter = [] {
    std::set<std::string> names = {"log", "logs", ".cache"};
    for (const Preset& preset : all_presets()) names.insert(preset.litter.begin(), preset.litter.end());
    return names;
  }();
  const std::string folder = up_to_any(path, litter);
  return folder.empty() && is_named_like_a_log(path) ? path : folder;
}

// The harness knows these by itself.
bool needs_no_mention(const std::string& path) {
  const auto ends_so = [&](const char* end) { return path.ends_with(end); };
  return is_bytecode_cache(path) || std::ranges::any_of(std::array{"-journal", "-wal", "-shm", ".wal"}, ends_so);
}

// The folder above any partitions. Where that holds more than results, the file, with a * for what varies by batch.
std::string files_location(const fs::path& file, const Config& config, const Survey& survey) {
  fs::path folder;
  for (const fs::path& part : file.parent_path()) {
    if (part.string().find('=') != std::string::npos || part.string().find_first_of(kDigits) == 0) break;
    folder /= part;
  }
  const auto holds_input = [&](const BatchSpec& batch) { return is_within(batch.input, folder.string()); };
  const auto holds_database = [&](const TargetSpec& each) { return is_within(each.location, folder.string()); };
  if (!folder.empty() && std::ranges::none_of(config.batches, holds_input) &&
      std::ranges::none_of(survey.databases, holds_database))
    return folder;
  Names parts = split(file.string(), '/');
  for (std::string& part : parts) {
    const std::size_t equals = part.find('=');
    const std::size_t first = equals != std::string::npos ? equals + 1 : part.find_first_of(kDigits);
    const std::size_t end = equals != std::string::npos ? part.size() : part.find_last_of(kDigits) + 1;
    if (first != std::string::npos) part = part.substr(0, first) + "*" + part.substr(end);
  }
  return join(parts, "/");
}

// Beside a database, these files differ after a sound rerun. `run` still calls one a blind spot if it grows.
bool is_no_result(const std::string& path) {
  const std::string name = fs::path(path).filename();
  return records::has_word(path, {"tmp", "temp", "staging", "stage", "staged", "cache", "backup", "backups", "log",
                                  "ledger", "runs", "state", "checkpoint", "watermark", "cursor", "manifest"}) ||
         (without_stamps(name) != name &&
          records::has_word(path, {"report", "reports", "summary", "rejected", "rejects", "errors", "metrics"}));
}

struct Outputs {
  std::vector<TargetSpec> stores;  // Databases, catalogs and tables.
  std::vector<TargetSpec> files;
  Names others;
};

Outputs outputs_among(const Names& paths, const Survey& survey, const Config& config) {
  Outputs outputs;
  for (const TargetSpec& database : survey.databases) {
    if (scratch_for(database.location, survey).empty()) outputs.stores.push_back(database);
  }
  for (const TargetSpec& table : survey.tables) {
    // A catalog stands for its tables.
    if (std::ranges::count(survey.databases, table.kind, &TargetSpec::kind) == 0) outputs.stores.push_back(table);
  }
  const bool has_a_store = !outputs.stores.empty() || !config.targets.empty();
  const auto is_exported = [&](const std::string& path) { return survey.exported.contains(path); };
  const bool has_rows = has_a_store || std::ranges::any_of(paths, is_exported);
  for (const std::string& path : paths) {
    const auto holds_it = [&](const TargetSpec& target) { return is_within(path, target.location); };
    if (std::ranges::any_of(outputs.stores, holds_it) || std::ranges::any_of(config.targets, holds_it)) continue;
    if (has_rows ? is_exported(path) && !(has_a_store && is_no_result(path))
                 : path.ends_with(".json") || has_a_data_extension(path)) {
      add_once(outputs.files, {"files", files_location(path, config, survey)});
    } else {
      outputs.others.push_back(path);
    }
  }
  const std::vector<TargetSpec> all = outputs.files;
  const auto lies_in_one = [&](const std::string& path) {
    return std::ranges::any_of(
        all, [&](const TargetSpec& one) { return path != one.location && is_within(path, one.location); });
  };
  std::erase_if(outputs.files, [&](const TargetSpec& target) { return lies_in_one(target.location); });
  std::erase_if(outputs.others, lies_in_one);
  return outputs;
}

void note_leftovers(Draft& draft, const Outputs& outputs) {
  Names leftovers;
  for (const auto* targets : {&outputs.stores, &outputs.files}) {
    for (const TargetSpec& target : *targets) {
      if (std::ranges::count(draft.config.targets, target) == 0) leftovers.push_back(target.location);
    }
  }
  leftovers.insert(leftovers.end(), outputs.others.begin(), outputs.others.end());
  if (!leftovers.empty())
    draft.notes["targets"].push_back(fmt::format("Also written, and not compared: {}.", some_of(leftovers)));
}

}  // namespace

bool is_named_like_a_log(const std::string& path) { return (path + ".").find(".log.") != std::string::npos; }

void guess_outputs(Draft& draft, const Survey& survey, bool takes_targets) {
  Config& config = draft.config;
  Names rest;
  for (const std::string& path : survey.written) {
    const auto holds_it = [&](const TargetSpec& table) { return is_within(path, table.location); };
    if (std::ranges::any_of(survey.tables, holds_it)) continue;
    const auto spares_targets = [&](const std::string& entry) {
      const auto overlaps = [&](const TargetSpec& target) {
        return is_on_disk(target) && (is_within(target.location, entry) || is_within(entry, target.location));
      };
      return !entry.empty() && std::ranges::none_of(config.targets, overlaps) &&
             std::ranges::none_of(survey.tables, overlaps);
    };
    if (const std::string scratch = scratch_for(path, survey); spares_targets(scratch)) {
      add_once(config.scratch, scratch);
    } else if (const std::string notices = up_to_any(path, kNotices); spares_targets(notices)) {
      add_once(config.side_effects, notices);
    } else if (!needs_no_mention(path)) {
      rest.push_back(path);
    }
  }
  const Outputs outputs = outputs_among(rest, survey, config);
  for (const auto* targets : {&outputs.stores, &outputs.files}) {
    if (takes_targets) config.targets.insert(config.targets.end(), targets->begin(), targets->end());
  }
  note_leftovers(draft, outputs);
}

std::vector<TargetSpec> files_of_the_last_batch(const Oracle& oracle) {
  const std::vector<TargetSpec>& targets = oracle.config().targets;
  const auto is_files = [](const TargetSpec& target) { return target.kind == "files"; };
  if (std::ranges::all_of(targets, is_files) || std::ranges::none_of(targets, is_files)) return {};
  std::vector<Batch> batches = oracle.clean_run().scenario.batches;
  if (batches.size() == 1 && oracle.config().records) {
    const std::shared_ptr<const records::Profile> profile = records::profile_of(oracle);
    batches.push_back(records::batch_of(*profile, records::ordinary_batch(*profile, 1, 2)));
  }
  const auto all = oracle.clean(batches), last = oracle.clean({batches.back()});
  if (!all->succeeded() || !last->succeeded()) return {};
  const Names remembering = differing_relations(*all->last_state(), *last->last_state());
  const Names changed = differing_relations(*all->results.back().before, *all->last_state());
  std::vector<TargetSpec> forgetful;
  for (const TargetSpec& target : targets) {
    const auto is_its_own = [&](const std::string& name) { return name.starts_with(target.location + "/"); };
    if (is_files(target) && !remembering.empty() && std::ranges::none_of(remembering, is_its_own) &&
        std::ranges::any_of(changed, is_its_own))
      forgetful.push_back(target);
  }
  return forgetful;
}

}  // namespace rerunproof

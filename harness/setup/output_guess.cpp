#include "setup/output_guess.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "config/paths.h"
#include "engine/exec/layout.h"
#include "model/text.h"
#include "setup/batch_guess.h"
#include "setup/presets.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {
using Names = std::vector<std::string>;

constexpr std::size_t kMostNoted = 8;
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
  return folder.empty() && path.ends_with(".log") ? path : folder;
}

// The harness knows these by itself.
bool needs_no_mention(const std::string& path) {
  const auto ends_so = [&](const char* end) { return path.ends_with(end); };
  return is_bytecode_cache(path) || std::ranges::any_of(std::array{"-journal", "-wal", "-shm", ".wal"}, ends_so);
}

// The folder above any partitions. Where that holds more than results, the file, with a * for what varies by batch.
std::string files_location(const fs::path& file, const Config& config) {
  fs::path folder;
  for (const fs::path& part : file.parent_path()) {
    if (part.string().find('=') != std::string::npos || part.string().find_first_of(kDigits) == 0) break;
    folder /= part;
  }
  const auto holds_input = [&](const BatchSpec& batch) { return is_within(batch.input, folder.string()); };
  if (!folder.empty() && std::ranges::none_of(config.batches, holds_input)) return folder;
  Names parts = split(file.string(), '/');
  for (std::string& part : parts) {
    const std::size_t equals = part.find('=');
    const std::size_t first = equals != std::string::npos ? equals + 1 : part.find_first_of(kDigits);
    const std::size_t end = equals != std::string::npos ? part.size() : part.find_last_of(kDigits) + 1;
    if (first != std::string::npos) part = part.substr(0, first) + "*" + part.substr(end);
  }
  return join(parts, "/");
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
  const bool has_rows = !outputs.stores.empty() || std::ranges::any_of(paths, has_a_data_extension);
  for (const std::string& path : paths) {
    const auto holds_it = [&](const TargetSpec& target) { return is_within(path, target.location); };
    if (std::ranges::any_of(outputs.stores, holds_it) || std::ranges::any_of(config.targets, holds_it)) continue;
    if (has_a_data_extension(path) || (!has_rows && path.ends_with(".json"))) {
      add_once(outputs.files, {"files", files_location(path, config)});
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
  if (leftovers.empty()) return;
  if (leftovers.size() > kMostNoted) {
    leftovers[kMostNoted] = fmt::format("and {} more", leftovers.size() - kMostNoted);
    leftovers.resize(kMostNoted + 1);
  }
  draft.notes["targets"].push_back(fmt::format("Also written, and not compared: {}.", join(leftovers, ", ")));
}

}  // namespace

void guess_outputs(Draft& draft, const Survey& survey) {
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
  // Files beside a database are more often staging than results, and could not change atomically with it.
  if (config.targets.empty()) config.targets = outputs.stores.empty() ? outputs.files : outputs.stores;
  note_leftovers(draft, outputs);
}

}  // namespace rerunproof

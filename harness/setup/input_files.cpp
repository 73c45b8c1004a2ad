#include "setup/input_files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "engine/exec/layout.h"
#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/learn/spelling.h"
#include "scenarios/records/learn/table.h"
#include "setup/project_text.h"

namespace rerunproof {
namespace {
using Names = std::vector<std::string>;

// Nobody writes larger settings.
constexpr std::uint64_t kLargestSettings = 256 << 10;
// A run that reads more such files is reading data.
constexpr std::size_t kMostSettingsFiles = 64;

bool has_extension_among(const std::string& path, const std::set<std::string>& extensions) {
  const std::filesystem::path name = lower_case(path);
  return extensions.contains((name.extension() == ".gz" ? name.stem() : name).extension());
}

bool belongs_to_a_tool(const std::string& path) {
  return mentions_any(replace_all("/" + path, "/..", ""),
                      {"/.", "/site-packages/", "/node_modules/", "/dbt_packages/", "/lib/python", "/vendor/"});
}

// Data and settings both come in these formats.
bool may_hold_records(const TouchedFile& file) {
  if (is_named_like_settings(file.path) || is_named_like_progress(file.path)) return false;
  if (has_extension_among(file.path, {".json", ".xml", ".zip"})) return true;
  return has_extension_among(file.path, {".txt", ".dat", ".log"}) &&
         (file.size > kLargestSettings || std::ranges::count(file.content(), '\n') > 1);
}

}  // namespace

bool surely_holds_records(const TouchedFile& file) {
  if (has_a_data_extension(file.path) ||
      has_extension_among(file.path, {".psv", ".tab", ".xlsx", ".xls", ".ods", ".avro", ".orc", ".feather", ".arrow"}))
    return true;
  if (!has_extension_among(file.path, {".json"}) || is_named_like_settings(file.path) ||
      is_named_like_progress(file.path))
    return false;
  try {
    return file.size > kLargestSettings ||
           records::read_table(file.path, file.content(), {}).value_or(records::Table()).records.size() > 1;
  } catch (const UsageError&) {
    return false;
  }
}

bool is_named_like_settings(const std::string& path) {
  return mentions_any(lower_case(std::filesystem::path(path).filename().string()),
                      {"config", "setting", "schema", "catalog", "credential", "secret", "package.", "requirements",
                       "pom.", "log4j", "logging", "-site."});
}

bool is_named_like_progress(const std::string& path) {
  const Names words = records::words_in_name(std::filesystem::path(path).stem().string());
  const Names telling = {"state",     "cursor", "watermark", "checkpoint", "offset",
                         "processed", "seen",   "loaded",    "ledger"};
  const Names filling = {"last", "run", "file", "files", "sync", "etl", "load", "pipeline", "id", "ids"};
  const auto fits = [&](const std::string& word) {
    return std::ranges::count(telling, word) + std::ranges::count(filling, word) > 0;
  };
  return has_extension_among(path, {"", ".json", ".txt", ".log"}) && std::ranges::all_of(words, fits) &&
         (std::ranges::find_first_of(words, telling) != words.end() || (words.size() > 1 && words[0] == "last"));
}

std::vector<std::string> data_among(std::vector<TouchedFile> read, const std::vector<std::string>& written) {
  std::erase_if(read, [](const TouchedFile& file) {
    return belongs_to_a_tool(file.path) || !(surely_holds_records(file) || may_hold_records(file));
  });
  std::set<std::string> names;
  for (const TouchedFile& file : read) names.insert(std::filesystem::path(file.path).filename());
  for (const std::filesystem::path path : written) {
    if (path.has_extension()) names.insert(path.filename());
  }
  std::erase_if(read, [&, are_many = read.size() > kMostSettingsFiles](const TouchedFile& file) {
    if (are_many || has_a_data_extension(file.path) || file.size > kLargestSettings) return false;
    const std::string text = file.content();
    return std::ranges::any_of(
        names, [&](const std::string& name) { return !file.path.ends_with(name) && text.find(name) != text.npos; });
  });
  if (std::ranges::any_of(read, surely_holds_records)) std::erase_if(read, std::not_fn(surely_holds_records));
  std::ranges::stable_sort(read, std::greater(), &TouchedFile::size);
  std::vector<std::string> paths;
  for (const TouchedFile& file : read) paths.push_back(file.path);
  return paths;
}

}  // namespace rerunproof

#include "cli/pipelines.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/own_files.h"
#include "cli/project.h"
#include "model/text.h"
#include "reports/safe_text.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kLongestPipelineName = 200;

// What a pipeline or a tool keeps below a config's own folder is not searched.
void add_configs_below(const fs::path& folder, std::vector<fs::path>& configs) {
  if (is_taken(folder / kDefaultConfig)) return configs.push_back(folder / kDefaultConfig);
  std::error_code unreadable;
  std::set<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || name == kDefaultOut || name == kWorkspacesFolder || name == "node_modules") continue;
    if (entry.is_directory(unreadable) && !entry.is_symlink(unreadable)) folders.insert(entry.path());
  }
  for (const fs::path& below : folders) add_configs_below(below, configs);
}

std::vector<fs::path> configs_at(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_directory(path, absent)) return {path};
  std::vector<fs::path> configs;
  add_configs_below(path, configs);
  return configs.empty() ? std::vector{path / kDefaultConfig} : configs;
}

// The last `count` names of the config's path, where the usual name of the file counts for nothing.
std::string name_from(const fs::path& config, std::size_t count) {
  const fs::path whole = (fs::current_path() / config).lexically_normal();
  std::vector<std::string> parts = split((whole.parent_path() / whole.stem()).string(), '/');
  if (whole.filename() == kDefaultConfig) parts.pop_back();
  std::erase(parts, "");
  parts.erase(parts.begin(), parts.end() - static_cast<std::ptrdiff_t>(std::min(count, parts.size())));
  std::string name = join(parts, "-").substr(0, kLongestPipelineName);
  const bool is_text = printable(name) == name;
  const auto is_unfit = [&](unsigned char letter) {
    return letter > 0x7f ? !is_text : std::isalnum(letter) == 0 && letter != '_';
  };
  std::ranges::replace_if(name, is_unfit, '-');
  return name.empty() || name == kCasesFolder || name == kWorkspacesFolder ? name + "-pipeline" : name;
}

void give_names(std::vector<IndexedPipeline>& pipelines) {
  constexpr std::size_t kMostParts = 8;
  for (IndexedPipeline& pipeline : pipelines) pipeline.name = name_from(pipeline.config, 1);
  for (std::size_t parts = 2; parts <= kMostParts; ++parts) {
    std::map<std::string, unsigned> uses;
    for (const IndexedPipeline& pipeline : pipelines) ++uses[pipeline.name];
    for (IndexedPipeline& pipeline : pipelines) {
      if (uses[pipeline.name] > 1) pipeline.name = name_from(pipeline.config, parts);
    }
  }
  std::set<std::string> taken;
  for (IndexedPipeline& pipeline : pipelines) {
    const std::string name = pipeline.name;
    for (unsigned number = 2; !taken.insert(pipeline.name).second; ++number)
      pipeline.name = fmt::format("{}-{}", name, number);
  }
}

}  // namespace

bool names_several_pipelines(const std::vector<std::string>& paths) {
  if (paths.size() != 1) return !paths.empty();
  const fs::path path = paths.front();
  const fs::path first = configs_at(path).front();
  return first != path && first != path / kDefaultConfig;
}

std::vector<IndexedPipeline> pipelines_in(const std::vector<std::string>& paths) {
  std::vector<IndexedPipeline> pipelines;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    for (const fs::path& config : configs_at(path)) {
      // A config that is a link runs in the link's own folder.
      const fs::path whole = real_path(config.parent_path()) / config.filename();
      if (seen.insert(whole).second) pipelines.push_back({.config = whole.lexically_relative(real_path("."))});
    }
  }
  give_names(pipelines);
  return pipelines;
}

}  // namespace rerunproof::cli

#include "setup/schema_files.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>

#include "model/text.h"
#include "setup/project_text.h"

namespace rerunproof {
namespace {

// By the name that each has in the container, which is their order there.
std::map<std::string, std::string> init_scripts(const std::string& compose, const std::string& text,
                                                const std::vector<std::string>& sql_files) {
  static const std::regex mount(R"(([\w./-]{1,200}):/docker-entrypoint-initdb\.d([\w./-]{0,200}))");
  std::map<std::string, std::string> scripts;
  for (auto found = std::sregex_iterator(text.begin(), text.end(), mount); found != std::sregex_iterator(); ++found) {
    const std::filesystem::path mounted =
        (std::filesystem::path(compose).parent_path() / found->str(1)).lexically_normal();
    for (const std::string& file : sql_files) {
      const std::filesystem::path below = std::filesystem::path(file).lexically_relative(mounted);
      if (below == "." || !below.has_parent_path()) scripts[found->str(2) + "/" + below.string()] = file;
    }
  }
  return scripts;
}

std::vector<std::string> schema_files_below(const std::string& folder) {
  std::vector<std::string> sql_files;
  std::map<std::string, std::string> compose_files;
  std::pair<std::size_t, std::string> most_tables;
  for_each_source_file(folder, [&](const std::string& path, const std::string& text) {
    if (path.find("compose") != std::string::npos) compose_files[path] = text;
    if (!path.ends_with(".sql")) return;
    sql_files.push_back(path);
    const std::string lower = lower_case(text);
    const std::size_t tables = lower.size() - replace_all(lower, "create table", "create tabl").size();
    if (tables > 0) most_tables = std::max(most_tables, {tables, path});
  });
  std::vector<std::string> files;
  for (const auto& [path, text] : compose_files) {
    for (const auto& [name, file] : init_scripts(path, text, sql_files)) files.push_back(file);
    if (!files.empty()) return files;
  }
  return most_tables.first > 0 ? std::vector{most_tables.second} : files;
}

}  // namespace

std::vector<std::string> schema_files(const std::string& folder) {
  const std::filesystem::path top = repository_of(folder);
  for (std::filesystem::path above = folder;; above = above.parent_path()) {
    std::vector<std::string> files = schema_files_below(above);
    for (std::string& file : files) file = (above / file).lexically_relative(folder);
    if (!files.empty() || above == top) return files;
  }
}

}  // namespace rerunproof

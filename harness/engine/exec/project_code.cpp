#include "engine/exec/project_code.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "engine/exec/layout.h"
#include "model/text.h"

namespace rerunproof {

bool is_installed_folder(const std::string& name) {
  return name.starts_with('.') || name == "site-packages" || name == "node_modules" || name == "dbt_packages";
}

bool may_hold_code(const std::string& path, std::uint64_t size, bool is_named_by_a_command) {
  constexpr std::uint64_t kLargestFile = 1U << 20U;
  static const std::set<std::string> endings = {"",     ".py",  ".sh",   ".sql",  ".js",  ".mjs",   ".ts",
                                                ".rb",  ".r",   ".go",   ".java", ".php", ".scala", ".pl",
                                                ".yml", ".ini", ".yaml", ".toml", ".cfg", ".env",   ".conf"};
  if (size > kLargestFile) return false;
  if (is_named_by_a_command) return !has_a_data_extension(path);
  const std::filesystem::path name = std::filesystem::path(lower_case(path)).filename();
  return endings.contains(name.extension()) || name.native().starts_with(".env") ||
         name.native().ends_with("config.json") || name.native().ends_with("settings.json");
}

Files code_in(const BlockStore& store, const Tree& project,
              const std::function<bool(const std::string&)>& is_left_out) {
  Files code;
  project.for_each_file([&](const std::string& path, const Tree& file) {
    if (code.size() < kMostProjectFiles && file.kind() == Tree::Kind::File && may_hold_code(path, file.size()) &&
        std::ranges::none_of(split(path, '/'), is_installed_folder) && !is_left_out(path))
      code[path] = read_content(store, file);
  });
  return code;
}

Files code_named_by(const Command& command, const BlockStore& store, const Tree& project) {
  std::string line = join(command.words, " ");
  std::ranges::replace_if(
      line, [](char letter) { return std::string_view("\n\t;&|<>()'\"").find(letter) != std::string_view::npos; }, ' ');
  Files code;
  for (const std::string& word : split(line, ' ')) {
    const std::string path = std::filesystem::path(word).lexically_normal();
    if (path.starts_with('/') || path.starts_with("..") || path.ends_with('/')) continue;
    const Tree file = project.at(path);
    if (file.kind() == Tree::Kind::File && may_hold_code(path, file.size(), true))
      code[path] = read_content(store, file);
  }
  return code;
}

}  // namespace rerunproof

#include "setup/project_text.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "model/text.h"
#include "support/files.h"

namespace rerunproof {

void for_each_source_file(const std::string& folder,
                          const std::function<void(const std::string& path, const std::string& text)>& visit) {
  namespace fs = std::filesystem;
  constexpr std::size_t kMostEntries = 5'000;
  constexpr std::uintmax_t kLargestFile = 1U << 20U;
  static const std::set<std::string> code = {"",       ".py",  ".sh",   ".sql",  ".js",   ".ts",
                                             ".rb",    ".go",  ".yaml", ".toml", ".yml",  ".ini",
                                             ".scala", ".cfg", ".java", ".env",  ".conf", ".mjs"};
  std::error_code unreadable;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, unreadable);
  for (std::size_t seen = 0; entry != fs::end(entry) && seen < kMostEntries; ++seen, entry.increment(unreadable)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "site-packages" || name == "node_modules") entry.disable_recursion_pending();
    const bool is_settings =
        name.starts_with(".env") || name.ends_with("config.json") || name.ends_with("settings.json");
    const bool is_read = (is_settings || code.contains(entry->path().extension())) &&
                         entry->is_regular_file(unreadable) && entry->file_size(unreadable) <= kLargestFile &&
                         ::access(entry->path().c_str(), R_OK) == 0;
    visit(entry->path().lexically_relative(folder), is_read ? read_file(entry->path()) : "");
  }
}

std::string repository_of(const std::string& folder) {
  std::error_code unreadable;
  for (std::filesystem::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (std::filesystem::exists(above / ".git", unreadable)) return above;
  }
  return folder;
}

std::vector<std::string> files_around(const std::string& folder) {
  const std::filesystem::path top = repository_of(folder);
  std::vector<std::string> paths;
  if (top == folder) return paths;
  for_each_source_file(top, [&](const std::string& path, const std::string& /*text*/) {
    std::error_code unreadable;
    if (!is_within((top / path).native(), folder) && std::filesystem::is_regular_file(top / path, unreadable))
      paths.push_back((top / path).lexically_relative(folder));
  });
  return paths;
}

std::string project_text(const Config& config) {
  std::string all = "\n" + join(config.run.words, " ") + " \n" + join(config.setup.words, " ") + " \n";
  for_each_source_file(config.folder, [&](const std::string& path, const std::string& text) {
    all += path.substr(path.rfind('/') + 1) + "\n" + text + "\n";
  });
  return all;
}

bool mentions_any(const std::string& text, const std::vector<std::string>& signs) {
  return std::ranges::any_of(signs, [&](const std::string& sign) { return text.find(sign) != std::string::npos; });
}

}  // namespace rerunproof

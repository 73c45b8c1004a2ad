#include "setup/project_text.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/exec/project_code.h"
#include "model/text.h"
#include "support/files.h"

namespace rerunproof {
namespace {

void for_each_project_entry(const std::string& folder,
                            const std::function<void(const std::filesystem::directory_entry&)>& visit) {
  namespace fs = std::filesystem;
  std::error_code unreadable;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, unreadable);
  for (std::size_t seen = 0; entry != fs::end(entry) && seen < kMostProjectFiles; ++seen, entry.increment(unreadable)) {
    if (is_installed_folder(entry->path().filename())) entry.disable_recursion_pending();
    visit(*entry);
  }
}

}  // namespace

void for_each_source_file(const std::string& folder,
                          const std::function<void(const std::string& path, const std::string& text)>& visit) {
  for_each_project_entry(folder, [&](const std::filesystem::directory_entry& entry) {
    std::error_code unreadable;
    const bool is_read = entry.is_regular_file(unreadable) &&
                         may_hold_code(entry.path(), entry.file_size(unreadable)) &&
                         ::access(entry.path().c_str(), R_OK) == 0;
    visit(entry.path().lexically_relative(folder), is_read ? read_file(entry.path()) : "");
  });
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
  for_each_project_entry(top, [&](const std::filesystem::directory_entry& entry) {
    std::error_code unreadable;
    if (!is_within(entry.path().native(), folder) && entry.is_regular_file(unreadable))
      paths.push_back(entry.path().lexically_relative(folder));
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

#include "stores/database_store.h"

#include <algorithm>

#include "model/text.h"
#include "stores/raw_view.h"

namespace rerunproof {
namespace fs = std::filesystem;

std::vector<std::string> DatabaseStore::paths() const {
  std::vector<std::string> needed = {location_};
  for (const auto& [suffix, role] : companions_) {
    if (role == FileRole::Journal) needed.push_back(location_ + suffix);
  }
  return needed;
}

FileRole DatabaseStore::role_of(const std::string& path) const {
  if (!path.starts_with(location_)) return FileRole::None;
  if (path == location_) return FileRole::Store;
  const auto companion = companions_.find(path.substr(location_.size()));
  return companion == companions_.end() ? FileRole::None : companion->second;
}

std::unique_ptr<CrashView> DatabaseStore::follow(const fs::path& workspace) const {
  return follow_raw_bytes(workspace, paths());
}

DatabaseStore::Located DatabaseStore::locate(const fs::path& root, Access access) const {
  if (fs::is_symlink(root / location_) && !fs::exists(root / location_))
    throw Unreadable("it is a symbolic link; name the file that it leads to as the target");
  const fs::path file = fs::weakly_canonical(root / location_);
  if (fs::exists(file) && !fs::is_regular_file(file)) throw Unreadable("it is not a file");
  if (access == Access::Throwaway && is_within(file.string(), fs::weakly_canonical(root).string())) return {file, true};

  std::vector<std::string> journals;
  for (const auto& [suffix, role] : companions_) {
    const fs::path journal = file.string() + suffix;
    if (role == FileRole::Journal && fs::is_regular_file(journal) && !fs::is_empty(journal)) journals.push_back(suffix);
  }
  if (journals.empty() && access == Access::Untouched) return {file, false};

  const auto folder = std::make_shared<TempFolder>();
  const fs::path copy = folder->path() / file.filename();
  if (fs::exists(file)) journals.emplace_back();
  for (const std::string& suffix : journals) {
    fs::copy_file(file.string() + suffix, copy.string() + suffix);
    fs::permissions(copy.string() + suffix, fs::perms::owner_read | fs::perms::owner_write);
  }
  return {copy, true, folder};
}

}  // namespace rerunproof

#include "process/locator.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "model/text.h"
#include "process/isolation.h"
#include "process/procfs.h"
#include "process/tracee.h"

namespace rerunproof {
namespace {

constexpr int kMaxLinks = 40;  // The kernel's limit.
constexpr std::size_t kMaxFolders = 16384;
constexpr std::string_view kDeleted = " (deleted)";

std::string visible_target(const std::string& link) {
  std::string target = procfs::link_target(link);
  if (target.empty() && (errno == EACCES || errno == EPERM)) throw Hidden();
  return target;
}

bool is_file(const std::string& path, dev_t device, ino_t inode) {
  struct stat file = {};
  return ::lstat(path.c_str(), &file) == 0 && file.st_dev == device && file.st_ino == inode;
}

// The kernel would follow absolute links, and /proc/self, from the harness's point of view, so this walks by hand.
class Walk {
 public:
  Walk(pid_t thread, const std::string& start)
      : thread_(thread), root_(procfs::entry(thread, "root")), path_(start == "/" ? "" : start) {}

  // False if the path leads to nothing that could have a name.
  bool along(const std::string& path, bool follow) {
    push(path);
    while (!ahead_.empty()) {
      const std::string part = std::move(ahead_.back());
      ahead_.pop_back();
      if (part == "..") {
        leave();
      } else if (part != ".") {
        path_ += "/" + part;
      }
      if (path_ == "/proc/self" || path_ == "/proc/thread-self") path_ = "/proc/" + std::to_string(thread_);
      if (::lstat((root_ + this->path()).c_str(), &found_) != 0) found_ = {};
      if (S_ISLNK(found_.st_mode) && (follow || !ahead_.empty()) && !enter_link()) return false;
    }
    return true;
  }

  std::string path() const { return path_.empty() ? "/" : path_; }
  const struct stat& found() const { return found_; }

 private:
  void push(const std::string& path) {
    std::vector<std::string> parts = split(path, '/');
    std::erase(parts, "");
    if (parts.empty()) parts.emplace_back(".");
    ahead_.insert(ahead_.end(), parts.rbegin(), parts.rend());
    if (path.starts_with('/')) path_.clear();
  }

  void leave() { path_.resize(path_.empty() ? 0 : path_.rfind('/')); }

  bool enter_link() {
    const std::string target = procfs::link_target(root_ + path_);
    if (++links_ > kMaxLinks || target.empty()) return false;
    if (is_within(path_, "/proc") && target.ends_with(kDeleted)) return false;
    leave();
    push(target);
    return true;
  }

  pid_t thread_;
  std::string root_;
  std::string path_;
  std::vector<std::string> ahead_;  // The next part is last.
  struct stat found_ = {};
  int links_ = 0;
};

Place described(Place place, const struct stat& file) {
  place.type = file.st_mode & S_IFMT;
  place.size = static_cast<std::uint64_t>(file.st_size);
  return place;
}

}  // namespace

Locator::Locator(const Sandbox& sandbox) {
  roots_.push_back({sandbox.seen_workspace(), Place::Watched, "", sandbox.workspace});
  if (sandbox.mount_namespace) {
    for (const std::string& path : sandbox.visible) roots_.push_back({path, Place::Outside});
    if (!sandbox.tmp.empty()) roots_.push_back({system_tmp(), Place::Watched, "/tmp", sandbox.tmp});
    if (!sandbox.shm.empty()) roots_.push_back({system_shm(), Place::Watched, "/dev/shm", sandbox.shm});
  } else {
    if (!sandbox.tmp.empty()) roots_.push_back({sandbox.tmp, Place::Watched, "/tmp", sandbox.tmp});
    if (!sandbox.original.empty()) roots_.push_back({sandbox.original, Place::Original});
  }
  roots_.push_back({system_shm(), Place::Outside});
  for (const char* path : {"/dev", "/proc", "/sys"}) roots_.push_back({path, Place::Nowhere});
}

Place Locator::classify(const std::string& path) const {
  const auto root = std::ranges::find_if(roots_, [&](const Root& each) { return is_within(path, each.seen); });
  if (root == roots_.end()) return {Place::Outside, path};
  if (root->area != Place::Watched) return {root->area, path};
  const std::string rest = path.substr(root->seen.size());
  if (!root->name.empty()) return {Place::Watched, root->name + rest};
  return {Place::Watched, rest.empty() ? "." : rest.substr(1)};
}

Place Locator::of_descriptor(pid_t thread, int descriptor) {
  const std::string link = procfs::descriptor_entry(thread, descriptor);
  const std::string target = visible_target(link);
  if (target.starts_with("socket:")) return {Place::Socket, target};
  if (!target.starts_with('/')) return {};
  const Place place = classify(target);
  struct stat file = {};
  if (place.area == Place::Nowhere || ::stat(link.c_str(), &file) != 0 || file.st_nlink == 0) return {};
  if (target.ends_with(kDeleted) && !is_file(procfs::entry(thread, "root") + target, file.st_dev, file.st_ino)) {
    return place.area == Place::Watched ? described(other_name(file.st_dev, file.st_ino), file) : Place{};
  }
  return described(place, file);
}

// A file lives on under a hard link after the name that it was opened by has gone, or if it never had one.
Place Locator::other_name(dev_t device, ino_t inode) {
  namespace fs = std::filesystem;
  for (const Root& root : roots_) {
    if (root.area != Place::Watched) continue;
    std::error_code error;
    fs::recursive_directory_iterator next;
    if (!is_file(last_found_, device, inode)) next = {root.real, fs::directory_options::skip_permission_denied, error};
    for (; next != fs::end(next) && !is_file(last_found_, device, inode); next.increment(error)) {
      last_found_ = next->path();
    }
    if (is_within(last_found_, root.real) && is_file(last_found_, device, inode)) {
      return classify(root.seen + last_found_.substr(root.real.size()));
    }
  }
  return {};
}

bool Locator::is_plainly_outside(pid_t thread, const std::string& path) {
  if (!path.starts_with('/')) return false;
  if (folder_is_outside_.size() == kMaxFolders) folder_is_outside_.clear();
  const auto [known, is_new] = folder_is_outside_.try_emplace(path.substr(0, path.rfind('/') + 1));
  if (is_new) {
    const Place folder = of_path(thread, AT_FDCWD, known->first, true);
    const auto lies_in_it = [&](const Root& root) { return folder.name == "/" || is_within(root.seen, folder.name); };
    known->second = folder.area == Place::Outside && std::ranges::none_of(roots_, lies_in_it);
  }
  struct stat file = {};
  return known->second && (::lstat(path.c_str(), &file) != 0 || !S_ISLNK(file.st_mode));
}

Place Locator::of_path(pid_t thread, int folder, const std::string& path, bool follow) const {
  std::string start = "/";
  if (!path.starts_with('/')) {
    start =
        visible_target(folder == AT_FDCWD ? procfs::entry(thread, "cwd") : procfs::descriptor_entry(thread, folder));
  }
  if (path.empty() || !start.starts_with('/')) return {};
  Walk walk(thread, start);
  return walk.along(path, follow) ? described(classify(walk.path()), walk.found()) : Place{};
}

}  // namespace rerunproof

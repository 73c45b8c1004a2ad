#include "sandbox/process/locator.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "model/text.h"
#include "sandbox/process/procfs.h"
#include "sandbox/process/tracee.h"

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

bool is_file(const std::string& location, const struct stat& wanted) {
  struct stat file = {};
  return ::lstat(location.c_str(), &file) == 0 && file.st_dev == wanted.st_dev && file.st_ino == wanted.st_ino;
}

// Follows a path through the overlay, a name at a time, and notes whether the kernel would go the same way.
class Walk {
 public:
  // `start` is where the harness finds the folder that a relative path starts from.
  Walk(const Overlay& overlay, Footprint* footprint, pid_t thread, const std::string& start, Layer layer)
      : overlay_(overlay),
        footprint_(footprint),
        thread_(thread),
        starts_in_mirror_(overlay.is_in_mirror(start)),
        path_(overlay.without_mirror(start)) {
    if (path_ == "/") path_.clear();
    entry_ = {.layer = layer, .status = {.st_mode = S_IFDIR}};
  }

  // False if it stopped short.
  bool along(const std::string& path, bool follow) {
    push(path);
    while (!ahead_.empty()) {
      if (entry_.error == 0 && !S_ISDIR(entry_.status.st_mode)) entry_ = {entry_.layer, ENOTDIR};
      if (entry_.error != 0) return false;
      const std::string part = std::move(ahead_.back());
      ahead_.pop_back();
      const bool goes_on = follow || !ahead_.empty();
      step(part, goes_on);
      const bool is_followed = S_ISLNK(entry_.status.st_mode) && goes_on;
      if (footprint_ != nullptr && (is_followed || !ahead_.empty())) footprint_->add(path_, Aspect::Name);
      if (is_followed && !enter_link()) return ahead_.empty() && entry_.error == 0;
    }
    return true;
  }

  std::string path() const { return path_.empty() ? "/" : path_; }
  const OverlayEntry& entry() const { return entry_; }

  std::string rest() const {
    std::string rest;
    for (auto part = ahead_.rbegin(); part != ahead_.rend(); ++part) rest += "/" + *part;
    return rest;
  }

  bool kernel_agrees(bool ends_in_mirror) const {
    return starts_in_mirror_ ? ends_in_mirror && !met_real_ : !ends_in_mirror && !met_mirror_;
  }

  // Through a real process's link in /proc, the kernel finds the real files that the mounts are to hide.
  bool left_the_mounts() const { return left_the_mounts_; }

  bool is_in_a_real_folder() const {
    return !met_mirror_ && !met_proc_ && entry_.layer == Layer::Real && S_ISDIR(entry_.status.st_mode);
  }

 private:
  void push(const std::string& given) {
    // A program may have learnt a path in the mirror, as from /proc/self/maps.
    met_mirror_ |= overlay_.is_in_mirror(given);
    std::vector<std::string> parts = split(overlay_.without_mirror(given), '/');
    std::erase(parts, "");
    if (parts.empty()) parts.emplace_back(".");
    ahead_.insert(ahead_.end(), parts.rbegin(), parts.rend());
    if (!given.starts_with('/')) return;
    path_.clear();
    entry_.layer = Layer::Merged;
    met_real_ = true;
  }

  void step(const std::string& part, bool goes_on) {
    const bool descends = part != "." && part != "..";
    if (part == "..") leave();
    if (descends) path_ += "/" + part;
    if (goes_on && (path_ == "/proc/self" || path_ == "/proc/thread-self")) path_ = "/proc/" + std::to_string(thread_);
    entry_ = overlay_.look_up(path(), descends ? entry_.layer : Layer::Merged);
    (entry_.layer == Layer::Mirror ? met_mirror_ : met_real_) = true;
    met_proc_ |= path_ == "/proc";
  }

  void leave() { path_.resize(path_.empty() ? 0 : path_.rfind('/')); }

  bool enter_link() {
    const std::string target = procfs::link_target(overlay_.location_of(path_, entry_));
    // Only the kernel can follow these, to a pipe or to a file with no name.
    const bool is_opaque = is_within(path_, "/proc") && (target.ends_with(kDeleted) || target.ends_with(']'));
    if (is_opaque) return false;
    const pid_t process = procfs::process_in(path_);
    left_the_mounts_ |= process != 0 && process != thread_ && procfs::differs_in_namespace(thread_, process, "mnt");
    if (++links_ > kMaxLinks || target.empty()) {
      entry_ = {entry_.layer, target.empty() ? EACCES : ELOOP};
      return false;
    }
    leave();
    entry_ = {.layer = Layer::Merged, .status = {.st_mode = S_IFDIR}};
    push(target);
    return true;
  }

  const Overlay& overlay_;
  Footprint* footprint_;
  pid_t thread_;
  bool starts_in_mirror_;
  std::string path_;
  std::vector<std::string> ahead_;  // The next part is last.
  OverlayEntry entry_;
  int links_ = 0;
  bool met_mirror_ = false;
  bool met_real_ = false;
  bool met_proc_ = false;
  bool left_the_mounts_ = false;
};

}  // namespace

std::string Locator::name_of(const Place& place) const {
  if (!place.is_watched()) return {};
  if (!is_within(place.path, sandbox_.folder)) return place.path;
  return place.path == sandbox_.folder ? "." : place.path.substr(sandbox_.folder.size() + 1);
}

Place Locator::of_descriptor(pid_t thread, int descriptor) {
  const std::string link = procfs::descriptor_entry(thread, descriptor);
  const std::string target = visible_target(link);
  if (target.starts_with("socket:")) return {Place::Socket, target};
  Place place{Place::Named, overlay_.without_mirror(target)};
  struct stat& file = place.entry.status;
  if (!target.starts_with('/') || ::stat(link.c_str(), &file) != 0) return {};
  place.zone = overlay_.zone_of(place.path);
  const bool is_own = sandbox_.mounted ? place.zone == Zone::Private : overlay_.is_in_mirror(target);
  place.entry.layer = is_own ? Layer::Mirror : Layer::Real;
  if (target.ends_with(kDeleted) && !is_file(overlay_.location_of(place.path, place.entry), file)) {
    place.path = is_own && file.st_nlink != 0 ? other_name(file) : "";
    if (place.path.empty()) place.kind = Place::Nameless;
  }
  return place;
}

// A file lives on under a hard link after the name that it was opened by has gone, or if it never had one.
std::string Locator::other_name(const struct stat& file) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::recursive_directory_iterator next;
  if (!is_file(last_found_, file))
    next = {overlay_.mirror_of(""), fs::directory_options::skip_permission_denied, error};
  for (; next != fs::end(next) && !is_file(last_found_, file); next.increment(error)) last_found_ = next->path();
  return is_file(last_found_, file) ? overlay_.without_mirror(last_found_) : "";
}

Place Locator::of_path(pid_t thread, int folder, const std::string& path, bool follow) {
  std::string start = "/";
  if (!path.starts_with('/')) {
    start =
        visible_target(folder == AT_FDCWD ? procfs::entry(thread, "cwd") : procfs::descriptor_entry(thread, folder));
  }
  if (path.empty() || !start.starts_with('/')) return {};
  if (std::exchange(generation_, Overlay::generation()) != generation_ || real_folders_.size() == kMaxFolders)
    real_folders_.clear();

  // Everything up to the last slash is a folder, and the rest is one name.
  const std::size_t end = path.find_last_not_of('/') + 1;
  const std::size_t name_at = end == 0 ? 0 : path.rfind('/', end - 1) + 1;
  const std::string above = path.substr(0, name_at);
  const auto known = real_folders_.find(above);
  const bool is_known = known != real_folders_.end();
  Walk walk(overlay_, footprint_, thread, is_known ? known->second : start, is_known ? Layer::Real : Layer::Merged);
  const bool has_folder = is_known || above.empty() || overlay_.is_in_mirror(path) || walk.along(above + ".", true);
  if (!is_known && has_folder && above.starts_with('/') && walk.is_in_a_real_folder())
    real_folders_.emplace(above, walk.path());
  const std::string name = overlay_.is_in_mirror(path) ? path : path.substr(name_at);

  Place place{Place::Named};
  place.lacks_folder = !has_folder || !walk.along(name, follow);
  place.path = walk.path();
  place.zone = overlay_.zone_of(place.path);
  place.entry = walk.entry();
  place.ending = place.lacks_folder ? walk.rest() + (has_folder ? "" : "/" + name) : path.substr(end);
  if (!place.lacks_folder && (name == "." || name == "..")) place.ending = "/.";
  if (sandbox_.mounted && walk.left_the_mounts()) throw NeedsRedirection();
  if (sandbox_.mounted) return place;
  const std::string location = overlay_.location_of(place.path, place.entry);
  if (!walk.kernel_agrees(location != place.path)) place.location = location + place.ending;
  return place;
}

}  // namespace rerunproof

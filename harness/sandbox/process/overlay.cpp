#include "sandbox/process/overlay.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>
#include <shared_mutex>

#include "model/error.h"
#include "model/text.h"
#include "support/executable_writes.h"
#include "support/files.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;

std::atomic<std::uint64_t> generations = 0;

OverlayEntry entry_at(const std::string& location, Layer layer) {
  OverlayEntry entry{layer};
  if (::lstat(location.c_str(), &entry.status) != 0) entry = {layer, errno};
  return entry;
}

// A copy is the harness's own. What the user may do to somebody else's file is asked of the real one.
mode_t mode_of_copy(const struct stat& real) {
  const mode_t needed = S_ISDIR(real.st_mode) ? S_IRWXU : S_IRUSR | S_IWUSR;
  return (real.st_mode & (ACCESSPERMS | S_ISVTX)) | (real.st_uid == ::geteuid() ? 0 : needed);
}

std::map<std::string, ListedName> names_in(const std::string& location) {
  std::map<std::string, ListedName> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(location.c_str()), ::closedir);
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    names[entry->d_name] = {entry->d_name, entry->d_ino, entry->d_type};
  }
  return names;
}

// A file can be changed although its folder is read-only, so its copy must get into that folder's mirror.
class Unlocked {
 public:
  explicit Unlocked(std::string folder) : folder_(std::move(folder)), mode_(fs::status(folder_).permissions()) {
    fs::permissions(folder_, fs::perms::owner_all, fs::perm_options::add);
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { ::chmod(folder_.c_str(), static_cast<mode_t>(mode_)); }

 private:
  std::string folder_;
  fs::perms mode_;
};

void copy_entry(const std::string& from, const std::string& to, const struct stat& real) {
  const Unlocked folder(fs::path(to).parent_path());
  if (S_ISDIR(real.st_mode)) {
    fs::create_directory(to);
  } else if (S_ISLNK(real.st_mode)) {
    fs::copy_symlink(from, to);
  } else if (S_ISREG(real.st_mode)) {
    const std::shared_lock no_fork(executable_writes);
    fs::copy_file(from, to, fs::copy_options::skip_existing);
  } else {
    ::mkfifo(to.c_str(), 0);  // A socket or a device is taken only to be removed or renamed.
  }
  if (!S_ISLNK(real.st_mode)) ::chmod(to.c_str(), mode_of_copy(real));
  ::utimensat(AT_FDCWD, to.c_str(), std::array{real.st_atim, real.st_mtim}.data(), AT_SYMLINK_NOFOLLOW);
}

}  // namespace

Overlay::Overlay(const Sandbox& sandbox)
    : mirror_(sandbox.mirror_of("")),
      marks_(sandbox.root + "/" + kTakenFolder),
      outside_(sandbox.outside_is_real ? Zone::Direct : Zone::Layered) {
  for (const std::string& path : sandbox.passthrough) zones_.emplace_back(path, Zone::Direct);
  for (const std::string& path : sandbox.replaced) zones_.emplace_back(path, Zone::Private);
  for (const std::string& path : {sandbox.folder, system_tmp(), system_shm()}) zones_.emplace_back(path, Zone::Private);
  for (const std::string& path : sandbox.visible) zones_.emplace_back(path, outside_);
  for (const char* path : {"/dev", "/proc", "/sys"}) zones_.emplace_back(path, Zone::Direct);
  std::ranges::stable_sort(zones_, std::greater(), [](const auto& zone) { return zone.first.size(); });
}

Zone Overlay::zone_of(const std::string& path) const {
  const auto zone = std::ranges::find_if(zones_, [&](const auto& each) { return is_within(path, each.first); });
  return zone == zones_.end() ? outside_ : zone->second;
}

OverlayEntry Overlay::look_up(const std::string& path, Layer folder) const {
  const Zone zone = zone_of(path);
  if (zone == Zone::Direct || (zone == Zone::Layered && folder == Layer::Real)) return entry_at(path, Layer::Real);
  OverlayEntry own = entry_at(mirror_of(path), Layer::Mirror);
  if (zone == Zone::Private || (own.error != ENOENT && !S_ISDIR(own.status.st_mode))) return own;
  // Below a real file or link that was replaced, asking for the mark gives ENOTDIR.
  const OverlayEntry mark = entry_at(marks_ + path, Layer::Mirror);
  if (own.error == ENOENT) return mark.error == ENOENT ? entry_at(path, Layer::Real) : own;
  if (S_ISDIR(mark.status.st_mode)) own.layer = Layer::Merged;
  return own;
}

std::vector<ListedName> Overlay::list(const std::string& folder) const {
  const Layer layer = look_up(folder).layer;
  std::map<std::string, ListedName> names;
  if (layer != Layer::Mirror) names = names_in(folder);
  const auto taken = names_in(marks_ + folder);
  std::erase_if(names, [&](const auto& entry) {
    return taken.contains(entry.first) || zone_of(fs::path(folder) / entry.first) == Zone::Private;
  });
  names.merge(names_in(mirror_of(folder)));
  std::vector<ListedName> listed;
  for (auto& [name, entry] : names) listed.push_back(std::move(entry));
  return listed;
}

bool Overlay::is_in_mirror(const std::string& location) const { return is_within(location, mirror_); }

std::string Overlay::without_mirror(const std::string& location) const {
  if (!is_in_mirror(location)) return location;
  return location == mirror_ ? "/" : location.substr(mirror_.size());
}

// A merged folder stays the real one while it can, since rm and find give up on a folder that changes its inode.
std::string Overlay::location_of(const std::string& path, const OverlayEntry& entry) const {
  if (entry.layer != Layer::Merged) return entry.layer == Layer::Real ? path : mirror_of(path);
  const OverlayEntry real = entry_at(path, Layer::Real);
  const bool is_as_it_was = path == "/" || mode_of_copy(real.status) == (entry.status.st_mode & ALLPERMS);
  return real.error == 0 && is_as_it_was ? path : mirror_of(path);
}

int Overlay::take(const std::string& path, bool deep) {
  take_folders_above(path);
  const OverlayEntry entry = look_up(path);
  if (entry.error != 0 || zone_of(path) != Zone::Layered) return 0;
  if (const int error = entry.layer == Layer::Real ? copy(path, entry.status) : 0) return error;
  if (!deep || !S_ISDIR(entry.status.st_mode)) return 0;
  if (entry.layer != Layer::Mirror && ::access(path.c_str(), R_OK | X_OK) != 0) return errno;
  for (const ListedName& each : list(path)) {
    if (each.name == "." || each.name == "..") continue;
    if (const int error = take(path + "/" + each.name, true)) return error;
  }
  return 0;
}

void Overlay::take_folders_above(const std::string& path) {
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;) {
    const std::string folder = path.substr(0, slash);
    if (entry_at(mirror_of(folder), Layer::Mirror).error == 0) continue;
    const OverlayEntry real = entry_at(folder, Layer::Real);
    if (S_ISDIR(real.status.st_mode)) {
      copy(folder, real.status);
    } else {
      fs::create_directory(mirror_of(folder));
    }
  }
}

int Overlay::copy(const std::string& path, const struct stat& real) {
  if (S_ISREG(real.st_mode) && ::access(path.c_str(), R_OK) != 0) return errno;
  try {
    copy_entry(path, mirror_of(path), real);
    fs::create_directories(S_ISDIR(real.st_mode) ? fs::path(marks_ + path) : fs::path(marks_ + path).parent_path());
    if (!S_ISDIR(real.st_mode)) write_file(marks_ + path, "");
  } catch (const std::runtime_error& error) {
    throw Doubt("cannot make a private copy of " + path + " under $TMPDIR: " + error.what());
  }
  start_generation();
  taken_.push_back(path);
  return 0;
}

std::uint64_t Overlay::generation() { return generations; }
void Overlay::start_generation() { ++generations; }

}  // namespace rerunproof

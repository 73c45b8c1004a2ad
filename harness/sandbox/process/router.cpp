#include "sandbox/process/router.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "model/text.h"
#include "sandbox/process/procfs.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;

// Every file system lets a folder's position be set this far, and hardly any would choose it.
constexpr std::uint64_t kFirstPosition = 0x70000001;

dev_t device_of(fs::path path) {
  struct stat status = {};
  while (::stat((path = path.parent_path()).c_str(), &status) != 0 && path.has_relative_path()) {
  }
  return status.st_dev;
}

std::string record_of(const ListedName& listed, std::uint64_t position) {
  constexpr std::size_t kHeader = offsetof(dirent64, d_name);
  const std::size_t size = (kHeader + listed.name.size() + alignof(dirent64)) / alignof(dirent64) * alignof(dirent64);
  const dirent64 header = {listed.inode, static_cast<off64_t>(position), static_cast<unsigned short>(size),
                           listed.type};
  std::string record = std::string(reinterpret_cast<const char*>(&header), kHeader) + listed.name;
  record.resize(size);
  return record;
}

}  // namespace

int Router::write_refusal(const std::string& path) const {
  return ::access(overlay_.location_of(path, overlay_.look_up(path)).c_str(), W_OK) == 0 ? 0 : errno;
}

int Router::refusal_of(const Place& place, Use use) const {
  const int error = place.entry.error;
  const bool may_be_new = use == Use::Make || use == Use::Replace;
  if (error != 0 && (place.lacks_folder || error != ENOENT || !may_be_new)) return error;
  if (error == 0 && use == Use::Make) return EEXIST;
  if (use == Use::Annotate) return 0;
  if (use == Use::Write) return write_refusal(place.path);
  if (const int refusal = write_refusal(fs::path(place.path).parent_path())) return refusal;
  if (!S_ISDIR(place.type()) || use == Use::Unlink) return 0;
  if (use != Use::Move) return overlay_.list(place.path).size() > 2 ? ENOTEMPTY : 0;
  return place.path == "/" || is_within(sandbox_.folder, place.path) ? EBUSY : 0;
}

void Router::claim(Place& place, Use use, Intent& intent) {
  if (use == Use::Look || place.kind != Place::Named || intent.answer) return;
  intent.answer = devices_.answer_to(place, use);
  if (intent.answer) return;
  if (place.zone == Zone::Direct && use != Use::Write && use != Use::Annotate) {
    Overlay::start_generation();
    // The pipeline may have made the folders above it, which then are in the mirror alone.
    std::error_code denied;
    if (use == Use::Make && std::ranges::count(sandbox_.passthrough, place.path) > 0)
      fs::create_directories(fs::path(place.path).parent_path(), denied);
  }
  if (place.zone != Zone::Layered) return;
  int error = refusal_of(place, use);
  if (error == 0 && sandbox_.mounted) throw NeedsRedirection();
  if (error == 0) error = overlay_.take(place.path, use == Use::Move);
  if (error != 0) intent.answer = -error;
  place.location = overlay_.mirror_of(place.path) + place.ending;
}

void Router::redirect(const Stop& stop, const FileArguments& file, const Place& place, Intent& intent) {
  if (place.location.empty() || intent.answer) return;
  if (file.path != kNoArgument) {
    intent.redirection.bytes[file.path] = place.location;
  } else if (const std::optional<Twin> twin = twin_that_takes_a_path(stop.call)) {
    intent.redirection.number = twin->number;
    intent.redirection.bytes[twin->path] = place.location;
    for (int after = 1; after <= 4; ++after)
      intent.redirection.values[twin->path + after] = after <= twin->following ? stop.argument(after) : 0;
  } else {
    intent.answer = -EROFS;
  }
}

void Router::redirect_address(int argument, const Place& place, Intent& intent) {
  if (place.location.empty() || intent.answer) return;
  sockaddr_un address = {AF_UNIX};
  std::string location = place.location;
  if (location.size() >= sizeof address.sun_path) {
    const fs::path folder = fs::path(location).parent_path();
    const Descriptor& held = socket_folders_[folder] = Descriptor(::open(folder.c_str(), O_PATH | O_CLOEXEC));
    location = procfs::descriptor_entry(::getpid(), held.get()) + location.substr(folder.native().size());
  }
  if (location.size() >= sizeof address.sun_path) {
    intent.answer = -ENAMETOOLONG;
    return;
  }
  std::ranges::copy(location, address.sun_path);
  intent.redirection.bytes[argument] = std::string(reinterpret_cast<const char*>(&address), sizeof address);
  intent.redirection.values[argument + 1] = sizeof address;
}

bool Router::crosses_file_systems(const Place& from, const Place& to) const {
  if (!from.is_watched() || !to.is_watched() || from.type() == 0) return false;
  if (is_within(from.path, sandbox_.folder) && is_within(to.path, sandbox_.folder)) return false;
  return device_of(from.path) != device_of(to.path);
}

Intent Router::working_folder(const Stop& stop) const {
  const std::string location = procfs::link_target(procfs::entry(stop.thread(), "cwd"));
  if (!overlay_.is_in_mirror(location) || ::access(location.c_str(), F_OK) != 0) return {};
  const std::string path = overlay_.without_mirror(location) + '\0';
  if (path.size() > stop.argument(1)) return {.answer = -ERANGE};
  return {.answer = stop.tracee.write(stop.argument(0), path) ? std::ssize(path) : -EFAULT};
}

void Router::read_link(const Stop& stop, const Place& link, Intent& intent) const {
  if (!is_within(link.path, "/proc") || !S_ISLNK(link.type())) return;
  const std::string location = procfs::link_target(link.path);
  if (!overlay_.is_in_mirror(location)) return;
  const int buffer = stop.call.target.path + 1;
  const std::string path =
      overlay_.without_mirror(location).substr(0, static_cast<unsigned>(stop.argument(buffer + 1)));
  intent.answer = stop.tracee.write(stop.argument(buffer), path) ? std::ssize(path) : -EFAULT;
}

// The call becomes a seek, so that the descriptor itself says how far the listing has come, in whichever process.
Intent Router::list(const Stop& stop, const Place& folder) {
  if (sandbox_.mounted || folder.zone != Zone::Layered || !S_ISDIR(folder.type())) return {};
  if (overlay_.look_up(folder.path).layer == Layer::Real) return {};
  const auto opened = procfs::open_file(stop.thread(), stop.descriptor());
  if (!opened) return {};
  std::uint64_t position = opened->position;
  if (position == 0) {
    position = kFirstPosition + listings_.size();
    listings_[position] = overlay_.list(folder.path);
    std::ranges::reverse(listings_[position]);
  }
  // A listing that began before the folder had a mirror goes on as it began.
  if (!listings_.contains(position)) return {};
  std::vector<ListedName>& left = listings_[position];
  std::string records;
  for (; !left.empty(); left.pop_back()) {
    const std::string record = record_of(left.back(), position);
    if (records.size() + record.size() > static_cast<unsigned>(stop.argument(2))) break;
    records += record;
  }
  if (records.empty()) return {.answer = left.empty() ? 0 : -EINVAL};
  if (!stop.tracee.write(stop.argument(1), records)) return {.answer = -EFAULT};
  return {
      .redirection = {.number = SYS_lseek, .values = {{1, position}, {2, SEEK_SET}}, .result = std::ssize(records)}};
}

}  // namespace rerunproof

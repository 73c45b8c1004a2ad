#include "sandbox/process/device_guard.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "model/text.h"
#include "sandbox/process/ownership.h"
#include "sandbox/process/procfs.h"
#include "sandbox/process/router.h"

namespace rerunproof {
namespace {

// The pipeline has a session of its own, so /dev/tty can only be a terminal that it made.
constexpr std::array kHarmlessDevices = {"/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
                                         "/dev/urandom", "/dev/tty",  "/dev/ptmx", "/dev/pts/ptmx"};

bool is_harmless_device(const Place& place) { return std::ranges::count(kHarmlessDevices, place.path) > 0; }

bool is_pseudo_terminal(const Place& place) { return S_ISCHR(place.type()) && place.path.starts_with("/dev/pts/"); }

bool is_the_scenarios(const Place& place) {
  if (const pid_t process = procfs::process_in(place.path))
    return owner_of(process) == Owner::Scenario && !is_within(place.path, procfs::entry(process, "net"));
  const auto has_its_other_end = [&](pid_t process) {
    return procfs::holds_terminal(process, minor(place.entry.status.st_rdev));
  };
  return is_pseudo_terminal(place) && std::ranges::any_of(scenario_processes(), has_its_other_end);
}

// What is read from these is lost to their real reader.
bool is_consumed_by_reading(const Place& file) {
  struct stat status = file.entry.status;
  if (S_ISLNK(status.st_mode) && is_within(file.path, "/proc")) ::stat(file.path.c_str(), &status);
  return S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) ||
         (S_ISREG(status.st_mode) && (is_within(file.path, "/dev/mqueue") || file.path == "/proc/kmsg"));
}

// The numbers of processes and terminals differ from run to run.
std::string lasting_name(const Place& place) {
  if (is_pseudo_terminal(place)) return "/dev/pts/*";
  const pid_t process = procfs::process_in(place.path);
  return process > 1 ? replace_all(place.path, fmt::format("/{}/", process), "/*/") : place.path;
}

}  // namespace

bool DeviceGuard::is_guarded(const Place& place) const {
  if (sandbox_.outside_is_real || place.kind != Place::Named) return false;
  if (place.zone != Zone::Direct) {
    const mode_t type = place.type();
    return S_ISCHR(type) || S_ISBLK(type) || (S_ISFIFO(type) && place.entry.layer == Layer::Real);
  }
  return std::ranges::none_of(sandbox_.passthrough, [&](const auto& path) { return is_within(place.path, path); });
}

bool DeviceGuard::diverts(const Place& file, std::uint64_t flags) {
  if (!is_guarded(file) || is_harmless_device(file) || (flags & (O_PATH | O_DIRECTORY)) != 0) return false;
  const bool creates = (flags & O_CREAT) != 0;
  if (S_ISDIR(file.type()) || S_ISSOCK(file.type()) || (creates && (flags & O_EXCL) != 0)) return false;
  const int error = file.entry.error;
  // What only root may open is diverted for everyone, so that all get the same verdict.
  if (error != 0 && error != EACCES && (error != ENOENT || file.lacks_folder || !creates)) return false;
  const bool writes = creates || (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0;
  if ((!writes && !is_consumed_by_reading(file)) || is_the_scenarios(file)) return false;
  // Most mounted runs do not stop at such an open.
  if (!writes && sandbox_.mounted) throw NeedsRedirection();
  report(file, "The pipeline opens this, and no private copy can stand in for it. It got /dev/null instead.");
  return true;
}

std::optional<std::int64_t> DeviceGuard::answer_to(const Place& place, Use use) {
  if (place.zone != Zone::Direct || !is_guarded(place) || is_the_scenarios(place)) return std::nullopt;
  const int error = place.entry.error;
  if (error != 0 && (place.lacks_folder || (use != Use::Make && use != Use::Replace))) return -error;
  if (error == 0 && use == Use::Make) return -EEXIST;
  // Scripts touch their log file, which may be /dev/null.
  if (is_harmless_device(place) && use == Use::Annotate) return 0;
  if (is_harmless_device(place) && use == Use::Write) return std::nullopt;
  report(place, "The pipeline tried to change this, and no private copy can stand in for it. It was refused.");
  return -EACCES;
}

void DeviceGuard::report(const Place& place, const char* what_happened) {
  const std::string name = lasting_name(place);
  std::string reason = what_happened;
  if (name == place.path)
    reason += fmt::format(" With `passthrough: ['{}']` every run uses the real one.", replace_all(name, "'", "''"));
  note(outcome_.blind_spots, {name, BlindSpot::Kind::Process, reason});
}

}  // namespace rerunproof

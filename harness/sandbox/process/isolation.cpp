#include "sandbox/process/isolation.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "support/files.h"

namespace rerunproof {
namespace {

std::vector<Isolation::Bind> binds_for(const Sandbox& sandbox) {
  std::vector<Isolation::Bind> binds;
  if (!sandbox.mounted) return binds;
  for (const std::string& shared : {system_tmp(), system_shm()}) {
    if (::access(shared.c_str(), F_OK) == 0) binds.push_back({sandbox.mirror_of(shared), shared});
  }
  for (const std::string& path : sandbox.visible) binds.push_back({path, path});
  binds.push_back({sandbox.mirror_of(sandbox.folder), sandbox.folder});
  return binds;
}

bool write_setting(const char* file, std::string_view value) {
  const Descriptor setting(::open(file, O_WRONLY | O_CLOEXEC));
  return setting && ::write(setting.get(), value.data(), value.size()) == static_cast<ssize_t>(value.size());
}

}  // namespace

Isolation::Isolation(const Sandbox& sandbox)
    : Isolation(binds_for(sandbox), sandbox.mounted ? sandbox.folder : sandbox.mirror_of(sandbox.folder)) {}

Isolation::Isolation(std::vector<Bind> binds, std::string folder)
    : binds_(std::move(binds)), folder_(std::move(folder)) {
  if (::geteuid() == 0) return;
  user_map_ = fmt::format("{0} {0} 1", ::geteuid());
  group_map_ = fmt::format("{0} {0} 1", ::getegid());
}

const char* Isolation::enter() {
  if (!binds_.empty()) {
    if (const char* failed = unshare_mounts()) return failed;
    if (const char* failed = mount_all()) return failed;
  }
  return ::chdir(folder_.c_str()) == 0 ? nullptr : "enter the workspace";
}

const char* Isolation::unshare_mounts() const {
  if (::unshare(user_map_.empty() ? CLONE_NEWNS : CLONE_NEWNS | CLONE_NEWUSER) != 0) return "make a mount namespace";
  if (!user_map_.empty() &&
      !(write_setting("/proc/self/setgroups", "deny") && write_setting("/proc/self/uid_map", user_map_) &&
        write_setting("/proc/self/gid_map", group_map_))) {
    return "map the user into a namespace";
  }
  return ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 ? nullptr : "make the mounts private";
}

const char* Isolation::mount_all() {
  // The first mount usually hides the other sources, so all are opened beforehand. The launcher closes them.
  for (Bind& bind : binds_) {
    bind.descriptor = ::open(bind.source.c_str(), O_PATH | O_CLOEXEC);
    if (bind.descriptor < 0) return "open a scratch folder";
  }
  for (const Bind& bind : binds_) {
    char source[32] = "/proc/self/fd/";
    std::to_chars(std::find(source, std::end(source), '\0'), std::end(source) - 1, bind.descriptor);
    if (::mount(source, bind.target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0) return "mount a scratch folder";
  }
  return nullptr;
}

}  // namespace rerunproof

#include "model/operation_names.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace rerunproof {
namespace {

struct EffectName {
  const char* name;  // In saved cases, so it never changes.
  const char* system_calls;
};

// This follows the enum.
constexpr std::array<EffectName, static_cast<std::size_t>(Effect::Output) + 1> kEffectNames = {{
    {"create", "open openat openat2 creat mknod mknodat bind"},
    {"write", "write writev pwrite64 pwritev pwritev2 sendfile copy_file_range splice fallocate ioctl"},
    {"truncate", "truncate ftruncate"},
    {"sync", "fsync fdatasync sync syncfs msync"},
    {"rename", "rename renameat renameat2"},
    {"link", "link linkat symlink symlinkat"},
    {"remove", "unlink unlinkat rmdir"},
    {"mkdir", "mkdir mkdirat"},
    {"set-metadata",
     "chmod fchmod fchmodat fchmodat2 utime utimes utimensat futimesat setxattr lsetxattr fsetxattr setxattrat"},
    {"map", "mmap"},
    {"send", "connect sendto sendmsg sendmmsg"},
    {"exit", ""},
    {"lock", "flock fcntl"},
    {"open", "execve execveat"},
    {"stat",
     "stat lstat newfstatat statx statfs access faccessat faccessat2 readlink readlinkat getdents64 chdir getxattr "
     "lgetxattr listxattr llistxattr inotify_add_watch"},
    {"output", ""},
}};

}  // namespace

std::string name_of(const Operation& operation) {
  const bool is_relayed = operation.effect == Effect::Send && operation.process == 0;
  return is_relayed ? operation.call : kEffectNames.at(static_cast<std::size_t>(operation.effect)).name;
}

std::optional<std::string> name_of_effect_of(std::string_view system_call) {
  for (const EffectName& effect : kEffectNames) {
    if (!system_call.empty() && std::ranges::count(split(effect.system_calls, ' '), system_call) > 0)
      return effect.name;
  }
  return std::nullopt;
}

}  // namespace rerunproof

#include "sandbox/process/filter.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/keyctl.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <compare>
#include <memory>
#include <mutex>

#include "sandbox/process/calls.h"
#include "support/files.h"

namespace rerunproof {
namespace {

struct Needs {
  bool locks;
  bool reads;
  bool sends;
  bool redirects;
  bool preloads;
  bool guards_the_machine;

  auto operator<=>(const Needs&) const = default;
};

// The supervisor stops at a call if any of these holds.
using Conditions = std::vector<scmp_arg_cmp>;

scmp_arg_cmp masked(int argument, scmp_datum_t mask, scmp_datum_t value) {
  return {static_cast<unsigned>(argument), SCMP_CMP_MASKED_EQ, mask, value};
}
scmp_arg_cmp has_bit(int argument, scmp_datum_t bit) { return masked(argument, bit, bit); }
scmp_arg_cmp is_number(int argument, scmp_datum_t value) { return masked(argument, 0xffffffff, value); }
scmp_arg_cmp is_command(scmp_datum_t command) { return is_number(1, command); }
scmp_arg_cmp is_not_zero(int argument) { return {static_cast<unsigned>(argument), SCMP_CMP_NE, 0, 0}; }

constexpr scmp_arg_cmp kAlways = {};
Conditions only_if(bool wanted, scmp_arg_cmp condition = kAlways) {
  return wanted ? Conditions{condition} : Conditions{};
}

Conditions conditions_for(const Call& call, const Needs& needs) {
  const bool sees_paths = needs.reads || needs.redirects;
  switch (call.shape) {
    case Shape::Stat:
    case Shape::Look:
      if (!sees_paths || call.flags == kNoArgument) return only_if(sees_paths);
      // The C library's fstat is one of these with an empty path.
      return {masked(call.flags, AT_EMPTY_PATH, 0), masked(0, 0xffffffff, static_cast<std::uint32_t>(AT_FDCWD))};
    case Shape::ReadLink:
    case Shape::List:
      return only_if(sees_paths);
    case Shape::WorkingFolder:
      return only_if(needs.redirects);
    case Shape::Execute:
      return only_if(sees_paths || needs.preloads);
    case Shape::Open:
      if (sees_paths || call.flags == kNoArgument) return {kAlways};
      return {has_bit(call.flags, O_WRONLY), has_bit(call.flags, O_RDWR), has_bit(call.flags, O_CREAT),
              has_bit(call.flags, O_TRUNC)};
    case Shape::WriteAnywhere:
      return call.number == SYS_ioctl ? Conditions{is_command(FICLONE), is_command(FICLONERANGE)} : Conditions{kAlways};
    case Shape::Map:
      return {masked(3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED)};
    case Shape::SyncMapping:
      return {has_bit(2, MS_SYNC)};
    case Shape::Flock:
      return only_if(needs.locks || needs.guards_the_machine, masked(1, LOCK_UN, 0));
    case Shape::FcntlLock:
      if (!needs.locks && !needs.guards_the_machine) return {};
      return {is_command(F_SETLK), is_command(F_SETLKW), is_command(F_OFD_SETLK), is_command(F_OFD_SETLKW)};
    case Shape::SendTo:
      return {needs.sends ? kAlways : is_not_zero(4)};
    case Shape::Signal:
    case Shape::AdjustProcess:
      return only_if(needs.guards_the_machine, call.flags == kNoArgument ? kAlways : is_not_zero(call.flags));
    case Shape::SetOwner:
      if (!needs.guards_the_machine) return {};
      if (call.number == SYS_fcntl) return {is_command(F_SETOWN), is_command(F_SETOWN_EX)};
      return {is_command(FIOSETOWN), is_command(SIOCSPGRP)};
    case Shape::EnterProcess:
    case Shape::Ipc:
      return only_if(needs.guards_the_machine);
    default:
      return {kAlways};
  }
}

void require(int result) {
  errno = -result;
  if (result < 0) throw_system_error("cannot build the system call filter");
}

std::vector<sock_filter> exported(scmp_filter_ctx context) {
  const Descriptor file(::memfd_create("filter", MFD_CLOEXEC));
  require(file ? ::seccomp_export_bpf(context, file.get()) : -errno);
  std::vector<sock_filter> program(BPF_MAXINSNS);
  const ssize_t bytes = ::pread(file.get(), program.data(), program.size() * sizeof(sock_filter), 0);
  require(bytes > 0 ? 0 : -EIO);
  program.resize(static_cast<std::size_t>(bytes) / sizeof(sock_filter));
  return program;
}

// The supervisor can tell neither where these sockets lead, nor whose a key is.
void refuse_other_sockets_and_keys(scmp_filter_ctx context) {
  const auto refuse = [&](int call, int error, const std::vector<scmp_arg_cmp>& all_of) {
    require(::seccomp_rule_add_array(context, SCMP_ACT_ERRNO(error), call, all_of.size(), all_of.data()));
  };
  for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
    if (family != AF_INET6) refuse(SYS_socket, EAFNOSUPPORT, {{0, SCMP_CMP_EQ, family, 0}});
  }
  refuse(SYS_socket, EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
  refuse(SYS_socket, EAFNOSUPPORT, {{0, SCMP_CMP_EQ, AF_NETLINK, 0}, is_number(2, NETLINK_USERSOCK)});
  refuse(SYS_add_key, EPERM, {});
  for (const int command :
       {KEYCTL_UPDATE, KEYCTL_REVOKE, KEYCTL_CHOWN, KEYCTL_SETPERM, KEYCTL_CLEAR, KEYCTL_LINK, KEYCTL_UNLINK,
        KEYCTL_SET_TIMEOUT, KEYCTL_SESSION_TO_PARENT, KEYCTL_INVALIDATE, KEYCTL_RESTRICT_KEYRING, KEYCTL_MOVE}) {
    refuse(SYS_keyctl, EPERM, {is_number(0, command)});
  }
}

std::vector<sock_filter> build(const Needs& needs) {
  const std::unique_ptr<void, void (*)(void*)> context(::seccomp_init(SCMP_ACT_ALLOW), ::seccomp_release);
  require(context ? ::seccomp_attr_set(context.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_TRACE(kForeignCall)) : -ENOMEM);
  for (const auto& [call, error] : refused_calls())
    require(::seccomp_rule_add(context.get(), SCMP_ACT_ERRNO(error), call, 0));
  // chattr works on a file that is open only for reading, and so may be a real one.
  for (const scmp_arg_cmp& command : {is_command(FS_IOC_SETFLAGS), is_command(FS_IOC_FSSETXATTR)})
    require(::seccomp_rule_add_array(context.get(), SCMP_ACT_ERRNO(ENOTTY), SYS_ioctl, 1, &command));
  if (needs.guards_the_machine) refuse_other_sockets_and_keys(context.get());
  for (std::uint32_t index = 0; index < known_calls().size(); ++index) {
    const Call& call = known_calls()[index];
    for (const scmp_arg_cmp& condition : conditions_for(call, needs)) {
      const unsigned count = condition.op == kAlways.op ? 0 : 1;
      require(::seccomp_rule_add_array(context.get(), SCMP_ACT_TRACE(index), call.number, count, &condition));
    }
  }
  return exported(context.get());
}

}  // namespace

const std::vector<sock_filter>& filter_for(const Launch& launch) {
  static std::mutex mutex;
  static std::map<Needs, std::vector<sock_filter>> built;
  const Needs needs = {launch.watch.locks,
                       launch.watch.reads,
                       launch.watch.sends,
                       !launch.sandbox.mounted,
                       !launch.preload.library.empty(),
                       !launch.sandbox.outside_is_real};
  const std::lock_guard lock(mutex);
  auto found = built.find(needs);
  if (found == built.end()) found = built.emplace(needs, build(needs)).first;
  return found->second;
}

}  // namespace rerunproof

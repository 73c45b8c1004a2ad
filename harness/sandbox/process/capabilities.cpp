#include "sandbox/process/capabilities.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>

namespace rerunproof {
namespace {

// The supervisor guards every use of these that could reach a real file or process. CAP_SYS_PTRACE lets the pipeline
// follow the path through /proc that Router::redirect_address gives it.
constexpr std::array kKeptCapabilities = {
    CAP_CHOWN,    CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER,       CAP_FSETID,          CAP_SETFCAP,
    CAP_KILL,     CAP_SETGID,       CAP_SETUID,          CAP_SETPCAP,      CAP_IPC_LOCK,        CAP_IPC_OWNER,
    CAP_SYS_NICE, CAP_SYS_PTRACE,   CAP_AUDIT_WRITE,     CAP_SYS_RESOURCE, CAP_NET_BIND_SERVICE};

}  // namespace

bool drop_machine_capabilities() {
  __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> words = {};
  if (::syscall(SYS_capget, &header, words.data()) != 0) return false;
  std::array<std::uint32_t, _LINUX_CAPABILITY_U32S_3> kept = {};
  for (const int capability : kKeptCapabilities) kept[CAP_TO_INDEX(capability)] |= CAP_TO_MASK(capability);
  for (std::size_t index = 0; index < words.size(); ++index) {
    words[index].effective &= kept[index];
    words[index].permitted &= kept[index];
    words[index].inheritable &= kept[index];
  }
  return ::syscall(SYS_capset, &header, words.data()) == 0;
}

}  // namespace rerunproof

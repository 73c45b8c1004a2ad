#include "process/open_watch.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

namespace rerunproof {
namespace {

constexpr std::array kBlindCalls = {
    SYS_flock,  SYS_getpid, SYS_kill, SYS_unlinkat,
#ifdef __x86_64__
    SYS_unlink,
#endif
};
constexpr std::array kMeasuringCalls = {SYS_fstat, SYS_newfstatat, SYS_statx};

bool is_blind(const CallEntry& call) {
  if (call.number == SYS_fcntl) return call.arguments[1] == F_GETFD || call.arguments[1] == F_SETFD;
  return std::ranges::count(kBlindCalls, static_cast<int>(call.number)) > 0;
}

}  // namespace

bool OpenWatch::step(const Tracee& tracee) {
  const auto found = opens_.find(tracee.thread());
  if (found == opens_.end()) return false;
  Open& open = found->second;
  const std::optional<CallEntry> call = tracee.entry();
  const bool is_on_the_file = call && static_cast<int>(call->arguments[0]) == open.descriptor;
  if (!call) {
    if (!open.descriptor) open.descriptor = tracee.result();
  } else if (is_on_the_file && call->number == SYS_close) {
    // The time of a file that is kept can matter, as a marker's does.
    const bool is_removed = footprint_.has(open.path, Aspect::Overwritten);
    if (open.is_measured) footprint_.add_late(open.path, is_removed ? Aspect::Length : Aspect::Size);
    opens_.erase(found);
  } else if (is_on_the_file && std::ranges::count(kMeasuringCalls, static_cast<int>(call->number)) > 0) {
    open.is_measured = true;
  } else if (!is_blind(*call)) {
    forget(tracee.thread());
  }
  return call.has_value();
}

void OpenWatch::forget(pid_t thread) {
  if (const auto open = opens_.extract(thread)) footprint_.add_late(open.mapped().path, Aspect::Content);
}

}  // namespace rerunproof

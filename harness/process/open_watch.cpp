#include "process/open_watch.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>

namespace rerunproof {
namespace {

constexpr std::array kBlindCalls = {
    SYS_flock,
    SYS_kill,
    SYS_unlinkat,
#ifdef __x86_64__
    SYS_unlink,
#endif
};

}  // namespace

bool OpenWatch::step(const Tracee& tracee) {
  const auto found = opens_.find(tracee.thread());
  if (found == opens_.end()) return false;
  Open& open = found->second;
  const std::optional<CallEntry> call = tracee.entry();
  if (!call) {
    if (!open.descriptor) open.descriptor = tracee.result();
  } else if (call->number == SYS_close && static_cast<int>(call->arguments[0]) == open.descriptor) {
    opens_.erase(found);
  } else if (std::ranges::count(kBlindCalls, static_cast<int>(call->number)) == 0) {
    forget(tracee.thread());
  }
  return call.has_value();
}

void OpenWatch::forget(pid_t thread) {
  if (const auto open = opens_.extract(thread)) footprint_.add_late(open.mapped().path, Aspect::Content);
}

}  // namespace rerunproof

#include "sandbox/process/ownership.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <map>

#include "sandbox/process/procfs.h"
#include "support/guarded.h"

namespace rerunproof {
namespace {

Guarded<std::map<pid_t, std::string>> roots_by_tracer;

bool traces_this_scenario(pid_t tracer) {
  if (tracer == ::gettid()) return true;
  const auto roots = roots_by_tracer.lock();
  return roots->contains(tracer) && roots->contains(::gettid()) && roots->at(tracer) == roots->at(::gettid());
}

}  // namespace

ScenarioTracer::ScenarioTracer(const std::string& root) { (*roots_by_tracer.lock())[::gettid()] = root; }

ScenarioTracer::~ScenarioTracer() { roots_by_tracer.lock()->erase(::gettid()); }

// The kernel is asked, since a parent knows its child's id before the tracer has heard of that child.
Owner owner_of(pid_t thread) {
  if (const pid_t tracer = procfs::tracer_of(thread)) {
    if (traces_this_scenario(tracer)) return Owner::Scenario;
    if (::tgkill(::getpid(), tracer, 0) == 0) return Owner::OtherJob;
  }
  if (procfs::has_ended(thread)) return Owner::Ended;
  // /proc may hide other users' processes.
  return ::kill(thread, 0) == 0 || errno == EPERM ? Owner::User : Owner::None;
}

std::vector<pid_t> scenario_processes() {
  std::vector<pid_t> processes = procfs::numbers_in("/proc");
  std::erase_if(processes, [](pid_t process) { return !traces_this_scenario(procfs::tracer_of(process)); });
  return processes;
}

}  // namespace rerunproof

#include "sandbox/process/family.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "sandbox/process/procfs.h"
#include "sandbox/process/tracee.h"

namespace rerunproof {
namespace {

constexpr std::size_t kReapEvery = 256;

// True once the process is no more. Its id may have passed to another tracer's process, whose events are not ours.
bool reap(pid_t process) {
  siginfo_t ended = {};
  if (::waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT) != 0) return ::kill(process, 0) != 0;
  if (ended.si_pid == process && procfs::tracer_of(process) == 0) ::waitpid(process, nullptr, WNOHANG);
  return true;
}

}  // namespace

Family::Family(pid_t first) : first_(first), processes_{{first, first}} {
  // Orphans come to the harness, since a container's process 1 often reaps nothing.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Family::~Family() {
  kill_all();
  while (const auto event = next_event()) {
    if (event->kind == Event::Gone) {
      remove(event->thread);
    } else {
      ::kill(event->thread, SIGKILL);
    }
  }
  reap_orphans();
}

void Family::add(pid_t thread) {
  const std::lock_guard lock(mutex_);
  if (!processes_.contains(thread)) processes_[thread] = procfs::process_of(thread);
}

void Family::remove(pid_t thread) {
  const std::lock_guard lock(mutex_);
  const auto known = processes_.find(thread);
  const bool may_be_process = known == processes_.end() || known->second == thread;
  processes_.erase(thread);
  if (thread == first_) {
    first_lives_ = false;
  } else if (may_be_process) {
    dead_.push_back(thread);
    if (dead_.size() % kReapEvery == 0) reap_orphans();
  }
}

pid_t Family::process_of(pid_t thread) const {
  const std::lock_guard lock(mutex_);
  return processes_.at(thread);
}

void Family::kill_all() {
  const std::lock_guard lock(mutex_);
  doomed_ = true;
  // The first goes first, so that it cannot end in some other way on seeing a child die.
  if (first_lives_) ::kill(first_, SIGKILL);
  for (const auto& [thread, process] : processes_) ::kill(thread, SIGKILL);
}

bool Family::is_idle() const {
  return std::ranges::all_of(members(), [](const auto& member) { return procfs::is_idle(member.first); });
}

std::set<std::string> Family::program_names() const {
  std::set<std::string> names;
  for (const auto& [thread, process] : members()) names.insert(procfs::program_name(process));
  names.erase("");
  return names;
}

std::unordered_map<pid_t, pid_t> Family::members() const {
  const std::lock_guard lock(mutex_);
  return processes_;
}

void Family::reap_orphans() { std::erase_if(dead_, reap); }

}  // namespace rerunproof

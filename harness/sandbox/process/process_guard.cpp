#include "sandbox/process/process_guard.h"

#include <fcntl.h>
#include <linux/ioprio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "sandbox/process/ownership.h"
#include "sandbox/process/procfs.h"

namespace rerunproof {
namespace {

// Whom a call is for. An id of 0 is the caller or its group; the kernel refuses one below that.
struct Addressee {
  enum Kind { Process, Group, Everyone };
  Kind kind = Process;
  std::int64_t id = 0;
};

Addressee process_or_group(std::int64_t id) {
  return id < 0 ? Addressee{Addressee::Group, -id} : Addressee{Addressee::Process, id};
}

Addressee addressee_of(const Stop& stop) {
  const auto number = [&](int index) { return static_cast<int>(stop.argument(index)); };
  const auto chosen = [&](int group, int user) -> Addressee {
    if (number(0) == user) return {Addressee::Everyone};
    return {number(0) == group ? Addressee::Group : Addressee::Process, number(1)};
  };
  switch (stop.call.number) {
    case SYS_kill:
      return number(0) == -1 ? Addressee{Addressee::Everyone} : process_or_group(number(0));
    case SYS_pidfd_send_signal:
    case SYS_pidfd_getfd:
    case SYS_process_madvise:
      if (procfs::link_target(procfs::descriptor_entry(stop.thread(), number(0))).empty() && errno != ENOENT)
        throw Hidden();
      return {.id = procfs::process_behind(stop.thread(), number(0))};
    case SYS_ioctl:
      return process_or_group(stop.tracee.read<int>(stop.argument(2)).value_or(0));
    case SYS_fcntl: {
      if (number(1) == F_SETOWN) return process_or_group(number(2));
      const f_owner_ex owner = stop.tracee.read<f_owner_ex>(stop.argument(2)).value_or(f_owner_ex{});
      return {owner.type == F_OWNER_PGRP ? Addressee::Group : Addressee::Process, owner.pid};
    }
    case SYS_setpriority:
      return chosen(PRIO_PGRP, PRIO_USER);
    case SYS_ioprio_set:
      return chosen(IOPRIO_WHO_PGRP, IOPRIO_WHO_USER);
    case SYS_ptrace:
      return {.id = number(1)};
    default:
      return {.id = number(0)};
  }
}

// The member that decides whose a group is. A group lies within a session, and no scenario shares one.
std::pair<Owner, pid_t> member_of(std::int64_t group) {
  std::pair<Owner, pid_t> best = {Owner::None, 0};
  for (const pid_t process : procfs::numbers_in("/proc")) {
    if (::getpgid(process) == group) best = std::min(best, {owner_of(process), process});
  }
  return best;
}

Intent withhold(const Stop& stop, const std::string& whom, Outcome& outcome) {
  const auto report = [&](const char* what, const char* reason) {
    note(outcome.blind_spots, {what + whom, BlindSpot::Kind::Process, reason});
  };
  if (stop.call.shape == Shape::EnterProcess) {
    report("access to ", "The pipeline tried to get into a process that it did not start, and was refused.");
    return {.answer = -EPERM};
  }
  if (stop.call.shape == Shape::AdjustProcess) {
    report("change to ", "The pipeline sets the priority or limits of a process that it did not start. None was set.");
  } else {
    report("signal to ",
           "The pipeline signals a process that it did not start. Nothing was sent, so what follows from the signal "
           "is not tested.");
  }
  // The caller may still want the limit as it is.
  if (stop.call.number == SYS_prlimit64 && stop.argument(3) != 0) return {.redirection = {.values = {{2, 0}}}};
  return {.answer = 0};
}

void signal_the_others(pid_t caller, int signal) {
  const pid_t spared = procfs::process_of(caller);
  for (const pid_t process : scenario_processes()) {
    if (process != spared) ::kill(process, signal);
  }
}

}  // namespace

Intent guard_processes(const Stop& stop, Outcome& outcome) {
  const int signal = static_cast<int>(stop.flags());
  if (stop.call.shape == Shape::Signal && (signal <= 0 || signal >= NSIG)) return {};
  if (stop.call.number == SYS_prlimit64 && stop.argument(2) == 0) return {};
  const Addressee addressee = addressee_of(stop);
  const bool is_for_everyone = addressee.kind == Addressee::Everyone;
  const auto id = static_cast<pid_t>(addressee.id);
  if (!is_for_everyone && (id <= 0 || owner_of(id) == Owner::Scenario)) return {};
  // From a PID namespace of its own, the pipeline can name no other process.
  if (procfs::differs_in_namespace(stop.thread(), ::gettid(), "pid")) return {};
  if (is_for_everyone) {
    if (stop.call.shape == Shape::Signal) signal_the_others(stop.thread(), signal);
    return withhold(stop, "every process", outcome);
  }
  const auto [owner, process] = addressee.kind == Addressee::Group ? member_of(id) : std::pair(owner_of(id), id);
  if (owner == Owner::Scenario) return {};
  if (owner != Owner::User)
    return {.answer = owner == Owner::Ended && stop.call.shape != Shape::EnterProcess ? 0 : -ESRCH};
  const std::string program = procfs::program_name(procfs::process_of(process));
  return withhold(stop, program.empty() ? "another process" : program, outcome);
}

}  // namespace rerunproof

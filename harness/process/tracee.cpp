#include "process/tracee.h"

#include <elf.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstddef>
#include <cstring>

#include "support/files.h"

namespace rerunproof {
namespace {

constexpr int kReturnTrap = SIGTRAP | 0x80;
constexpr std::chrono::microseconds kPolling{100};

// A stopped pipeline would only wait for its timeout, so stops are undone. New threads also begin with a SIGSTOP.
int signal_to_pass_on(pid_t thread, int signal) {
  siginfo_t details;
  const bool is_group_stop = ::ptrace(PTRACE_GETSIGINFO, thread, nullptr, &details) != 0;
  return signal == SIGSTOP || is_group_stop ? 0 : signal;
}

Event event_from(pid_t thread, int status) {
  if (WIFEXITED(status)) return {Event::Gone, thread, WEXITSTATUS(status)};
  if (WIFSIGNALED(status)) return {Event::Gone, thread, 128 + WTERMSIG(status)};
  const int cause = status >> 16;
  if (cause == PTRACE_EVENT_SECCOMP) return {Event::Entering, thread};
  if (cause == PTRACE_EVENT_EXEC) {
    unsigned long former = 0;
    ::ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &former);
    return {Event::Executed, thread, static_cast<int>(former)};
  }
  if (cause != 0) return {Event::Stopped, thread};
  if (WSTOPSIG(status) == kReturnTrap) return {Event::Returned, thread};
  return {Event::Stopped, thread, signal_to_pass_on(thread, WSTOPSIG(status))};
}

std::optional<__ptrace_syscall_info> call_details(pid_t thread, int stage) {
  __ptrace_syscall_info details = {};
  if (::ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof details, &details) < 0 && errno != ESRCH) {
    throw_system_error("cannot read the pipeline's system calls, which needs Linux 5.3 or later");
  }
  return details.op == stage ? std::optional(details) : std::nullopt;
}

}  // namespace

std::optional<Event> next_event() {
  // Stops come in bursts, and waking from a sleep takes longer than most calls do.
  thread_local bool in_a_burst = false;
  const auto waited = [start = std::chrono::steady_clock::now()] { return std::chrono::steady_clock::now() - start; };
  for (;;) {
    const int polls = in_a_burst && waited() < kPolling ? WNOHANG : 0;
    int status = 0;
    // Tracees count as clones, and ordinary children do not: the harness's other children are left to their owners.
    const pid_t thread = ::waitpid(-1, &status, __WCLONE | __WNOTHREAD | polls);
    if (thread > 0) {
      in_a_burst = waited() < 2 * kPolling;
      return event_from(thread, status);
    }
    if (thread < 0 && errno != EINTR) return std::nullopt;
    ::sched_yield();
  }
}

bool Tracee::adopt() const {
  const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                       PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
  return ::ptrace(PTRACE_SETOPTIONS, thread_, nullptr, options) == 0;
}

void Tracee::resume(int signal) const { ::ptrace(PTRACE_CONT, thread_, nullptr, static_cast<long>(signal)); }

void Tracee::finish_call() const { ::ptrace(PTRACE_SYSCALL, thread_, nullptr, nullptr); }

// The kernel skips call number -1, and returns whatever is in the result register.
void Tracee::fail_call(int error) const {
  user_regs_struct registers = {};
  iovec all = {&registers, sizeof registers};
  if (::ptrace(PTRACE_GETREGSET, thread_, NT_PRSTATUS, &all) != 0) return;
#if defined(__x86_64__)
  registers.orig_rax = -1ULL;
  registers.rax = -static_cast<unsigned long long>(error);
#elif defined(__aarch64__)
  int none = -1;
  iovec number = {&none, sizeof none};
  ::ptrace(PTRACE_SETREGSET, thread_, NT_ARM_SYSTEM_CALL, &number);
  registers.regs[0] = -static_cast<unsigned long long>(error);
#else
#error "rerunproof runs on x86-64 and AArch64"
#endif
  ::ptrace(PTRACE_SETREGSET, thread_, NT_PRSTATUS, &all);
  resume();
}

std::optional<CallEntry> Tracee::entry() const {
  const auto details = call_details(thread_, PTRACE_SYSCALL_INFO_SECCOMP);
  if (!details) return std::nullopt;
  CallEntry entry = {details->seccomp.ret_data, details->seccomp.nr};
  std::copy_n(details->seccomp.args, entry.arguments.size(), entry.arguments.begin());
  return entry;
}

std::optional<std::int64_t> Tracee::result() const {
  const auto details = call_details(thread_, PTRACE_SYSCALL_INFO_EXIT);
  return details ? std::optional<std::int64_t>(details->exit.rval) : std::nullopt;
}

bool Tracee::read(std::uint64_t address, void* into, std::size_t size) const {
  const iovec local = {into, size};
  const iovec remote = {reinterpret_cast<void*>(address), size};
  const ssize_t bytes = ::process_vm_readv(thread_, &local, 1, &remote, 1, 0);
  if (bytes < 0 && errno != EFAULT && errno != ESRCH) throw Hidden();
  return bytes == static_cast<ssize_t>(size);
}

std::optional<std::string> Tracee::read_path(std::uint64_t address) const {
  constexpr std::size_t kPiece = 512;  // Aligned pieces never reach into a page that may not be mapped.
  std::string path;
  while (path.size() < PATH_MAX) {
    char piece[kPiece];
    const std::size_t size = kPiece - (address + path.size()) % kPiece;
    if (!read(address + path.size(), piece, size)) break;
    const std::size_t length = ::strnlen(piece, size);
    path.append(piece, length);
    if (length < size) return path;
  }
  return std::nullopt;
}

}  // namespace rerunproof

#include "sandbox/process/tracee.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstddef>
#include <cstring>
#include <tuple>

#include "support/files.h"

namespace rerunproof {
namespace {

constexpr int kReturnTrap = SIGTRAP | 0x80;

constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                          PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

int arriving_signal(pid_t thread, int signal) {
  siginfo_t details;
  const bool is_group_stop = ::ptrace(PTRACE_GETSIGINFO, thread, nullptr, &details) != 0;
  return is_group_stop ? 0 : signal;
}

// A thread's registers, which are written back at the end of the scope.
class Registers {
 public:
  explicit Registers(pid_t thread)
      : thread_(thread), known_(::ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &span_) == 0) {}
  Registers(const Registers&) = delete;
  Registers& operator=(const Registers&) = delete;
  ~Registers() {
    if (known_) ::ptrace(PTRACE_SETREGSET, thread_, NT_PRSTATUS, &span_);
  }

#if defined(__x86_64__)
  void set_number(std::uint64_t number) { all_.orig_rax = number; }
  void set_result(std::int64_t result) { all_.rax = static_cast<std::uint64_t>(result); }
  void set_arguments(const CallEntry& call) {
    std::tie(all_.rdi, all_.rsi, all_.rdx, all_.r10, all_.r8, all_.r9) = std::tuple_cat(call.arguments);
  }
  void go_back_to_call(std::uint64_t number) {
    all_.rax = number;
    all_.rip -= 2;
  }
#elif defined(__aarch64__)
  void set_number(std::uint64_t number) {
    int narrow = static_cast<int>(number);
    iovec span = {&narrow, sizeof narrow};
    ::ptrace(PTRACE_SETREGSET, thread_, NT_ARM_SYSTEM_CALL, &span);
  }
  void set_result(std::int64_t result) { all_.regs[0] = static_cast<std::uint64_t>(result); }
  void set_arguments(const CallEntry& call) { std::ranges::copy(call.arguments, all_.regs); }
  void go_back_to_call(std::uint64_t /*number*/) { all_.pc -= 4; }
#else
#error "rerunproof runs on x86-64 and AArch64"
#endif

 private:
  pid_t thread_;
  user_regs_struct all_ = {};
  iovec span_ = {&all_, sizeof all_};
  bool known_;
};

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
  if (cause == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) return {Event::Suspended, thread};
  if (cause != 0) return {Event::Stopped, thread};
  if (WSTOPSIG(status) == kReturnTrap) return {Event::Returned, thread};
  return {Event::Stopped, thread, arriving_signal(thread, WSTOPSIG(status))};
}

__ptrace_syscall_info call_details(pid_t thread) {
  __ptrace_syscall_info details = {};
  if (::ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof details, &details) < 0 && errno != ESRCH) {
    throw_system_error("cannot read the pipeline's system calls, which needs Linux 5.3 or later");
  }
  return details;
}

}  // namespace

std::optional<Event> next_event() {
  for (;;) {
    int status = 0;
    rusage usage = {};
    // Tracees count as clones, and ordinary children do not: the harness's other children are left to their owners.
    const pid_t thread = ::wait4(-1, &status, __WCLONE | __WNOTHREAD, &usage);
    if (thread > 0) {
      Event event = event_from(thread, status);
      for (const timeval& part : {usage.ru_utime, usage.ru_stime})
        event.processor_time += std::chrono::seconds(part.tv_sec) + std::chrono::milliseconds(part.tv_usec / 1000);
      return event;
    }
    if (errno != EINTR) return std::nullopt;
  }
}

bool Tracee::adopt() const { return ::ptrace(PTRACE_SETOPTIONS, thread_, nullptr, kOptions) == 0; }

bool Tracee::seize() const {
  return ::ptrace(PTRACE_SEIZE, thread_, nullptr, kOptions) == 0 &&
         ::ptrace(PTRACE_INTERRUPT, thread_, nullptr, nullptr) == 0;
}

void Tracee::stay_suspended() const { ::ptrace(PTRACE_LISTEN, thread_, nullptr, nullptr); }

void Tracee::resume(int signal) const { ::ptrace(PTRACE_CONT, thread_, nullptr, static_cast<long>(signal)); }

void Tracee::finish_call(int signal) const { ::ptrace(PTRACE_SYSCALL, thread_, nullptr, static_cast<long>(signal)); }

// The kernel skips call number -1, and returns whatever is in the result register.
void Tracee::skip_call(std::int64_t result) const {
  Registers registers(thread_);
  registers.set_number(UINT64_MAX);
  registers.set_result(result);
}

void Tracee::set_call(const CallEntry& call) const {
  Registers registers(thread_);
  registers.set_number(call.number);
  registers.set_arguments(call);
}

void Tracee::end_call(const CallEntry& call, std::int64_t result) const {
  Registers registers(thread_);
  registers.set_number(call.number);
  registers.set_arguments(call);
  registers.set_result(result);
}

void Tracee::repeat_call(const CallEntry& call) const {
  Registers registers(thread_);
  registers.set_arguments(call);
  registers.go_back_to_call(call.number);
}

std::optional<CallEntry> Tracee::entry() const {
  const __ptrace_syscall_info details = call_details(thread_);
  if (details.op != PTRACE_SYSCALL_INFO_SECCOMP && details.op != PTRACE_SYSCALL_INFO_ENTRY) return std::nullopt;
  // Both kinds begin with the number and the arguments.
  CallEntry entry = {details.seccomp.ret_data, details.seccomp.nr};
  std::copy_n(details.seccomp.args, entry.arguments.size(), entry.arguments.begin());
  return entry;
}

std::optional<std::int64_t> Tracee::result() const {
  const __ptrace_syscall_info details = call_details(thread_);
  return details.op == PTRACE_SYSCALL_INFO_EXIT ? std::optional<std::int64_t>(details.exit.rval) : std::nullopt;
}

bool Tracee::write(std::uint64_t address, std::string_view bytes) const {
  const iovec local = {const_cast<char*>(bytes.data()), bytes.size()};
  const iovec remote = {reinterpret_cast<void*>(address), bytes.size()};
  return bytes.empty() || ::process_vm_writev(thread_, &local, 1, &remote, 1, 0) == std::ssize(bytes);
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

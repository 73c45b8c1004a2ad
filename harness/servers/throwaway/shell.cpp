#include "servers/throwaway/shell.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <mutex>
#include <thread>

#include "model/error.h"
#include "model/text.h"
#include "support/cancellation.h"
#include "support/executable_writes.h"

namespace rerunproof {
namespace {

constexpr off_t kOutputKept = 2048;
constexpr std::uint64_t kLandlockTruncate = 1 << 14;  // Newer than Debian 12's headers.

// No descriptor if the kernel has no Landlock.
Descriptor rules_for_writes(const std::vector<std::string>& writable) {
  const long version = ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (writable.empty() || version < 1) return Descriptor();
  const std::uint64_t of_files = LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= 3 ? kLandlockTruncate : 0);
  const std::uint64_t of_names = 2 * LANDLOCK_ACCESS_FS_MAKE_SYM - LANDLOCK_ACCESS_FS_REMOVE_DIR;
  const landlock_ruleset_attr all = {of_files | of_names | (version >= 2 ? LANDLOCK_ACCESS_FS_REFER : 0)};
  Descriptor rules(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &all, sizeof all, 0)));
  for (const std::string& path : writable) {
    const Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC));
    std::error_code absent;
    const landlock_path_beneath_attr rule = {
        std::filesystem::is_directory(path, absent) ? all.handled_access_fs : of_files, place.get()};
    ::syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  }
  return rules;
}

// With no tracer to ask, the call fails.
bool hand_connects_to_a_tracer() {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program = {std::size(steps), steps};
  return ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Shell::Shell(const std::string& script, const Setting& setting) : log_(::memfd_create("log", MFD_CLOEXEC)) {
  int ends[2];
  if (!log_ || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw_system_error("cannot start sh");
  const Descriptor input(ends[0]);
  input_ = Descriptor(ends[1]);
  std::vector<std::string> words = {"sh", "-c", script, "sh"};
  words.insert(words.end(), setting.arguments.begin(), setting.arguments.end());
  const std::vector<char*> argv = pointers_to(words);
  const std::vector<char*> env = pointers_to(setting.env);
  const Descriptor rules = rules_for_writes(setting.writable);
  const Account& owner = setting.owner;

  const std::unique_lock no_writers(executable_writes);
  process_ = ::fork();
  if (process_ < 0) throw_system_error("cannot start sh");
  if (process_ != 0) return;
  const bool is_ready = ::setsid() >= 0 && ::dup2(input.get(), 0) >= 0 && ::dup2(log_.get(), 1) >= 0 &&
                        ::dup2(log_.get(), 2) >= 0 && ::chdir(words.back().c_str()) == 0 &&
                        (::geteuid() == owner.user ||
                         (::setgroups(0, nullptr) == 0 && ::setgid(owner.group) == 0 && ::setuid(owner.user) == 0)) &&
                        ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                        (!rules || ::syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0) &&
                        (setting.may_connect || hand_connects_to_a_tracer());
  ::close_range(3, ~0U, 0);
  if (is_ready) ::execve("/bin/sh", argv.data(), env.data());
  ::_exit(1);
}

Shell::~Shell() {
  ::shutdown(input_.get(), SHUT_WR);
  await_end();
}

void Shell::tell(const std::string& line) const {
  ::send(input_.get(), (line + "\n").data(), line.size() + 1, MSG_NOSIGNAL);
}

bool Shell::reap(bool waits) {
  for (int status = 0; !status_;) {
    const pid_t ended = ::waitpid(process_, &status, waits ? 0 : WNOHANG);
    if (ended == 0) return false;
    if (ended > 0 || errno != EINTR) status_ = status;
  }
  return true;
}

void Shell::require_success(const std::string& what) {
  ::shutdown(input_.get(), SHUT_WR);
  for (; !has_ended(); std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (cancelling_signal() != 0) ::kill(-process_, SIGKILL);
  }
  throw_if_cancelled();
  if (status_ != 0) throw Doubt(what + ": " + output());
}

std::string Shell::output() const {
  char text[kOutputKept + 1] = "";
  const off_t start = std::max<off_t>(0, ::lseek(log_.get(), 0, SEEK_CUR) - kOutputKept);
  return ::pread(log_.get(), text, kOutputKept, start) > 0 ? std::string(trim(text)) : "";
}

}  // namespace rerunproof

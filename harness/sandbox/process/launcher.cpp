#include "sandbox/process/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

#define BOOST_PROCESS_USE_STD_FS
#include <sys/resource.h>
#include <boost/process/child.hpp>
#include <boost/process/extend.hpp>

#include "model/error.h"
#include "model/text.h"
#include "sandbox/process/capabilities.h"
#include "sandbox/process/filter.h"
#include "sandbox/process/isolation.h"
#include "support/executable_writes.h"
#include "support/files.h"

namespace rerunproof {
namespace {

// Why the child gave up. It is in shared memory, since the child closes every descriptor but the pipeline's own.
struct Failure {
  const char* step;  // Null if the program itself could not be run.
  int error;

  void throw_if_in_setup() const {
    if (step != nullptr) throw Doubt(fmt::format("cannot {}: {}", step, std::generic_category().message(error)));
  }
};

std::shared_ptr<Failure> shared_failure() {
  void* page = ::mmap(nullptr, sizeof(Failure), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw_system_error("cannot start a process");
  return {static_cast<Failure*>(page), [](Failure* failure) { ::munmap(failure, sizeof(Failure)); }};
}

std::map<std::string, std::string> environment_of(const Launch& launch) {
  std::map<std::string, std::string> env = launch.env;
  env["PWD"] = launch.sandbox.folder;
  env.emplace("TMPDIR", "/tmp");
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '=')) env.emplace(std::string(*entry, equals - *entry), equals + 1);
  }
  for (const std::string& name : launch.unset) env.erase(name);
  return env;
}

std::vector<std::string> places_to_look(const std::string& program, const std::map<std::string, std::string>& env) {
  if (program.find('/') != std::string::npos) return {program};
  const auto path = env.find("PATH");
  std::vector<std::string> places = split(path == env.end() ? "/bin:/usr/bin" : path->second, ':');
  for (std::string& place : places) place = (place.empty() ? "." : place) + "/" + program;
  return places;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void reset_signals() {
  struct sigaction action = {};
  action.sa_handler = SIG_DFL;
  for (int signal = 1; signal < NSIG; ++signal) ::sigaction(signal, &action, nullptr);
  ::sigprocmask(SIG_SETMASK, &action.sa_mask, nullptr);
}

// Everything between fork and exec. The constructor allocates; the rest is async-signal-safe.
class ChildSetup {
 public:
  ChildSetup(const Launch& launch, int input, int output, int errors)
      : isolation_(launch.sandbox),
        filter_(filter_for(launch)),
        input_(input),
        output_(output),
        errors_(errors),
        keeps_capabilities_(launch.sandbox.outside_is_real),
        words_(launch.argv) {
    const std::map<std::string, std::string> env = environment_of(launch);
    for (const auto& [name, value] : env) variables_.push_back(name + "=" + value);
    places_ = places_to_look(launch.argv.at(0), env);
    words_.insert(words_.begin(), "/bin/sh");
    shell_argv_ = pointers_to(words_);
    envp_ = pointers_to(variables_);
  }

  char** argv() { return shell_argv_.data() + 1; }
  char** envp() { return envp_.data(); }
  const std::shared_ptr<Failure>& failure() const { return failure_; }

  // Returns the file to execute.
  const char* prepare() {
    if (::setsid() < 0) give_up("start a session");
    reset_signals();
    // An exec would drop the saved ids too, but the supervisor must be able to look into the process before that.
    ::syscall(SYS_setresgid, -1, -1, ::getegid());
    ::syscall(SYS_setresuid, -1, -1, ::geteuid());
    if (const char* failed = isolation_.enter()) give_up(failed);
    if (!keeps_capabilities_ && !drop_machine_capabilities()) give_up("drop root's capabilities");
    // Until the supervisor has asked for PTRACE_O_EXITKILL.
    if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent_) give_up("follow the harness");
    arrange_descriptors();
    // The kernel would write a core file to the working folder, which may be a real one.
    const rlimit no_core = {};
    ::setrlimit(RLIMIT_CORE, &no_core);
    if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) give_up("trace the pipeline (ptrace)");
    // The supervisor must be listening before the filter is on. Boost does not wait for this, as its pipe is closed.
    ::kill(::getpid(), SIGSTOP);
    const sock_fprog program = {static_cast<unsigned short>(filter_.size()), const_cast<sock_filter*>(filter_.data())};
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)) {
      give_up("filter the pipeline's system calls (seccomp)");
    }
    program_ = find_program();
    return program_;
  }

  [[noreturn]] void exec_failed(int error) {
    errno = error;
    if (error == ENOEXEC) {  // As execvp does: a script without a #! line goes to the shell.
      shell_argv_[1] = program_;
      ::execve(shell_argv_[0], shell_argv_.data(), envp());
    }
    give_up(nullptr);
  }

 private:
  [[noreturn]] void give_up(const char* step) {
    *failure_ = {step, errno};
    ::kill(::getpid(), SIGKILL);  // An exit would count as an operation of the pipeline's.
    ::_exit(1);
  }

  void arrange_descriptors() {
    // Out of the way first, in case the harness was started without standard descriptors.
    const int input = ::fcntl(input_, F_DUPFD, 3);
    const int output = ::fcntl(output_, F_DUPFD, 3);
    const int errors = ::fcntl(errors_, F_DUPFD, 3);
    if (::dup2(input, 0) < 0 || ::dup2(output, 1) < 0 || ::dup2(errors, 2) < 0) {
      give_up("redirect the pipeline's output");
    }
    if (::close_range(3, ~0U, 0) == 0) return;
    for (long descriptor = 3; descriptor < descriptor_limit_; ++descriptor) ::close(static_cast<int>(descriptor));
  }

  // Here and not in the parent, whose view of the files is another.
  char* find_program() {
    int error = ENOENT;
    for (std::string& place : places_) {
      struct stat file = {};
      if (::stat(place.c_str(), &file) != 0) continue;
      if (S_ISREG(file.st_mode) && ::access(place.c_str(), X_OK) == 0) return place.data();
      error = EACCES;
    }
    errno = error;
    give_up(nullptr);
  }

  Isolation isolation_;
  const std::vector<sock_filter>& filter_;
  int input_;
  int output_;
  int errors_;
  bool keeps_capabilities_;
  pid_t parent_ = ::getpid();
  long descriptor_limit_ = std::min(::sysconf(_SC_OPEN_MAX), 65536L);
  std::vector<std::string> words_;
  std::vector<std::string> variables_;
  std::vector<std::string> places_;
  std::vector<char*> shell_argv_;
  std::vector<char*> envp_;
  char* program_ = nullptr;
  std::shared_ptr<Failure> failure_ = shared_failure();
};

struct SetupHandler : boost::process::extend::handler {
  explicit SetupHandler(ChildSetup& child_setup) : setup(child_setup) {}

  template <typename Executor>
  void on_exec_setup(Executor& executor) const {
    executor.exe = setup.prepare();
    executor.cmd_line = setup.argv();
    executor.env = setup.envp();
  }

  template <typename Executor>
  void on_exec_error(Executor& /*executor*/, const std::error_code& error) const {
    setup.exec_failed(error.value());
  }

  ChildSetup& setup;
};

pid_t fork_child(ChildSetup& setup) {
  std::error_code error;
  boost::process::child child(SetupHandler(setup), error);
  if (error) throw Doubt("cannot start a process: " + error.message());
  child.detach();
  return child.id();
}

// False if the child died instead.
bool await_stop(pid_t child) {
  for (;;) {
    int status = 0;
    if (::waitpid(child, &status, __WALL) < 0) {
      if (errno == EINTR) continue;
      return false;
    }
    if (!WIFSTOPPED(status)) return false;
    if (WSTOPSIG(status) == SIGSTOP) return true;
    ::ptrace(PTRACE_CONT, child, nullptr, static_cast<long>(WSTOPSIG(status)));
  }
}

}  // namespace

Started start_traced(const Launch& launch, int input, int output, int errors) {
  ChildSetup setup(launch, input, output, errors);
  std::unique_lock no_writers(executable_writes);
  const pid_t child = fork_child(setup);
  const bool is_traced = await_stop(child);
  no_writers.unlock();
  if (!is_traced) {
    setup.failure()->throw_if_in_setup();
    throw Doubt("the pipeline was killed as it started");
  }
  return {child, [failure = setup.failure(), program = launch.argv[0]](Outcome& outcome) {
            failure->throw_if_in_setup();
            if (failure->error == 0) return;
            outcome.status = failure->error == ENOENT ? 127 : 126;
            outcome.output =
                fmt::format("cannot run {}: {}\n", program, std::generic_category().message(failure->error));
          }};
}

}  // namespace rerunproof

#pragma once

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <string>

#include "support/files.h"

// Real things of the user's, which a pipeline must leave alone.
namespace rerunproof::test {

// A process named "bystander", in a group of its own. It blocks every signal, so that each one stays to be seen.
class Bystander {
 public:
  // It runs as `user`, and writes to `output`.
  explicit Bystander(uid_t user = ::geteuid(), const std::string& output = "/dev/null") : id_(::fork()) {
    if (id_ < 0) throw_system_error("cannot start a bystander");
    if (id_ == 0) stand_by(user, output.c_str());
    ::waitpid(id_, nullptr, WUNTRACED);
  }
  Bystander(const Bystander&) = delete;
  Bystander& operator=(const Bystander&) = delete;
  ~Bystander() {
    ::kill(id_, SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }

  pid_t id() const { return id_; }

  bool was_signalled() const {
    const std::string status = entry("status");
    return status.find("State:\tT") == std::string::npos ||
           status.find("SigPnd:\t0000000000000000") == std::string::npos ||
           status.find("ShdPnd:\t0000000000000000") == std::string::npos;
  }

  std::string entry(const std::string& name) const {
    std::string text;
    std::getline(std::ifstream("/proc/" + std::to_string(id_) + "/" + name), text, '\0');
    return text;
  }

 private:
  [[noreturn]] static void stand_by(uid_t user, const char* output) {
    sigset_t all;
    ::sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    ::setsid();
    ::dup2(::open(output, O_WRONLY), STDOUT_FILENO);
    ::close_range(STDERR_FILENO, ~0U, 0);
    if (::setresgid(-1, -1, ::getegid()) != 0 || ::setresuid(user, user, user) != 0) ::_exit(1);
    ::prctl(PR_SET_DUMPABLE, 1);
    ::prctl(PR_SET_NAME, "bystander");
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::raise(SIGSTOP);
    ::_exit(0);
  }

  pid_t id_;
};

// A named pipe that is open at both ends, and holds kWaiting.
class NamedPipe {
 public:
  static constexpr std::string_view kWaiting = "waiting\n";

  explicit NamedPipe(const std::string& path) {
    if (::mkfifo(path.c_str(), 0) == 0 && ::chmod(path.c_str(), DEFFILEMODE) == 0)
      ends_ = Descriptor(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    if (::write(ends_.get(), kWaiting.data(), kWaiting.size()) < 0) throw_system_error("cannot make " + path);
  }

  std::string drain() const {
    char text[4096];
    const ssize_t size = ::read(ends_.get(), text, sizeof text);
    return {text, size < 0 ? 0 : static_cast<std::size_t>(size)};
  }

 private:
  Descriptor ends_;
};

}  // namespace rerunproof::test

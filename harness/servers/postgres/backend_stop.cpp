#include "servers/postgres/backend_stop.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string_view>
#include <thread>

#include "support/files.h"

namespace rerunproof::postgres {

using namespace std::chrono_literals;

BackendStop::BackendStop(int socket, pid_t backend) : socket_(socket), backend_(backend) {
  if (::kill(backend, 0) != 0 || ::fcntl(socket, F_SETOWN, backend) != 0 || ::fcntl(socket, F_SETSIG, SIGSTOP) != 0 ||
      ::fcntl(socket, F_SETFL, ::fcntl(socket, F_GETFL) | O_ASYNC) != 0)
    throw_system_error("cannot follow the server through a call");
}

BackendStop::~BackendStop() {
  ::fcntl(socket_, F_SETFL, ::fcntl(socket_, F_GETFL) & ~O_ASYNC);
  resume();
}

char BackendStop::state() const {
  const Descriptor file(::open(fmt::format("/proc/{}/stat", backend_).c_str(), O_RDONLY | O_CLOEXEC));
  char text[128] = "";
  if (!file || ::read(file.get(), text, sizeof text - 1) <= 0) return 'X';
  const std::string_view line = text;
  const std::size_t name_end = line.rfind(") ");
  return name_end == std::string_view::npos ? 'X' : text[name_end + 2];
}

bool BackendStop::await_stop(const std::atomic<bool>& abandoned) const {
  char now = state();
  for (; (now == 'R' || now == 'D') && !abandoned; now = state()) std::this_thread::sleep_for(20us);
  return now == 'T' || now == 't';
}

void BackendStop::resume() const { ::kill(backend_, SIGCONT); }

void BackendStop::abandon_call() const { ::kill(backend_, SIGTERM); }

}  // namespace rerunproof::postgres

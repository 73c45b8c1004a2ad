#include "stores/duckdb/host_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "stores/duckdb/host.h"
#include "support/cancellation.h"
#include "support/helpers.h"

namespace rerunproof::duckdb {
namespace {

constexpr int kPollMilliseconds = 50;

struct Pool {
  std::mutex mutex;
  std::vector<std::unique_ptr<HostProcess>> idle;
};

Pool& pool() {
  static Pool hosts;
  return hosts;
}

pid_t spawn(std::string program, std::string argument, int socket) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const std::array<char*, 3> words = {program.data(), argument.data(), nullptr};
  pid_t process = 0;
  const int error = ::posix_spawn(&process, program.c_str(), &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Doubt(fmt::format("cannot start {}: {}", program, std::generic_category().message(error)));
  return process;
}

}  // namespace

std::unique_ptr<HostProcess> HostProcess::borrow() {
  {
    const std::lock_guard lock(pool().mutex);
    if (!pool().idle.empty()) {
      auto host = std::move(pool().idle.back());
      pool().idle.pop_back();
      return host;
    }
  }
  const char* named = std::getenv("RERUNPROOF_LIBDUCKDB");
  auto host = std::make_unique<HostProcess>(named != nullptr && *named != '\0' ? named : "libduckdb.so");
  try {
    host->read_reply(nullptr);
  } catch (const Error& error) {
    throw Doubt(fmt::format(
        "DuckDB, Parquet, Delta and Iceberg targets need libduckdb; set RERUNPROOF_LIBDUCKDB to its path ({})",
        error.what()));
  }
  return host;
}

void HostProcess::give_back(std::unique_ptr<HostProcess> host) {
  const std::lock_guard lock(pool().mutex);
  pool().idle.push_back(std::move(host));
}

HostProcess::HostProcess(const std::string& library) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("cannot make a socket");
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  process_ = spawn(helper_path("rerunproof-duckdb"), library, far_end.get());
}

HostProcess::~HostProcess() { stop(); }

int HostProcess::stop() {
  int status = 0;
  if (process_ == 0) return status;
  ::kill(process_, SIGKILL);
  while (::waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return status;
}

void HostProcess::ask(char request, std::string_view text, const std::function<void(const RawRow&)>& visit,
                      Deadline deadline) {
  is_ready_ = false;
  deadline_ = deadline;
  const auto length = static_cast<std::uint32_t>(text.size());
  std::string message(1, request);
  message.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;  // Reading will tell how it died.
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  read_reply(visit);
}

void HostProcess::read_reply(const std::function<void(const RawRow&)>& visit) {
  char kind = 0;
  RawRow row;
  for (read(&kind, 1); kind == kDuckRow; read(&kind, 1)) {
    row.resize(read_number());
    for (std::optional<std::string>& cell : row) {
      const std::uint32_t length = read_number();
      if (length == kDuckNullLength) {
        cell.reset();
        continue;
      }
      if (!cell) cell.emplace();
      cell->resize(length);
      read(cell->data(), length);
    }
    if (visit) visit(row);
  }
  std::string message(kind == kDuckFailed ? read_number() : 0, '\0');
  read(message.data(), message.size());
  is_ready_ = true;
  if (kind == kDuckFailed) throw Error(message.substr(0, message.find('\n')));
}

std::uint32_t HostProcess::read_number() {
  std::uint32_t number = 0;
  read(&number, sizeof number);
  return number;
}

void HostProcess::read(void* into, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    if (unread_.empty()) fill_buffer();
    const std::size_t taken = unread_.copy(static_cast<char*>(into) + done, size - done);
    unread_.remove_prefix(taken);
    done += taken;
  }
}

void HostProcess::fill_buffer() {
  pollfd readable = {.fd = socket_.get(), .events = POLLIN};
  do {
    throw_if_cancelled();
    if (deadline_ && std::chrono::steady_clock::now() > *deadline_) throw OutOfTime();
  } while (::poll(&readable, 1, kPollMilliseconds) <= 0);
  const ssize_t got = ::read(socket_.get(), buffer_.data(), buffer_.size());
  if (got > 0) {
    unread_ = {buffer_.data(), static_cast<std::size_t>(got)};
    return;
  }
  const int status = stop();
  throw_if_cancelled();
  // Only a crash says something about the data.
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE)
    throw Error("DuckDB crashed while reading it");
  throw Doubt("rerunproof-duckdb was killed, perhaps for lack of memory");
}

}  // namespace rerunproof::duckdb

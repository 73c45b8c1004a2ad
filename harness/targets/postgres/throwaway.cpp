#include "targets/postgres/throwaway.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "model/text.h"
#include "support/cancellation.h"
#include "support/executable_writes.h"

namespace rerunproof::postgres {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kStartLimit = 120s;
constexpr std::size_t kLongestParent = 60;  // A socket's whole path must fit in 107 bytes.

// Owns the cluster. Its standard input is a pipe that only the harness holds, and so ends when the harness does.
// TERM is for a server that has not yet set its handlers; QUIT stops a running one at once.
// Parallel workers are not children of a backend, and so would not be confined with it.
constexpr const char* kKeeper = R"(
trap 'cd /; rm -rf "$2"' EXIT
"$1/initdb" --no-sync --auth=trust --username=rerunproof --encoding=UTF8 --locale=C.UTF-8 data >/dev/null || exit
exec 3<&0
"$1/postgres" -D data -k "$2" -p 5432 -c listen_addresses= -c fsync=off -c full_page_writes=off -c wal_level=minimal \
  -c max_wal_senders=0 -c autovacuum=off -c max_connections=400 -c shared_buffers=32MB -c timezone=UTC -c jit=off \
  -c max_prepared_transactions=64 -c max_parallel_workers=0 \
  -c dynamic_shared_memory_type=mmap -c log_min_messages=fatal -c log_min_error_statement=panic -c log_checkpoints=off &
server=$!
{ read -r _ <&3; kill -TERM $server; kill -QUIT $server; } &
wait $server
kill $! 2>/dev/null
wait
)";

bool has_server(const fs::path& folder) {
  return ::access((folder / "initdb").c_str(), X_OK) == 0 && ::access((folder / "postgres").c_str(), X_OK) == 0;
}

struct Account {
  uid_t user = ::geteuid();
  gid_t group = ::getegid();
};

// PostgreSQL refuses to run as root.
Account server_account() {
  if (::geteuid() != 0) return {};
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* entry = ::getpwnam(name)) return {entry->pw_uid, entry->pw_gid};
  }
  throw Doubt("postgres: a throwaway server cannot run as root, and there is no user postgres or nobody");
}

bool is_open_to_all(const fs::path& folder) {
  for (fs::path each = folder; each != each.root_path(); each = each.parent_path()) {
    if ((fs::status(each).permissions() & fs::perms::others_exec) == fs::perms::none) return false;
  }
  return true;
}

fs::path make_folder(const Account& owner) {
  fs::path parent = fs::canonical(fs::temp_directory_path());
  const bool fits =
      parent.native().size() <= kLongestParent && parent.native().find_first_of(", ") == std::string::npos;
  if (!fits || (::geteuid() == 0 && !is_open_to_all(parent))) parent = "/tmp";
  std::string name = parent / "rerunproof-postgres-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr || ::chown(name.c_str(), owner.user, owner.group) != 0)
    throw_system_error("postgres: cannot make a folder in " + parent.string());
  return name;
}

}  // namespace

std::optional<fs::path> installed_server() {
  const char* path = std::getenv("PATH");
  std::error_code absent;
  for (const std::string& folder : split(path != nullptr ? path : "", ':')) {
    const fs::path real = fs::canonical(fs::path(folder) / "initdb", absent).parent_path();
    if (!absent && has_server(real)) return real;
  }
  constexpr int kNewest = 40;
  for (int version = kNewest; version > 0; --version) {
    for (const char* start : {"/usr/lib/postgresql/", "/usr/pgsql-", "/usr/lib/postgresql"}) {
      const fs::path folder = start + std::to_string(version) + "/bin";
      if (has_server(folder)) return folder;
    }
  }
  return std::nullopt;
}

ThrowawayServer::ThrowawayServer() {
  const std::optional<fs::path> programs = installed_server();
  if (!programs) {
    throw Doubt(
        "postgres: a throwaway cluster needs PostgreSQL's server; install it (on Debian, the package postgresql), "
        "put its initdb on the PATH, or give a server's DSN");
  }
  try {
    start(*programs);
  } catch (...) {
    stop();
    throw;
  }
}

ThrowawayServer::~ThrowawayServer() { stop(); }

Settings ThrowawayServer::settings() const {
  return {{"host", folder_},      {"hostaddr", ""},       {"port", "5432"},
          {"user", "rerunproof"}, {"sslmode", "disable"}, {"channel_binding", "disable"},
          {"requirepeer", ""},    {"options", ""},        {"target_session_attrs", "any"}};
}

void ThrowawayServer::start(const fs::path& programs) {
  const Account owner = server_account();
  folder_ = make_folder(owner);
  int ends[2];
  const Descriptor log(::memfd_create("postgres-log", MFD_CLOEXEC));
  if (!log || ::pipe2(ends, O_CLOEXEC) != 0) throw_system_error("postgres: cannot start a server");
  const Descriptor input(ends[0]);
  lifeline_ = Descriptor(ends[1]);

  const char* argv[] = {"sh", "-c", kKeeper, "sh", programs.c_str(), folder_.c_str(), nullptr};
  const char* env[] = {"PATH=/usr/bin:/bin", nullptr};
  const std::unique_lock no_writers(executable_writes);
  keeper_ = ::fork();
  if (keeper_ < 0) throw_system_error("postgres: cannot start a server");
  if (keeper_ == 0) {
    // A session of its own keeps Ctrl-C from it, so that the harness can still close its connections in order.
    const bool ready =
        ::setsid() >= 0 && ::dup2(input.get(), 0) >= 0 && ::dup2(log.get(), 1) >= 0 && ::dup2(log.get(), 2) >= 0 &&
        ::chdir(folder_.c_str()) == 0 &&
        (::geteuid() != 0 || (::setgroups(0, nullptr) == 0 && ::setgid(owner.group) == 0 && ::setuid(owner.user) == 0));
    ::close_range(3, ~0U, 0);
    if (ready) ::execve("/bin/sh", const_cast<char**>(argv), const_cast<char**>(env));
    ::_exit(1);
  }
  await_ready(log);
}

void ThrowawayServer::await_ready(const Descriptor& log) {
  const auto deadline = std::chrono::steady_clock::now() + kStartLimit;
  std::string trouble;
  while (std::chrono::steady_clock::now() < deadline) {
    throw_if_cancelled();
    if (::waitpid(keeper_, nullptr, WNOHANG) != 0) {
      keeper_ = 0;
      char text[2048] = "";
      if (::pread(log.get(), text, sizeof text - 1, 0) > 0) trouble = trim(text);
      break;
    }
    try {
      const Connection probe(with_database(settings(), "postgres"));
      return;
    } catch (const Doubt& not_yet) {
      trouble = not_yet.what();
    }
    std::this_thread::sleep_for(10ms);
  }
  throw Doubt("postgres: the throwaway server did not start: " + trouble);
}

void ThrowawayServer::stop() {
  lifeline_ = Descriptor();
  while (keeper_ > 0 && ::waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) {
  }
  std::error_code gone;
  fs::remove_all(folder_, gone);
}

}  // namespace rerunproof::postgres

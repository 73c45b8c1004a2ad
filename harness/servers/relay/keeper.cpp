#include "servers/relay/keeper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "model/error.h"
#include "model/text.h"
#include "support/cancellation.h"
#include "support/executable_writes.h"

namespace rerunproof::wire {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kStartLimit = 120s;
constexpr std::size_t kLongestParent = 60;  // A socket's whole path must fit in 107 bytes.

// Owns the server. Its standard input is a pipe that only the harness holds, and so ends when the harness does.
// TERM is for a server that has not yet set its handlers; the other signal stops a running one at once.
constexpr const char* kKeeperScript = R"(
trap 'cd /; rm -rf "$2"' EXIT
{} || exit
exec 3<&0
{} &
server=$!
{{ read -r _ <&3; kill -TERM $server; kill -{} $server; }} &
wait $server
kill $! 2>/dev/null
wait
)";

bool is_open_to_all(const fs::path& folder) {
  for (fs::path each = folder; each != each.root_path(); each = each.parent_path()) {
    if ((fs::status(each).permissions() & fs::perms::others_exec) == fs::perms::none) return false;
  }
  return true;
}

fs::path make_server_folder(const ServerRecipe& recipe) {
  fs::path parent = fs::canonical(fs::temp_directory_path());
  const bool fits =
      parent.native().size() <= kLongestParent && parent.native().find_first_of(", ") == std::string::npos;
  if (!fits || (recipe.owner.user != ::geteuid() && !is_open_to_all(parent))) parent = "/tmp";
  std::string name = parent / ("rerunproof-" + recipe.name + "-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr || ::chown(name.c_str(), recipe.owner.user, recipe.owner.group) != 0)
    throw_system_error(recipe.name + ": cannot make a folder in " + parent.string());
  return name;
}

}  // namespace

Keeper::Keeper(const ServerRecipe& recipe) : name_(recipe.name), folder_(make_server_folder(recipe)) {
  try {
    start(recipe);
  } catch (...) {
    stop();
    throw;
  }
}

Keeper::~Keeper() { stop(); }

void Keeper::start(const ServerRecipe& recipe) {
  int ends[2];
  log_ = Descriptor(::memfd_create("server-log", MFD_CLOEXEC));
  if (!log_ || ::pipe2(ends, O_CLOEXEC) != 0) throw_system_error(name_ + ": cannot start a server");
  const Descriptor input(ends[0]);
  lifeline_ = Descriptor(ends[1]);

  const std::string script =
      fmt::format(kKeeperScript, recipe.prepare.empty() ? ":" : recipe.prepare, recipe.serve, recipe.stop_signal);
  const char* argv[] = {"sh", "-c", script.c_str(), "sh", recipe.programs.c_str(), folder_.c_str(), nullptr};
  std::vector<const char*> env = {"PATH=/usr/bin:/bin"};
  for (const std::string& variable : recipe.env) env.push_back(variable.c_str());
  env.push_back(nullptr);
  const Account& owner = recipe.owner;
  const std::unique_lock no_writers(executable_writes);
  shell_ = ::fork();
  if (shell_ < 0) throw_system_error(name_ + ": cannot start a server");
  if (shell_ != 0) return;
  // A session of its own keeps Ctrl-C from it, so that the harness can still close its connections in order.
  const bool ready = ::setsid() >= 0 && ::dup2(input.get(), 0) >= 0 && ::dup2(log_.get(), 1) >= 0 &&
                     ::dup2(log_.get(), 2) >= 0 && ::chdir(folder_.c_str()) == 0 &&
                     (::geteuid() == owner.user ||
                      (::setgroups(0, nullptr) == 0 && ::setgid(owner.group) == 0 && ::setuid(owner.user) == 0));
  ::close_range(3, ~0U, 0);
  if (ready) ::execve("/bin/sh", const_cast<char**>(argv), const_cast<char**>(env.data()));
  ::_exit(1);
}

void Keeper::await_ready(const std::function<void()>& probe) {
  const auto deadline = std::chrono::steady_clock::now() + kStartLimit;
  std::string trouble;
  while (std::chrono::steady_clock::now() < deadline) {
    throw_if_cancelled();
    if (::waitpid(shell_, nullptr, WNOHANG) != 0) {
      shell_ = 0;
      char text[2048] = "";
      if (::pread(log_.get(), text, sizeof text - 1, 0) > 0) trouble = trim(text);
      break;
    }
    try {
      return probe();
    } catch (const Doubt& not_yet) {
      trouble = not_yet.what();
    }
    std::this_thread::sleep_for(10ms);
  }
  throw Doubt(fmt::format("{}: the throwaway server did not start: {}", name_, trouble));
}

void Keeper::stop() {
  lifeline_ = Descriptor();
  while (shell_ > 0 && ::waitpid(shell_, nullptr, 0) < 0 && errno == EINTR) {
  }
  std::error_code gone;
  fs::remove_all(folder_, gone);
}

}  // namespace rerunproof::wire

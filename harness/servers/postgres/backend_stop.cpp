#include "servers/postgres/backend_stop.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string_view>
#include <thread>
#include <utility>

#include "support/files.h"

namespace rerunproof::postgres {

using namespace std::chrono_literals;

void BackendStop::update(bool is_wanted) {
  if (!is_wanted || !conversation_.awaits_committing_call()) return disarm();
  if (std::exchange(is_armed_, true)) return;
  if (::kill(backend_, 0) != 0 || ::fcntl(socket_, F_SETOWN, backend_) != 0 ||
      ::fcntl(socket_, F_SETSIG, SIGSTOP) != 0 || ::fcntl(socket_, F_SETFL, ::fcntl(socket_, F_GETFL) | O_ASYNC) != 0)
    throw_system_error("cannot follow the server through a call");
}

void BackendStop::disarm() {
  if (!std::exchange(is_armed_, false)) return;
  ::fcntl(socket_, F_SETFL, ::fcntl(socket_, F_GETFL) & ~O_ASYNC);
  resume(false);
}

char BackendStop::state() const {
  const Descriptor file(::open(fmt::format("/proc/{}/stat", backend_).c_str(), O_RDONLY | O_CLOEXEC));
  char text[128] = "";
  if (!file || ::read(file.get(), text, sizeof text - 1) <= 0) return 'X';
  const std::string_view line = text;
  const std::size_t name_end = line.rfind(") ");
  return name_end == std::string_view::npos ? 'X' : text[name_end + 2];
}

// What has arrived may have come just before the signal.
bool BackendStop::await_stop() {
  if (!is_armed_) return false;
  char now = state();
  for (; now == 'R' || now == 'D'; now = state()) std::this_thread::sleep_for(20us);
  return now == 'T' || now == 't';
}

std::optional<wire::WirePoint> BackendStop::point() {
  const std::string call = conversation_.running_call();
  if (call.empty()) return std::nullopt;
  TextRows transaction = cluster_.ask(fmt::format(
      "select distinct virtualtransaction from pg_locks where locktype = 'virtualxid' and pid = {}", backend_));
  if (transaction.empty() || transaction == transaction_) return std::nullopt;
  transaction_ = std::move(transaction);
  return wire::WirePoint{.moment = Moment::During, .label = call, .commits = true};
}

// After SIGTERM it ends at its next check for interrupts, as it does after a send has failed.
void BackendStop::resume(bool abandons_call) {
  if (abandons_call) ::kill(backend_, SIGTERM);
  ::kill(backend_, SIGCONT);
}

}  // namespace rerunproof::postgres

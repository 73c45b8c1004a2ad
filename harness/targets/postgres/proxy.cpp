#include "targets/postgres/proxy.h"

#include <libpq-fe.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "support/secrets.h"
#include "targets/postgres/login.h"
#include "targets/postgres/messages.h"

namespace rerunproof::postgres {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostClients = 256;

}  // namespace

Proxy::Proxy(Settings upstream, ProxyRules rules)
    : upstream_(std::move(upstream)),
      rules_(std::move(rules)),
      password_(random_hex(16)),
      door_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(door_.get(), generic, size) != 0 || ::listen(door_.get(), SOMAXCONN) != 0 ||
      ::getsockname(door_.get(), generic, &size) != 0) {
    throw_system_error("postgres: cannot listen on 127.0.0.1");
  }
  port_ = ntohs(address.sin_port);
  doorman_ = std::thread([this] { accept_clients(); });
}

Proxy::~Proxy() {
  closing_ = true;
  ::shutdown(door_.get(), SHUT_RDWR);
  doorman_.join();
  for (const Client& client : clients_) ::shutdown(client.socket.get(), SHUT_RDWR);
  clients_.clear();
}

void Proxy::listen(std::function<bool(const Operation&)> listener) {
  const std::lock_guard lock(listener_mutex_);
  listener_ = std::move(listener);
}

bool Proxy::hang_up(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const std::lock_guard no_new_clients(clients_mutex_);
  for (const Client& client : clients_) ::shutdown(client.socket.get(), SHUT_RDWR);
  clients_.remove_if([&](const Client& each) { return each.served.wait_until(deadline) == std::future_status::ready; });
  if (!clients_.empty()) return false;
  const std::lock_guard lock(listener_mutex_);
  holding_ = false;
  if (listener_error_) std::rethrow_exception(std::exchange(listener_error_, nullptr));
  return true;
}

void Proxy::accept_clients() {
  while (!closing_) {
    Descriptor socket(::accept4(door_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      if (!closing_) std::this_thread::sleep_for(10ms);  // Out of descriptors, most likely.
      continue;
    }
    const int on = 1;
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const std::lock_guard lock(clients_mutex_);
    clients_.remove_if([](const Client& each) { return each.served.wait_for(0s) == std::future_status::ready; });
    if (clients_.size() == kMostClients) continue;
    const int number = socket.get();
    clients_.push_back({std::move(socket), std::async(std::launch::async, [this, number] { serve(number); })});
  }
}

void Proxy::serve(int socket) {
  std::string key;
  try {
    const Login login = receive_login(socket, upstream_, password_);
    if (login.settings.empty()) {
      relay_cancel(login.cancel_key);
    } else {
      std::shared_ptr<void> confinement;  // It outlasts the connection.
      const Connection server(login.settings);
      confinement = rules_.confine(PQbackendPID(server.get()));
      const std::shared_ptr<PGcancel> cancel(PQgetCancel(server.get()), PQfreeCancel);
      key = number_field(PQbackendPID(server.get())) + random_hex(2);
      {
        const std::lock_guard lock(cancellers_mutex_);
        cancellers_[key] = [cancel] {
          char ignored[256];
          PQcancel(cancel.get(), ignored, sizeof ignored);
        };
      }
      welcome(socket, server, key);
      relay(socket, server, relay_rules(confinement != nullptr));
      if (closing_ && rules_.owns_backends) ::kill(PQbackendPID(server.get()), SIGTERM);
    }
  } catch (const std::exception& error) {
    send_all(socket, fatal_message("08004", error.what()));
  }
  ::shutdown(socket, SHUT_RDWR);
  const std::lock_guard lock(cancellers_mutex_);
  cancellers_.erase(key);
}

void Proxy::relay_cancel(const std::string& key) {
  const std::lock_guard lock(cancellers_mutex_);
  if (const auto found = cancellers_.find(key); found != cancellers_.end()) found->second();
}

RelayRules Proxy::relay_rules(bool is_confined) {
  return {.inspect = [this, is_confined](const Statement& statement,
                                         std::string_view sql) { rules_.inspect(statement, sql, is_confined); },
          .passes = [this](const std::string& point) { return passes(point); },
          .abandoned = closing_,
          .stops_backend =
              [this] {
                const std::lock_guard lock(listener_mutex_);
                return rules_.owns_backends && listener_;
              },
          .onlooker = with_database(upstream_, "postgres"),
          .missed =
              [this](const std::string& label) {
                if (!rules_.owns_backends) rules_.missed(label);
              }};
}

bool Proxy::passes(const std::string& point) {
  const std::lock_guard lock(listener_mutex_);
  if (holding_ || point.empty() || !listener_ || listener_error_) return !holding_;
  try {
    holding_ = !listener_({.effect = Effect::Send, .call = "postgres", .path = point});
  } catch (...) {
    listener_error_ = std::current_exception();
  }
  return !holding_;
}

}  // namespace rerunproof::postgres

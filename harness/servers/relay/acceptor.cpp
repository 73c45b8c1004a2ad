#include "servers/relay/acceptor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

namespace rerunproof::wire {
namespace {

constexpr std::size_t kMostClients = 256;

}  // namespace

Acceptor::Acceptor(std::function<void(int, Door)> serve) : serve_(std::move(serve)) {
  for (std::size_t i = 0; i < doors_.size(); ++i) {
    doors_[i] = Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const int door = doors_[i].get();
    if (::bind(door, generic, size) != 0 || ::listen(door, SOMAXCONN) != 0 || ::getsockname(door, generic, &size) != 0)
      throw_system_error("cannot listen on 127.0.0.1");
    ports_[i] = ntohs(address.sin_port);
  }
  thread_ = std::thread([this] { accept_clients(); });
}

Acceptor::~Acceptor() {
  closing_ = true;
  for (const Descriptor& door : doors_) ::shutdown(door.get(), SHUT_RDWR);
  thread_.join();
  for (const Client& client : clients_) ::shutdown(client.socket.get(), SHUT_RDWR);
  clients_.clear();
}

bool Acceptor::hang_up(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const std::lock_guard no_new_clients(clients_mutex_);
  accept_waiting();  // A dead client's request must not wait there for the next run.
  for (const Client& client : clients_) ::shutdown(client.socket.get(), SHUT_RDWR);
  clients_.remove_if([&](const Client& each) { return each.served.wait_until(deadline) == std::future_status::ready; });
  return clients_.empty();
}

void Acceptor::accept_clients() {
  while (!closing_) {
    pollfd doors[] = {{doors_[0].get(), POLLIN, 0}, {doors_[1].get(), POLLIN, 0}};
    if (::poll(doors, std::size(doors), -1) <= 0 || closing_) continue;
    const std::lock_guard lock(clients_mutex_);
    accept_waiting();
  }
}

void Acceptor::accept_waiting() {
  using namespace std::chrono_literals;
  for (const Door door : {Door::Front, Door::Side}) {
    const int listening = doors_.at(static_cast<std::size_t>(door)).get();
    for (int number = 0; (number = ::accept4(listening, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      Descriptor socket(number);
      const int on = 1;
      ::setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      clients_.remove_if([](const Client& each) { return each.served.wait_for(0s) == std::future_status::ready; });
      if (clients_.size() == kMostClients) continue;
      clients_.push_back({std::move(socket), std::async(std::launch::async, [this, number, door] {
                            serve_(number, door);
                            ::shutdown(number, SHUT_RDWR);
                          })});
    }
    if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(10ms);
  }
}

}  // namespace rerunproof::wire

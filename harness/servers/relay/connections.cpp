#include "servers/relay/connections.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <utility>

namespace rerunproof::wire {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostClients = 256;

}  // namespace

Connections::~Connections() {
  while (!hang_up(1s)) {
  }
}

void Connections::accept(Descriptor listener, std::function<void(Channel&)> serve) {
  const auto clients = clients_.lock();
  clients->remove_if([](const Client& each) { return each.served.wait_for(0s) == std::future_status::ready; });
  if (clients->size() == kMostClients) throw Doubt("the pipeline has more than 256 connections open at once");
  ::fcntl(listener.get(), F_SETFL, O_NONBLOCK);
  const auto socket = std::make_shared<Guarded<Descriptor>>();
  *socket->lock() = std::move(listener);
  clients->push_back({socket, std::async(std::launch::async,
                                         [this, socket, serve = std::move(serve)] { serve_first(*socket, serve); })});
}

void Connections::serve_first(Guarded<Descriptor>& socket, const std::function<void(Channel&)>& serve) {
  pollfd waiting = {socket.lock()->get(), POLLIN, 0};
  while (::poll(&waiting, 1, -1) < 0) {
  }
  int number = -1;
  {
    const auto held = socket.lock();
    *held = Descriptor(number = ::accept4(held->get(), nullptr, nullptr, SOCK_CLOEXEC));
  }
  if (number < 0) return;
  const int on = 1;
  ::setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  try {
    Channel channel(number);
    serve(channel);
  } catch (...) {
    const auto first = error_.lock();
    if (!*first) *first = std::current_exception();
  }
  ::shutdown(number, SHUT_RDWR);
}

bool Connections::hang_up(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // Not under the lock, since a server that is ending its work may itself connect.
  std::list<Client> ending = std::exchange(*clients_.lock(), {});
  for (const Client& client : ending) {
    // What a client sent before it went must still arrive, so one that waits to be accepted is left alone.
    const auto socket = client.socket->lock();
    int listens = 0;
    socklen_t size = sizeof listens;
    ::getsockopt(socket->get(), SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
    pollfd waiting = {socket->get(), POLLIN, 0};
    if (listens == 0 || ::poll(&waiting, 1, 0) == 0) ::shutdown(socket->get(), SHUT_RDWR);
  }
  ending.remove_if([&](const Client& each) { return each.served.wait_until(deadline) == std::future_status::ready; });
  const auto clients = clients_.lock();
  clients->splice(clients->end(), ending);
  return clients->empty();
}

std::exception_ptr Connections::reopen() {
  gate_.reopen();
  return std::exchange(*error_.lock(), nullptr);
}

}  // namespace rerunproof::wire

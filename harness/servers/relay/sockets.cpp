#include "servers/relay/sockets.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <random>
#include <shared_mutex>
#include <string>

#include "support/executable_writes.h"

namespace rerunproof::wire {
namespace {

// Below the range that Linux draws from for connections. Five digits, as a proxy's port has.
constexpr int kFirstPort = 20000;
constexpr int kLastPort = 32000;
constexpr int kPortsTried = 200;

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(static_cast<in_port_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <typename Address>
bool binds(const Descriptor& socket, const Address& address) {
  return ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Descriptor connect_to(int port) {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) throw_system_error("cannot make a socket");
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address = loopback(port);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return Descriptor();
  return socket;
}

bool send_bytes(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

ReservedPort::ReservedPort() {
  std::random_device random;
  for (int tried = 0; tried < kPortsTried; ++tried) {
    number_ = std::uniform_int_distribution(kFirstPort, kLastPort)(random);
    // An abstract socket's name is a lock that leaves no file.
    sockaddr_un name = {.sun_family = AF_UNIX};
    ("rerunproof-port-" + std::to_string(number_)).copy(&name.sun_path[1], sizeof name.sun_path - 1);
    claim_ = Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (!binds(claim_, name)) continue;
    // A process that is forked meanwhile would hold the trial socket, and with it the port.
    const std::shared_lock no_forks(executable_writes);
    if (binds(Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), loopback(number_))) return;
  }
  throw_system_error("cannot find a free port on 127.0.0.1");
}

}  // namespace rerunproof::wire

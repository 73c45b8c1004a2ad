#include "servers/relay/sockets.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <random>
#include <shared_mutex>
#include <string>

#include "sandbox/routes/loopback.h"
#include "support/executable_writes.h"

namespace rerunproof::wire {
namespace {

// Below the range that Linux draws from for connections. Five digits, as the ports in `{dsn}` have.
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

Descriptor connect_to(const std::string& path) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address = {AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return Descriptor();
  return socket;
}

ReservedPort::ReservedPort() {
  std::random_device random;
  for (int tried = 0; tried < kPortsTried; ++tried) {
    number_ = std::uniform_int_distribution(kFirstPort, kLastPort)(random);
    claim_ = claim_name("port " + std::to_string(number_));
    if (!claim_) continue;
    // A process that is forked meanwhile would hold the trial socket, and with it the port.
    const std::shared_lock no_forks(executable_writes);
    if (binds(Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), loopback(number_))) return;
  }
  throw_system_error("cannot find a free port on 127.0.0.1");
}

}  // namespace rerunproof::wire

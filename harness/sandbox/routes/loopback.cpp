#include "sandbox/routes/loopback.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "model/digest.h"

namespace rerunproof {
namespace {

template <typename Address>
bool binds(const Descriptor& socket, const Address& address, socklen_t size = sizeof(Address)) {
  return ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
}

}  // namespace

Descriptor listen_on_loopback(int family, int type) {
  Descriptor socket(::socket(family, type | SOCK_CLOEXEC, 0));
  const bool is_bound =
      family == AF_INET    ? binds(socket, sockaddr_in{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}})
      : family == AF_INET6 ? binds(socket, sockaddr_in6{.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback})
                           : binds(socket, sockaddr_un{AF_UNIX}, sizeof(sa_family_t));
  if (!is_bound || (type == SOCK_STREAM && ::listen(socket.get(), SOMAXCONN) != 0)) return Descriptor();
  return socket;
}

std::string address_of(const Descriptor& socket) {
  sockaddr_storage address = {};
  socklen_t size = sizeof address;
  if (::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) return {};
  return {reinterpret_cast<const char*>(&address), size};
}

unsigned port_of(const Descriptor& socket) {
  sockaddr_in address = {};  // IPv6 has its port in the same place.
  address_of(socket).copy(reinterpret_cast<char*>(&address), sizeof address);
  return ntohs(address.sin_port);
}

Descriptor claim_name(const std::string& name) {
  sockaddr_un address = {AF_UNIX};
  ("rerunproof-" + digest_of(name).hex()).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return binds(socket, address) ? std::move(socket) : Descriptor();
}

}  // namespace rerunproof

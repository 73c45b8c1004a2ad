#include "sandbox/process/addresses.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>

#include "sandbox/process/procfs.h"
#include "sandbox/routes/names.h"

namespace rerunproof {
namespace {

union SocketAddress {
  sockaddr_storage storage;
  sockaddr_in v4;
  sockaddr_in6 v6;
  sockaddr_un named;
};

std::string host_of(const SocketAddress& address) {
  char text[INET6_ADDRSTRLEN] = "";
  if (address.storage.ss_family == AF_INET) {
    ::inet_ntop(AF_INET, &address.v4.sin_addr, text, sizeof text);
  } else if (IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr)) {
    ::inet_ntop(AF_INET, &address.v6.sin6_addr.s6_addr[12], text, sizeof text);
  } else {
    ::inet_ntop(AF_INET6, &address.v6.sin6_addr, text, sizeof text);
  }
  return text;
}

bool is_local(const std::string& host) {
  if (host.starts_with("127.") || host == "0.0.0.0" || host == "::1" || host == "::") return true;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return false;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    const int family = each->ifa_addr == nullptr ? AF_UNSPEC : each->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    SocketAddress own = {};
    std::memcpy(&own, each->ifa_addr, family == AF_INET ? sizeof own.v4 : sizeof own.v6);
    if (host_of(own) == host) return true;
  }
  return false;
}

Address unix_address(const sockaddr_un& address) {
  const bool abstract = address.sun_path[0] == '\0';
  const char* name = address.sun_path + (abstract ? 1 : 0);
  const std::string text(name, std::find(name, std::end(address.sun_path), '\0'));
  return {abstract ? Address::Abstract : Address::Path, abstract ? "@" + text : text, 0, AF_UNIX};
}

}  // namespace

Address read_address(const Tracee& tracee, std::uint64_t pointer, std::uint64_t length) {
  SocketAddress address = {};
  const std::size_t size = std::min<std::size_t>(static_cast<socklen_t>(length), sizeof address);
  if (pointer == 0 || !tracee.read(pointer, &address, size)) return {};
  const int family = address.storage.ss_family;
  if (family == AF_UNIX) return size > sizeof(sa_family_t) ? unix_address(address.named) : Address{};
  if (family != AF_INET && family != AF_INET6) return {};
  const std::string host = host_of(address);
  const unsigned port = ntohs(family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
  return {is_local(host) ? Address::Local : Address::Remote, host, port, family};
}

std::string bytes_of(int family, const std::string& host, unsigned port) {
  SocketAddress address = {};
  address.v4 = {.sin_family = static_cast<sa_family_t>(family), .sin_port = htons(static_cast<in_port_t>(port))};
  if (family == AF_INET) {
    ::inet_pton(AF_INET, host.c_str(), &address.v4.sin_addr);
  } else {
    ::inet_pton(AF_INET6, (host.find(':') == std::string::npos ? "::ffff:" + host : host).c_str(),
                &address.v6.sin6_addr);
  }
  return {reinterpret_cast<const char*>(&address), family == AF_INET ? sizeof address.v4 : sizeof address.v6};
}

Destination destination_of(const Address& address, bool is_stream) {
  using enum Destination::Kind;
  if (!address.is_internet()) return {Socket, {address.host}, 0, is_stream};
  if (auto names = names_answered_with(address.host); !names.empty()) return {Remote, names, address.port, is_stream};
  std::vector<std::string> hosts = listed_names_of(address.host);
  hosts.insert(hosts.begin(), address.host);
  return {address.kind == Address::Local ? Local : Remote, hosts, address.port, is_stream};
}

bool is_stream_socket(pid_t thread, int descriptor) {
  char protocol[32] = "";
  ::getxattr(procfs::descriptor_entry(thread, descriptor).c_str(), "system.sockprotoname", protocol,
             sizeof protocol - 1);
  return std::strstr(protocol, "TCP") != nullptr || std::strstr(protocol, "STREAM") != nullptr;
}

}  // namespace rerunproof

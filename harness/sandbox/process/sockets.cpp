#include "sandbox/process/sockets.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "model/error.h"
#include "model/text.h"
#include "sandbox/process/procfs.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMaxPeers = 65536;
constexpr unsigned kNameServerPort = 53;

// The C library asks these for names and gives them logs, whatever the program does.
constexpr std::array kSystemSockets = {"/run/nscd", "/run/systemd", "/run/dbus", "/var/lib/sss", "/dev/log"};

std::vector<Address> addresses_of(const Stop& stop) {
  if (stop.call.shape == Shape::Connect) return {read_address(stop.tracee, stop.argument(1), stop.argument(2))};
  if (stop.call.shape == Shape::SendTo) return {read_address(stop.tracee, stop.argument(4), stop.argument(5))};
  const unsigned count = stop.call.shape == Shape::SendMessage ? 1 : std::min<unsigned>(stop.argument(2), UIO_MAXIOV);
  std::vector<Address> all;
  for (unsigned index = 0; index < count; ++index) {
    const auto message = stop.tracee.read<msghdr>(stop.argument(1) + index * sizeof(mmsghdr));
    if (!message) break;
    all.push_back(read_address(stop.tracee, reinterpret_cast<std::uint64_t>(message->msg_name), message->msg_namelen));
  }
  return all;
}

}  // namespace

void Sockets::listen(const Stop& stop) { own_.insert(locator_.of_descriptor(stop.thread(), stop.descriptor()).path); }

std::string Sockets::server_at(const Stop& stop, const Address& address, Intent& intent) {
  if (address.kind == Address::Other || own_.contains(address.text) || outcome_.servers.contains(address.text) ||
      launch_.known_servers.contains(address.text)) {
    return {};
  }
  if (address.kind == Address::Abstract) return address.text;
  if (address.kind == Address::Path) {
    const Place file = locator_.of_path(stop.thread(), AT_FDCWD, address.text, true);
    if (stop.call.shape == Shape::Connect) router_.redirect_address(1, file, intent);
    if (stop.call.shape == Shape::SendTo) router_.redirect_address(4, file, intent);
    const auto holds_it = [&](const char* folder) { return is_within(file.path, folder); };
    const bool is_foreign = S_ISSOCK(file.type()) && file.entry.layer == Layer::Real;
    return is_foreign && std::ranges::none_of(kSystemSockets, holds_it) ? file.path : "";
  }
  const bool is_tcp = is_tcp_socket(stop.thread(), stop.descriptor());
  // Connecting a datagram socket sends nothing, and is how programs find their own address.
  if (address.port == kNameServerPort || (!is_tcp && stop.call.shape == Shape::Connect)) return {};
  if (address.kind == Address::Remote) return address.text;
  const std::set<std::string> listeners = procfs::listeners_on(stop.thread(), address.port, is_tcp);
  const bool is_own = std::ranges::any_of(listeners, [&](const std::string& socket) { return own_.contains(socket); });
  if (is_own) own_.insert(address.text);
  return is_own || listeners.empty() ? "" : address.text;
}

Intent Sockets::reach(const Stop& stop) {
  const std::vector<Address> addresses = addresses_of(stop);
  Intent intent;
  for (const Address& address : addresses) {
    if (address.kind == Address::Remote && !launch_.sandbox.network) {
      note(outcome_.refused_connections, address.text);
      return {.answer = -ENETUNREACH};
    }
    if (const std::string server = server_at(stop, address, intent); !server.empty()) note(outcome_.servers, server);
  }
  if (!launch_.watch.sends) return intent;
  const Place socket = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (stop.call.shape != Shape::Connect) {
    intent.operation = send(stop, socket).operation;
    return intent;
  }
  const Address& peer = addresses.front();
  if (!launch_.watch.peers.empty() && !launch_.watch.peers.contains(peer.text)) return intent;
  const bool is_unix = peer.kind == Address::Path || peer.kind == Address::Abstract;
  if (is_unix || (peer.kind != Address::Other && is_tcp_socket(stop.thread(), stop.descriptor()))) {
    if (peers_.size() == kMaxPeers) throw Doubt("the pipeline made more than 65,536 connections in one run");
    peers_[socket.path] = peer.text;
  }
  return intent;
}

Intent Sockets::send(const Stop& stop, const Place& socket) const {
  const auto peer = peers_.find(socket.path);
  if (peer == peers_.end()) return {};
  return {.operation = stop.operation(Effect::Send, peer->second)};
}

}  // namespace rerunproof

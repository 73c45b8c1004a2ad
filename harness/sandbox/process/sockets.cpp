#include "sandbox/process/sockets.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "model/error.h"
#include "model/text.h"
#include "sandbox/routes/loopback.h"
#include "sandbox/routes/names.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostPeers = 65536;
constexpr std::size_t kMostSinks = 64;
constexpr unsigned kNameServerPort = 53;

// The C library asks these who a user is, whatever the program does. They change nothing.
constexpr std::array kUserDirectories = {"/var/lib/sss/pipes/nss", "/run/systemd/userdb", "/run/nslcd",
                                         "/run/samba/winbindd"};
// It asks these for hosts, and turns to the name server if they are silent.
constexpr std::array kNameCaches = {"/run/nscd", "/run/systemd/resolve"};

bool is_under_any(const std::string& path, const auto& folders) {
  return std::ranges::any_of(folders, [&](const char* folder) { return is_within(path, folder); });
}

struct ClosedNetwork : Network {
  Route route(const Destination& /*destination*/) const override { return Route::Refused; }
  void take(const Destination& /*destination*/, Descriptor /*listener*/) override {}
  void reached(const Destination& /*destination*/) override {}
  void refused(const Destination& /*destination*/) override {}
  void bound(const Destination& /*destination*/) override {}
  bool answers_names() const override { return true; }
} closed_network;

std::vector<msghdr> messages_of(const Stop& stop) {
  const unsigned count = stop.call.shape == Shape::SendMessage ? 1 : std::min<unsigned>(stop.argument(2), UIO_MAXIOV);
  std::vector<msghdr> messages;
  for (unsigned index = 0; index < count; ++index) {
    const auto message = stop.tracee.read<msghdr>(stop.argument(1) + index * sizeof(mmsghdr));
    if (!message) break;
    messages.push_back(*message);
  }
  return messages;
}

// The argument that holds the call's address, with its length in the next.
int address_argument(const Stop& stop) {
  if (stop.call.shape == Shape::SendTo) return 4;
  return stop.call.shape == Shape::Connect || stop.call.shape == Shape::Bind ? 1 : kNoArgument;
}

std::vector<Address> addresses_of(const Stop& stop) {
  if (const int index = address_argument(stop); index != kNoArgument)
    return {read_address(stop.tracee, stop.argument(index), stop.argument(index + 1))};
  std::vector<Address> all;
  for (const msghdr& message : messages_of(stop))
    all.push_back(read_address(stop.tracee, reinterpret_cast<std::uint64_t>(message.msg_name), message.msg_namelen));
  return all;
}

// What a send gives if all of it goes out.
std::int64_t whole_send(const Stop& stop) {
  if (stop.call.shape == Shape::SendTo) return static_cast<std::int64_t>(stop.argument(2));
  const std::vector<msghdr> messages = messages_of(stop);
  if (stop.call.shape == Shape::SendMessages) return std::ssize(messages);
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < std::min<std::size_t>(messages.at(0).msg_iovlen, UIO_MAXIOV); ++index) {
    const auto piece = reinterpret_cast<std::uint64_t>(messages[0].msg_iov) + index * sizeof(iovec);
    bytes += stop.tracee.read<iovec>(piece).value_or(iovec{}).iov_len;
  }
  return static_cast<std::int64_t>(bytes);
}

void point_at(const Stop& stop, const std::string& address, Intent& intent) {
  const int index = address_argument(stop);
  if (index == kNoArgument || address.empty()) {
    intent.answer = -ENETUNREACH;
    return;
  }
  intent.redirection.bytes[index] = address;
  intent.redirection.values[index + 1] = address.size();
}

// A socket that the one which dials `address` can reach. An IPv6 socket that dials IPv4 reaches IPv4.
Descriptor listener_for(const Address& address, int type) {
  return listen_on_loopback(!address.is_internet() ? AF_UNIX : address.is_ipv6() ? AF_INET6 : AF_INET, type);
}

std::string loopback_for(const Address& address, unsigned port) {
  return port == 0 ? "" : bytes_of(address.family, address.is_ipv6() ? "::1" : "127.0.0.1", port);
}

}  // namespace

Sockets::Sockets(const Launch& launch, Locator& locator, Router& router)
    : launch_(launch),
      network_(launch.network ? *launch.network : closed_network),
      locator_(locator),
      router_(router),
      own_(OwnServers::in(launch.sandbox.root)) {}

void Sockets::listen(const Stop& stop) { own_->add(locator_.of_descriptor(stop.thread(), stop.descriptor()).path); }

Intent Sockets::bind(const Stop& stop, const Address& address) {
  if (address.kind == Address::Other) return {};
  const bool is_stream = is_stream_socket(stop.thread(), stop.descriptor());
  // A name that a real server has stays that server's.
  if (address.kind == Address::Abstract && !own_->serve(address, is_stream) && is_abstract_name_taken(address.host))
    return {};
  address.is_internet() ? listen(stop) : own_->add(address.host);
  if (address.is_internet() && (address.port == 0 || !is_stream)) return {};
  network_.bound(destination_of(address, is_stream));
  Intent intent;
  const unsigned port = address.is_internet() ? own_->reserve(address.port) : 0;
  if (port != address.port) point_at(stop, bytes_of(address.family, address.host, port), intent);
  return intent;
}

// True if the address is the run's own, or one that the C library uses by itself. A path is made whole.
bool Sockets::stays_inside(const Stop& stop, Address& address, bool is_stream, Intent& intent) {
  if (address.kind == Address::Path) {
    const Place file = locator_.of_path(stop.thread(), AT_FDCWD, address.host, true);
    address.host = file.path + (file.lacks_folder ? file.ending : "");
    if (address_argument(stop) != kNoArgument) router_.redirect_address(address_argument(stop), file, intent);
    if (address_argument(stop) == kNoArgument && !file.location.empty()) intent.answer = -ENOENT;
    if (is_under_any(address.host, kNameCaches) && network_.answers_names()) intent.answer = -ENOENT;
    return is_under_any(address.host, kNameCaches) || is_under_any(address.host, kUserDirectories) ||
           (file.type() != 0 && (file.entry.layer == Layer::Mirror || own_->serve(address, is_stream)));
  }
  Address moved = address;
  if (address.kind == Address::Local && is_stream) moved.port = own_->port_for(address.port);
  if (own_->serve(moved, is_stream)) {
    if (moved.port != address.port) point_at(stop, bytes_of(moved.family, moved.host, moved.port), intent);
    return true;
  }
  if (address.port != kNameServerPort) return false;
  if (network_.answers_names())
    point_at(stop, is_stream ? "" : loopback_for(address, name_server_port(address.is_ipv6())), intent);
  return true;
}

void Sockets::let_through(const Stop& stop, const Address& address, const Destination& destination, Intent& intent) {
  // Connecting a datagram socket sends nothing, and is how programs sort addresses.
  if (destination.is_stream || stop.call.shape != Shape::Connect || !address.is_internet())
    network_.reached(destination);
  if (names_answered_with(address.host).empty()) return;
  std::optional<std::string> host;
  for (const std::string& name : destination.hosts) {
    if (!host) host = real_address_of(name, address.family == AF_INET6);
  }
  point_at(stop, host ? bytes_of(address.family, *host, address.port) : "", intent);
}

// A datagram is lost on its way, as its sender must expect. So a refusal need not make a run fail.
void Sockets::refuse(const Stop& stop, const Address& address, const Destination& destination, Intent& intent) {
  const bool is_datagram = address.is_internet() && !destination.is_stream;
  const std::string key = destination.text() + (address.is_ipv6() ? " 6" : "");
  if (is_datagram && stop.call.shape == Shape::Connect && (sinks_.contains(key) || sinks_.size() < kMostSinks)) {
    if (!sinks_.contains(key)) sinks_.emplace(key, Sink{destination, listener_for(address, SOCK_DGRAM)});
    return point_at(stop, loopback_for(address, port_of(sinks_.at(key).socket)), intent);
  }
  network_.refused(destination);
  intent.answer = is_datagram && stop.call.shape != Shape::Connect ? whole_send(stop) : -ECONNREFUSED;
}

// Gives the address of a listener for this one connection. A call may be decoded twice, and then gets the same.
std::string Sockets::hand_over(const Stop& stop, const Address& address, const Destination& destination) {
  const std::string call = locator_.of_descriptor(stop.thread(), stop.descriptor()).path + destination.text();
  Handover& last = handovers_[stop.thread()];
  if (last.call == call) return last.address;
  Descriptor listener = listener_for(address, SOCK_STREAM);
  last = {call, address.is_internet() ? loopback_for(address, port_of(listener)) : address_of(listener)};
  if (listener) network_.take(destination, std::move(listener));
  return last.address;
}

std::optional<Destination> Sockets::steer(const Stop& stop, Address address, Intent& intent) {
  if (address.kind == Address::Other) return std::nullopt;
  const bool is_stream = is_stream_socket(stop.thread(), stop.descriptor());
  // The run's own server may answer at the port that this socket is about to be given.
  if (address.is_internet() && !is_stream) listen(stop);
  const bool is_inside = stays_inside(stop, address, is_stream, intent);
  const Destination destination = destination_of(address, is_stream);
  if (is_inside) return is_stream ? std::optional(destination) : std::nullopt;

  const Route route = network_.route(destination);
  if (route == Route::Real) {
    let_through(stop, address, destination, intent);
  } else if (route == Route::Refused || stop.call.shape != Shape::Connect) {
    refuse(stop, address, destination, intent);
    return std::nullopt;
  } else {
    intent.answer.reset();
    point_at(stop, hand_over(stop, address, destination), intent);
  }
  return is_stream || !address.is_internet() ? std::optional(destination) : std::nullopt;
}

Intent Sockets::reach(const Stop& stop) {
  Intent intent;
  std::optional<Destination> peer;
  for (const Address& address : addresses_of(stop)) {
    if (!intent.answer) peer = steer(stop, address, intent);
  }
  if (!launch_.watch.sends || intent.answer) return intent;
  const Place socket = locator_.of_descriptor(stop.thread(), stop.descriptor());
  if (stop.call.shape != Shape::Connect) {
    intent.operation = send(stop, socket).operation;
  } else if (peer && (!launch_.watch.is_peer || launch_.watch.is_peer(*peer))) {
    if (peers_.size() == kMostPeers) throw Doubt("the pipeline made more than 65,536 connections in one run");
    peers_[socket.path] = peer->text();
  }
  return intent;
}

Intent Sockets::send(const Stop& stop, const Place& socket) const {
  const auto peer = peers_.find(socket.path);
  if (peer == peers_.end()) return {};
  return {.operation = stop.operation(Effect::Send, peer->second)};
}

void Sockets::finish() {
  for (const auto& [key, sink] : sinks_) {
    if (::recv(sink.socket.get(), nullptr, 0, MSG_DONTWAIT) == 0) network_.refused(sink.destination);
  }
}

}  // namespace rerunproof

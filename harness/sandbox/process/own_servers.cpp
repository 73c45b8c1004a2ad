#include "sandbox/process/own_servers.h"

#include <arpa/inet.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <shared_mutex>
#include <sstream>
#include <vector>

#include "sandbox/routes/loopback.h"
#include "support/executable_writes.h"

namespace rerunproof {
namespace {

struct Listener {
  std::string host;  // Empty for every address.
  std::string socket;
};

// The kernel prints an address as words of 32 bits.
std::string host_in(const std::string& digits) {
  constexpr std::size_t kWord = 8;
  if (digits.find_first_not_of('0') == std::string::npos) return {};
  in6_addr address = {};
  for (std::size_t word = 0; word < digits.size() / kWord; ++word)
    address.s6_addr32[word] = static_cast<std::uint32_t>(std::stoul(digits.substr(word * kWord, kWord), nullptr, 16));
  const bool is_mapped = IN6_IS_ADDR_V4MAPPED(&address);
  char text[INET6_ADDRSTRLEN] = "";
  ::inet_ntop(is_mapped || digits.size() == kWord ? AF_INET : AF_INET6, &address.s6_addr32[is_mapped ? 3 : 0], text,
              sizeof text);
  return text == std::string_view("0.0.0.0") ? "" : text;
}

std::vector<Listener> listeners_on(unsigned port, bool is_stream) {
  enum Field { kAddress = 1, kState = 3, kInode = 9 };
  std::vector<Listener> listeners;
  for (const char* version : {"", "6"}) {
    std::ifstream table(std::string("/proc/thread-self/net/") + (is_stream ? "tcp" : "udp") + version);
    std::string line;
    for (std::getline(table, line); std::getline(table, line);) {
      std::istringstream words(line);
      const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
      // Those that listen come first, and reading the rest is slow.
      if (fields.size() <= kInode || (is_stream && fields[kState] != "0A")) break;
      const std::size_t colon = fields[kAddress].find(':');
      if (std::stoul(fields[kAddress].substr(colon + 1), nullptr, 16) == port)
        listeners.push_back({host_in(fields[kAddress].substr(0, colon)), "socket:[" + fields[kInode] + "]"});
    }
  }
  return listeners;
}

unsigned free_port() {
  // A process that is forked meanwhile would hold the trial socket, and with it the port.
  const std::shared_lock no_forks(executable_writes);
  return port_of(listen_on_loopback(AF_INET, SOCK_STREAM));
}

}  // namespace

bool is_abstract_name_taken(const std::string& name) {
  std::ifstream table("/proc/thread-self/net/unix");
  for (std::string line; std::getline(table, line);) {
    // Each NUL that pads a name is shown as @ too.
    if (line.erase(line.find_last_not_of('@') + 1).ends_with(" " + name)) return true;
  }
  return false;
}

std::shared_ptr<OwnServers> OwnServers::in(const std::string& sandbox_root) {
  static Guarded<std::map<std::string, std::weak_ptr<OwnServers>>> all;
  const auto known = all.lock();
  std::shared_ptr<OwnServers> servers = (*known)[sandbox_root].lock();
  if (!servers) (*known)[sandbox_root] = servers = std::make_shared<OwnServers>();
  return servers;
}

bool OwnServers::serve(const Address& address, bool is_stream) const {
  const auto own = contents_.lock();
  if (!address.is_internet()) return own->sockets.contains(address.host);
  if (own->sockets.empty() || address.kind == Address::Remote) return false;
  // To connect to no address in particular is to connect to loopback.
  const std::string host = address.host == "0.0.0.0" ? "127.0.0.1" : address.host == "::" ? "::1" : address.host;
  std::vector<Listener> takers = listeners_on(address.port, is_stream);
  std::erase_if(takers, [&](const Listener& each) { return !each.host.empty() && each.host != host; });
  return !takers.empty() &&
         std::ranges::all_of(takers, [&](const Listener& each) { return own->sockets.contains(each.socket); });
}

unsigned OwnServers::reserve(unsigned port) {
  const auto own = contents_.lock();
  const auto [found, is_new] = own->ports.try_emplace(port);
  Reservation& reservation = found->second;
  if (!is_new) return reservation.port;
  reservation.claim = claim_name("bound port " + std::to_string(port));
  const auto is_foreign = [&](const Listener& each) { return !own->sockets.contains(each.socket); };
  const bool is_free = reservation.claim && std::ranges::none_of(listeners_on(port, true), is_foreign);
  return reservation.port = is_free ? port : free_port();
}

unsigned OwnServers::port_for(unsigned port) const {
  const auto own = contents_.lock();
  const auto found = own->ports.find(port);
  return found == own->ports.end() ? port : found->second.port;
}

}  // namespace rerunproof

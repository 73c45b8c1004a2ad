#include "sandbox/routes/names.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <netdb.h>
#include <resolv.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <thread>

#include "model/text.h"
#include "sandbox/routes/loopback.h"
#include "support/guarded.h"

namespace rerunproof {
namespace {

constexpr std::uint32_t kFirstAnswer = 0x7f530001;  // 127.83.0.1
constexpr std::size_t kMostNames = 65000;

std::vector<std::string> search_domains() {
  struct __res_state resolver = {};
  std::vector<std::string> domains;
  if (::res_ninit(&resolver) != 0) return domains;
  for (char** domain = resolver.dnsrch; *domain != nullptr; ++domain) domains.push_back("." + lower_case(*domain));
  ::res_nclose(&resolver);
  return domains;
}

class NameServer {
 public:
  NameServer() : servers_{listen_on_loopback(AF_INET, SOCK_DGRAM), listen_on_loopback(AF_INET6, SOCK_DGRAM)} {
    for (const Descriptor& server : servers_) {
      if (server) threads_.emplace_back([this, &server] { serve(server.get()); });
    }
  }
  ~NameServer() {
    for (const Descriptor& server : servers_) ::shutdown(server.get(), SHUT_RDWR);
  }

  unsigned port(bool is_ipv6) const { return port_of(servers_[is_ipv6 ? 1 : 0]); }

  std::vector<std::string> names_of(std::uint32_t address) const {
    const auto names = names_.lock();
    if (address - kFirstAnswer >= names->size()) return {};
    const std::string& name = names->at(address - kFirstAnswer);
    for (const std::string& domain : domains_) {
      if (name.ends_with(domain)) return {name.substr(0, name.size() - domain.size()), name};
    }
    return {name};
  }

 private:
  void serve(int socket) {
    for (;;) {
      unsigned char query[NS_PACKETSZ];
      sockaddr_storage client = {};
      socklen_t size = sizeof client;
      const ssize_t length = ::recvfrom(socket, query, sizeof query, 0, reinterpret_cast<sockaddr*>(&client), &size);
      if (length == 0 && size == 0) return;
      const std::string reply = length > 0 ? reply_to(query, static_cast<int>(length)) : "";
      if (!reply.empty()) ::sendto(socket, reply.data(), reply.size(), 0, reinterpret_cast<sockaddr*>(&client), size);
    }
  }

  // The question again, and for an IPv4 address one record that points back at it.
  std::string reply_to(const unsigned char* query, int length) {
    ns_msg message;
    ns_rr question;
    if (::ns_initparse(query, length, &message) != 0 || ::ns_parserr(&message, ns_s_qd, 0, &question) != 0) return {};
    const int name_size = ::dn_skipname(query + NS_HFIXEDSZ, query + length);
    std::string reply(reinterpret_cast<const char*>(query), NS_HFIXEDSZ + name_size + NS_QFIXEDSZ);
    const std::uint32_t address = question.type == ns_t_a ? htonl(address_of(lower_case(question.name))) : 0;
    HEADER header = {};
    std::memcpy(&header, query, sizeof header);
    header.qr = header.aa = header.ra = 1;
    header.qdcount = htons(1);
    header.ancount = htons(address != 0 ? 1 : 0);
    header.nscount = header.arcount = 0;
    std::memcpy(reply.data(), &header, sizeof header);
    if (address == 0) return reply;
    constexpr char kRecord[] = {'\xc0', NS_HFIXEDSZ, 0, ns_t_a, 0, ns_c_in, 0, 0, 0, 60, 0, sizeof address};
    return reply.append(kRecord, sizeof kRecord).append(reinterpret_cast<const char*>(&address), sizeof address);
  }

  std::uint32_t address_of(const std::string& name) {
    const auto names = names_.lock();
    const auto index = static_cast<std::uint32_t>(std::ranges::find(*names, name) - names->begin());
    if (index == kMostNames) return 0;
    if (index == names->size()) names->push_back(name);
    return kFirstAnswer + index;
  }

  const std::vector<std::string> domains_ = search_domains();
  Guarded<std::vector<std::string>> names_;
  Descriptor servers_[2];
  std::vector<std::jthread> threads_;
};

NameServer& name_server() {
  static NameServer server;
  return server;
}

std::multimap<std::string, std::string> read_hosts_file() {
  std::multimap<std::string, std::string> names = {{"::1", "localhost"}, {"0.0.0.0", "localhost"}};
  while (const hostent* entry = ::gethostent()) {
    char address[INET6_ADDRSTRLEN] = "";
    ::inet_ntop(entry->h_addrtype, entry->h_addr_list[0], address, sizeof address);
    names.emplace(address, entry->h_name);
    for (char** alias = entry->h_aliases; *alias != nullptr; ++alias) names.emplace(address, *alias);
  }
  ::endhostent();
  return names;
}

}  // namespace

unsigned name_server_port(bool is_ipv6) { return name_server().port(is_ipv6); }

std::vector<std::string> names_answered_with(const std::string& address) {
  in_addr number = {};
  if (!address.starts_with("127.83.") || ::inet_pton(AF_INET, address.c_str(), &number) != 1) return {};
  return name_server().names_of(ntohl(number.s_addr));
}

std::vector<std::string> listed_names_of(const std::string& address) {
  static const std::multimap<std::string, std::string> listed = read_hosts_file();
  std::vector<std::string> names;
  for (auto [each, end] = listed.equal_range(address); each != end; ++each) names.push_back(each->second);
  return names;
}

std::optional<std::string> real_address_of(const std::string& name, bool may_be_ipv6) {
  for (const int family : {AF_INET, AF_INET6}) {
    const addrinfo wanted = {.ai_family = family};
    addrinfo* first = nullptr;
    if ((family == AF_INET6 && !may_be_ipv6) || ::getaddrinfo(name.c_str(), nullptr, &wanted, &first) != 0) continue;
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
    char text[NI_MAXHOST] = "";
    if (::getnameinfo(first->ai_addr, first->ai_addrlen, text, sizeof text, nullptr, 0, NI_NUMERICHOST) == 0)
      return text;
  }
  return std::nullopt;
}

}  // namespace rerunproof

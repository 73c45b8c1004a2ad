#pragma once

#include <optional>
#include <string>
#include <vector>

// The harness answers every host name with a loopback address of its own, so that a connection tells which name it is
// for, and no question leaves the machine. For any thread.
namespace rerunproof {

// The UDP port of 127.0.0.1 or ::1 at which it answers. 0 if the machine has no such address.
unsigned name_server_port(bool is_ipv6);

// The name for which it gave this address: without the resolver's search domain, and then as it was asked. Empty for
// any other address.
std::vector<std::string> names_answered_with(const std::string& address);

// The names that the hosts file gives an address.
std::vector<std::string> listed_names_of(const std::string& address);

// What the machine's own resolver says. An IPv4 address comes first.
std::optional<std::string> real_address_of(const std::string& name, bool may_be_ipv6);

}  // namespace rerunproof

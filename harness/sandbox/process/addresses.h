#pragma once

#include <cstdint>
#include <string>

#include "sandbox/process/tracee.h"
#include "sandbox/routes/network.h"

namespace rerunproof {

// A socket address that a tracee passes to the kernel.
struct Address {
  enum Kind {
    Other,
    Path,      // A Unix socket in the file system.
    Abstract,  // Any other named Unix socket.
    Local,     // An Internet address of this machine.
    Remote,    // An Internet address of another.
  };
  Kind kind = Other;
  std::string host;  // Or the socket's name. An IPv4 address within an IPv6 one is written as IPv4.
  unsigned port = 0;
  int family = 0;

  bool is_internet() const { return kind == Local || kind == Remote; }
  bool is_ipv6() const { return is_internet() && host.find(':') != std::string::npos; }
};

Address read_address(const Tracee& tracee, std::uint64_t pointer, std::uint64_t length);

// An Internet address as a socket of that family takes it.
std::string bytes_of(int family, const std::string& host, unsigned port);

// With the names by which the program may know it.
Destination destination_of(const Address& address, bool is_stream);

// Before Linux 5.15 a Unix socket does not tell, and counts as none.
bool is_stream_socket(pid_t thread, int descriptor);

}  // namespace rerunproof

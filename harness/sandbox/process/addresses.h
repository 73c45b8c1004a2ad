#pragma once

#include <cstdint>
#include <string>

#include "sandbox/process/tracee.h"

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
  std::string text;  // The name, or address:port.
  unsigned port = 0;
};

Address read_address(const Tracee& tracee, std::uint64_t pointer, std::uint64_t length);

bool is_tcp_socket(pid_t thread, int descriptor);

}  // namespace rerunproof

#pragma once

#include <string>

#include "support/files.h"

namespace rerunproof {

// A socket on a free port of 127.0.0.1 or ::1, or with AF_UNIX on a free abstract name. No descriptor if the machine
// has no such address.
Descriptor listen_on_loopback(int family, int type);

// Its address as the kernel takes it, and its port. Empty and 0 for no descriptor.
std::string address_of(const Descriptor& socket);
unsigned port_of(const Descriptor& socket);

// A lock that every harness on this machine respects, and that leaves no file. No descriptor if another has it.
Descriptor claim_name(const std::string& name);

}  // namespace rerunproof

#pragma once

#include <string>

#include "support/files.h"

namespace rerunproof::wire {

// To a port of 127.0.0.1. No descriptor if nothing listens there.
Descriptor connect_to(int port);

// The same to a Unix socket.
Descriptor connect_to(const std::string& path);

// A free loopback port for another program to listen on. The kernel gives it to no connection meanwhile, and no other
// harness on this machine picks it while this exists.
class ReservedPort {
 public:
  // Throws Doubt.
  ReservedPort();
  int number() const { return number_; }

 private:
  Descriptor claim_;
  int number_ = 0;
};

}  // namespace rerunproof::wire

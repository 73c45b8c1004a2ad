#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "sandbox/process/supervisor.h"

namespace rerunproof {

struct Started {
  pid_t process = 0;
  // Once it has ended: if the program could not start, sets the status that a shell would give, and says why.
  // Throws Doubt if the filter could not be set.
  std::function<void(Outcome&)> explain;
};

// Starts the program in its sandbox and a session of its own, with these descriptors as its standard
// input, output and error. It is traced by the calling thread, and stopped before it sets the filter.
// Throws Doubt if it cannot be isolated or traced.
Started start_traced(const Launch& launch, int input, int output, int errors);

}  // namespace rerunproof

#pragma once

#include <cstddef>
#include <string>

#include "tests/support/scratch.h"

namespace rerunproof::test {

// A real pipeline. It leaves a trail of its progress, which a retry measures. At some lengths of that trail the retry
// asks a switch among the project's files, and goes wrong if it is on. No clean run ever asks.
struct GeneratedScript {
  std::string script;
  std::string config;
  std::string prepare;  // Shell commands that make the switch, and leave it off.
  std::string turn_on;  // A shell command that edits the script or a file that it uses.
  std::string turn_off;

  // With the switch off.
  void write_to(const Scratch& folder) const;
};

// So many consecutive seeds use every kind of trail, and every kind of switch.
std::size_t kinds_of_trail();
std::size_t kinds_of_switch();

// With `is_long`, the trail has more than 32 like steps.
GeneratedScript generate_script(unsigned seed, bool is_long = false);

}  // namespace rerunproof::test

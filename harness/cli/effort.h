#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "engine/explore/prove.h"

namespace rerunproof::cli {

// The options by which `run` and `certify` choose how much to try.
struct Effort {
  std::vector<std::string> only;
  std::optional<unsigned long> seed;
  std::optional<unsigned long> cases;
  std::optional<unsigned long> jobs;
  std::string budget;
};

void declare_effort(Arguments& arguments, Effort& effort, unsigned default_cases);

// Throws UsageError for a value that is out of range.
ProofOptions proof_options_for(const Effort& effort);

// Each of the lists has ids separated by commas.
std::vector<std::string> ids_in(const std::vector<std::string>& lists);

}  // namespace rerunproof::cli

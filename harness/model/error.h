#pragma once

#include <stdexcept>
#include <string>

namespace rerunproof {

// Bad usage, config or input: exit 2. The message names the file, the line and the cause.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Something that leaves the answer unknown: exit 3, never a pass.
struct Doubt : std::runtime_error {
  explicit Doubt(const std::string& reason, const char* usual_remedy = "")
      : std::runtime_error(reason), remedy(usual_remedy) {}

  const char* remedy;  // Whole sentences that say what would settle it, or nothing.
};

// The user asked the harness to stop. Unwinding removes every process and scratch folder.
struct Cancelled : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace rerunproof

#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace rerunproof {

// Whose a process is, to the tracer that asks. A scenario is every launch that is running with the same sandbox root.
enum class Owner {
  Scenario,
  User,      // A real process.
  Ended,     // A zombie, to which nothing can be done.
  OtherJob,  // The harness traces it for another scenario.
  None,      // There is no such process.
};

// While this exists, the processes that the calling thread traces belong to the scenario under `root`.
class ScenarioTracer {
 public:
  explicit ScenarioTracer(const std::string& root);
  ScenarioTracer(const ScenarioTracer&) = delete;
  ScenarioTracer& operator=(const ScenarioTracer&) = delete;
  ~ScenarioTracer();
};

// These must be called on a tracer's thread.
Owner owner_of(pid_t thread);
std::vector<pid_t> scenario_processes();

}  // namespace rerunproof

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/config.h"
#include "model/history.h"

namespace rerunproof {

using RowFilter = std::function<bool(const std::vector<std::string>& columns, const Row& row)>;

// All that a check may know besides the history in front of it. Answers depend on the question alone, so checks stay
// pure: the engine computes and remembers them, and a test writes them out. Safe to call from several threads.
class Oracle {
 public:
  virtual ~Oracle() = default;

  virtual const Config& config() const = 0;

  // What happens in a scenario that has at least one step. Steps already run for any other scenario cost nothing.
  virtual std::shared_ptr<const History> history_of(const Scenario& scenario) const = 0;

  // The rows of one of a state's relations. `visit` must not call the oracle.
  virtual void scan(const State& state, const std::string& relation, const RowVisitor& visit) const = 0;

  // The input of the config's batch with this id. Throws UsageError, naming it, if it is larger than `limit` bytes.
  virtual Files sample_files(const std::string& id, std::uint64_t limit) const = 0;

  // Whether this holds of the scenario's last step, for a kill at any of its points.
  virtual bool any_kill(const Scenario& /*scenario*/, const std::function<bool(const StepResult&)>& /*holds*/) const {
    return false;
  }

  // The clean run of the config's batches. Every step of it succeeded.
  virtual const History& clean_run() const = 0;

  std::shared_ptr<const History> clean(const std::vector<Batch>& batches) const {
    return history_of(clean_scenario(batches));
  }

  // The config's batches once more, sharing no run with the clean one.
  Scenario second_clean_run() const {
    Scenario again = clean_run().scenario;
    again.apart = true;
    return again;
  }
};

}  // namespace rerunproof

#include "engine/exec/masked_run.h"

#include "support/secrets.h"

namespace rerunproof {

Outcome supervise_masked(Launch launch, Observer& observer, const Command& /*command*/) {
  Outcome outcome = supervise(launch, observer);
  outcome.output = without_secrets(std::move(outcome.output), launch.env);
  return outcome;
}

}  // namespace rerunproof

#pragma once

#include "scenarios/check.h"

// What may follow a fault. Each is a Continuation.
namespace rerunproof {

bool no_retry(Scenario& struck, const Config& config);

// A scheduler retries a run that failed. After a kill it cannot know how far the run got, so it always does.
bool retry(Scenario& struck, const Config& config);

// The same kind of fault strikes the retry, and another retry follows.
bool struck_retry(Scenario& struck, const Config& config);

// What a fault leaves may trouble only the next batch.
bool retry_then_next_batch(Scenario& struck, const Config& config);

// The next batch does not wait for the retry, and is itself retried if it fails.
bool next_batch_then_retry(Scenario& struck, const Config& config);

}  // namespace rerunproof

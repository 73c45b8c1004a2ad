#pragma once

#include <optional>

#include "engine/explore/prove.h"

namespace rerunproof {

// Throws UsageError, with the nearest id, if --only, --skip or --require names no check, or they contradict each other.
void validate_selection(const ProofOptions& options);

// The result of a check that will not run, because it was left out or its needs are not met. Nothing if it will run.
std::optional<CheckResult> excuse_for(const Check& check, const Config& config, const ProofOptions& options);

// A check that was asked for by name and could not run is in doubt.
void insist_on_named(CheckResult& result, const ProofOptions& options);

}  // namespace rerunproof

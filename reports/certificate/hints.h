#pragma once

#include "model/report.h"

// The checks word their advice for an ordinary config and for `run`. These keep only what a publisher can follow.
namespace rerunproof {

// What enables a check under a config with `certify`, in place of the usual hint. It may be empty.
std::string hint_for_a_publisher(const std::string& check, const std::string& usual);

// For a config with `certify`, which refuses some keys and has others in their place.
void fit_hints_to_the_contract(Report& report);

// The same for the `certify` command, which also has fewer flags than `run`.
void fit_hints_to_certify(Report& report);

}  // namespace rerunproof

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/check.h"

namespace rerunproof {

bool same_state(const State& one, const State& other);

bool has_unreadable_state(const History& history);

// The relations that differ, less staging tables: those that hold rows neither in the clean run nor in `expected`.
std::vector<std::string> lasting_differences(const State& expected, const State& actual, const Oracle& oracle);
std::vector<std::string> without_staging(std::vector<std::string> names, const State& expected, const State& actual,
                                         const Oracle& oracle);

// A violation about the most telling of `relations`, with the cause that their row counts suggest, or about `actual`
// being unreadable. The rest of them are its `others`. Nothing if it is readable and `relations` is empty. The caller
// adds the rule, step and summary.
std::optional<Violation> mismatch(const StatePtr& expected, const StatePtr& actual,
                                  const std::vector<std::string>& relations);

// The same, over every relation.
std::optional<Violation> mismatch(const StatePtr& expected, const StatePtr& actual);

// A violation if a step, `who`, failed and yet changed the data, and so was not refused.
std::optional<Violation> changed_by_failure(const StepResult& result, const std::string& who, const Oracle& oracle);

// Names the cause of rows that changed in place, in a violation and its `others`.
void explain_changes(Violation& violation, Cause cause);

// The first of these, with the rest as its `others`.
std::optional<Violation> as_one(std::vector<Violation> violations);

// A violation, by `who`, if some of the same rows have other surrogate values.
std::optional<Violation> renumbering(const State& before, const State& after, const std::string& who);

}  // namespace rerunproof

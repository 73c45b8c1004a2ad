#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/check.h"

// What a reader gets besides rows: keys, indexes, views, triggers, marker files and headers.
namespace rerunproof {

bool same_shape(const State& one, const State& other);

// The relations whose shape differs between the two clean runs. Only what both runs agree on is demanded of them.
std::vector<std::string> varying_shapes(const Oracle& oracle);

// The files that are not data, but on whose whole content the two clean runs agree.
std::set<std::string> steady_files(const Oracle& oracle);

// For such a file that a fault left neither as it was nor as it would have become. The summary is the file's name.
std::optional<Violation> torn_file(const StepResult& result, const Oracle& oracle);

// Adds the relations whose shape is not the expected one to a violation's `others`. With no violation so far, gives
// one for them, whose summary begins with `who`: "After a kill the retry".
std::optional<Violation> with_shape(std::optional<Violation> violation, const State& expected, const State& actual,
                                    const std::string& who, const Oracle& oracle);

}  // namespace rerunproof

#pragma once

#include <string>
#include <vector>

#include "model/config.h"

namespace rerunproof {

// For a job that is given only an id, such as a day, and opens that batch's file itself. If `path` spells the id, with
// any signs between its parts, these are the batches of all the paths of that shape in the folder, in order. Each
// input ends at the name that completes the id. None if the path does not spell it.
std::vector<BatchSpec> batches_named_like(const std::string& path, const std::string& id, const std::string& folder);

// The day that follows a flag such as --date in a command, and the next one. None if there is no such flag.
std::vector<BatchSpec> days_given_to(const Command& command);

}  // namespace rerunproof

#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// Ways to read the draft's command as one batch of several, most ambitious first; the last is the command as it is.
// The input is a data file or folder that the command names, or one that it reads and that is named after an argument.
// The other batches are its siblings of the same shape, such as the next days' files. What it writes is no input.
std::vector<Draft> batch_guesses(const Draft& draft, const Survey& survey);

// For a command that names no input, but reads every file that fits one of these patterns: the newest of those files
// as batches, each of which appears when its turn comes. Nothing unless there are at least two.
std::optional<Draft> with_arriving_files(Draft draft, const std::set<std::string>& patterns,
                                         const std::vector<std::string>& written);

}  // namespace rerunproof

#pragma once

#include <vector>

#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// Ways to read the draft's command as one batch of several, most ambitious first; the last is the command as it is.
// The input is a data file or folder that the command names, or one that it reads: named after an argument, found in a
// folder that it lists, or at a fixed path. The other batches are its siblings of the same shape, such as the next
// days' files. What it writes is no input.
std::vector<Draft> batch_guesses(const Draft& draft, const Survey& survey);

// Whether the config has one file, which stands for all the pipeline's data and not for one day's.
bool may_cut_its_input(const Config& config);

// Ways to make batches of that file's rows: each as a file of its own if the command names it, or as the file grows.
std::vector<Draft> with_file_cut(Draft draft, const CutSpec& cut);

}  // namespace rerunproof

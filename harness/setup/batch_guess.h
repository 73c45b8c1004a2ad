#pragma once

#include <string>
#include <vector>

#include "setup/draft.h"

namespace rerunproof {

// Ways to read the draft's command as one batch of several, most ambitious first; the last is the command as it is.
// The input is a data file or folder that the command names, and the other batches are its siblings of the same
// shape, such as the next days' files. `written` are the paths that the command changes, which are not inputs.
std::vector<Draft> batch_guesses(const Draft& draft, const std::vector<std::string>& written);

// Whether the name ends like a file of rows: .csv, .jsonl, .parquet and so on, compressed or not.
bool is_named_like_data(const std::string& name);

}  // namespace rerunproof

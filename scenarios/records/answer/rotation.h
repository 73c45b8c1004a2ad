#pragma once

#include <optional>

#include "scenarios/check.h"

// A file that `deliver` appends to is renamed after it was read, as a log is when it is rotated.
namespace rerunproof::records {

// The samples, with a rotation before the last. Nothing unless `deliver` appends to a file.
std::optional<Experiment> rotation(const Oracle& oracle);

// No record may be loaded again. Of a log, the records in the new file must be loaded too.
Judgement judge_rotation(const History& history, const Oracle& oracle);

}  // namespace rerunproof::records

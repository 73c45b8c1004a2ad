#pragma once

#include <functional>
#include <optional>

#include "scenarios/causes/statements.h"
#include "scenarios/check.h"

// Which of the relations that differ went wrong first, and where the project writes it.
namespace rerunproof {

// When a clean run first commits to a relation, as a number to compare. Unset if that is not known.
using CommitOrder = std::function<std::optional<std::size_t>(const std::string& relation)>;

// Makes that the violation's own relation. One that is built from another comes after it, and so does one that the same
// file writes later. Where the project's text does not tell, the order of the commits does.
void lead_with_origin(Violation& violation, const PipelineCode& project, const CommitOrder& first_commit_to);

// Gives the finding its statement, and marks the relations that only inherit its flaw.
void add_origin(Finding& finding, const PipelineCode& project);

}  // namespace rerunproof

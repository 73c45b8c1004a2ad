#pragma once

#include "scenarios/causes/statements.h"
#include "scenarios/check.h"

// Which of the relations that differ went wrong first, and where the project writes it.
namespace rerunproof {

// Makes that the violation's own relation. One that is built from another comes after it, and so does one that the same
// file writes later.
void lead_with_origin(Violation& violation, const PipelineCode& project);

// Gives the finding its statement, and marks the relations that only inherit its flaw.
void add_origin(Finding& finding, const PipelineCode& project);

}  // namespace rerunproof

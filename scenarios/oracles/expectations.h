#pragma once

#include <string>
#include <vector>

#include "scenarios/check.h"

namespace rerunproof {

inline constexpr const char* kNoReference =
    "a clean run of the same batches fails, so there is nothing to compare with";

struct JudgedSteps {
  Judgement judgement;
  std::size_t departures_judged = 0;  // Steps that a clean run would not take, and that got an answer.
};

// The one table of what each kind of step must end in. Each violation names the check that owns the broken rule.
// Judging stops at a step that leaves the data wrong for good, since nothing can be expected of the steps after it.
JudgedSteps judge_steps(const History& history, const Oracle& oracle);

// What judge_steps says of one check's rule.
Judgement broken_rule(const std::string& rule, const History& history, const Oracle& oracle);

}  // namespace rerunproof

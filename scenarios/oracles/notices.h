#pragma once

#include "scenarios/check.h"

// What a fault does to the notices under `side_effects`. Whatever is seen is a remark, or a violation if it breaks
// `promises.notices`. The caller sets Violation::step.
namespace rerunproof {

struct NoticeDifference {
  Notices lost;
  Notices repeated;
};

// Two notices are one if they differ only in their file's name, in times or in generated ids, or failing that only in
// numbers. One that is like none of `due`, such as a line about an error, is neither lost nor repeated.
NoticeDifference compare_notices(const Notices& due, const Notices& sent);

// Whether two clean runs send the same ones. If not, none is judged.
bool are_notices_comparable(const Oracle& oracle);

// Once every run that a fault struck has been retried.
Judgement judge_notices(const Notices& due, const Notices& sent, FaultKind fault, const Oracle& oracle);

// Right after the fault: whether a batch was announced that no reader can see.
Judgement judge_early_notices(FaultKind fault, const StepResult& result, const Oracle& oracle);

}  // namespace rerunproof

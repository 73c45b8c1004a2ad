#pragma once

#include <optional>
#include <string>

#include "model/report.h"
#include "scenarios/check.h"

// What must hold right after one step, whatever came before it. The caller sets Violation::step.
namespace rerunproof {

// The check that owns the retry after this kind of fault.
std::string recovery_rule(FaultKind kind);

// What a reader saw after a step with a fault at a point.
Seen seen_after(const StepResult& result, const Oracle& oracle);

// Whether that is all as it was or all as it should be, as far as `promises.atomic` asks.
bool leaves_old_or_new(const Step& step, const StepResult& result, const Oracle& oracle);

// A kill or a power cut leaves the state before the run, or the state after it. Any gentler fault may end in
// success only with the state after it.
std::optional<Violation> judge_fault(const Step& step, const StepResult& result, const Oracle& oracle);

// A run that fails by itself, after an error or the death of a child, leaves one of those two states as well. Nothing
// if a plain kill of that run does not either, since `atomicity` then says so.
std::optional<Violation> judge_failure(const History& history, std::size_t index, const Oracle& oracle);

// Scripts often take a dead reader for an empty answer. Such a run is held only to losing no rows.
bool outlived_its_reader(const Step& step, const StepResult& result);

// The watermark never rewinds or vanishes, and a faulted run moves it only with the rows that it stands for.
std::optional<Violation> judge_watermark(const Step& step, const StepResult& result, const Oracle& oracle);

}  // namespace rerunproof

#include "scenarios/oracles/fault_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "model/fault_type.h"
#include "model/text.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/shape.h"
#include "scenarios/oracles/watermarks.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

Names stored_only(Names names, const StepResult& result) {
  std::erase_if(names, [&](const std::string& name) {
    const auto found = result.unfaulted->relations.find(name);
    return found != result.unfaulted->relations.end() && found->second.is_metric;
  });
  return names;
}

// How the state after a fault stands to the two that a reader may see.
struct Contrast {
  Names not_old;
  Names not_new;
  Names torn;  // Stored relations that are neither.
};

Contrast contrast_of(const StepResult& result, const Oracle& oracle) {
  // The state before may hold a dead run's staging table, so only the state that a whole run leaves can tell one.
  const Names changed = differing_relations(*result.before, *result.after);
  Contrast contrast{without_staging(changed, *result.unfaulted, *result.after, oracle),
                    lasting_differences(*result.unfaulted, *result.after, oracle)};
  std::set_intersection(contrast.not_old.begin(), contrast.not_old.end(), contrast.not_new.begin(),
                        contrast.not_new.end(), std::back_inserter(contrast.torn));
  contrast.torn = stored_only(contrast.torn, result);
  return contrast;
}

// Whether the promise lets some relations be new while others are still old.
bool may_show_both(const Contrast& contrast, const StepResult& result, Atomic promise) {
  if (promise != Atomic::PerTarget) return promise == Atomic::PerTable;
  const auto target_of = [&](const std::string& name) {
    return relation_in(result.unfaulted->relations.contains(name) ? *result.unfaulted : *result.before, name).target;
  };
  const Names ahead = stored_only(contrast.not_old, result);
  return std::ranges::none_of(stored_only(contrast.not_new, result), [&](const std::string& behind) {
    return std::ranges::count(ahead, target_of(behind), target_of) > 0;
  });
}

std::optional<Violation> judge_visibility(const Step& step, const StepResult& result, const Oracle& oracle) {
  const Seen seen = seen_after(result, oracle);
  const std::string fault = describe(step.fault.kind);
  if (seen == Seen::Unreadable) {
    return Violation{.cause = Cause::Unreadable,
                     .summary = fmt::format("After {} the target cannot be read", fault),
                     .detail = *result.after->unreadable};
  }
  std::optional<Violation> file = torn_file(result, oracle);
  if (file) file->summary = fmt::format("After {} a reader finds {} half-written or gone", fault, file->summary);
  if (seen != Seen::Partial) return file;
  const Contrast contrast = contrast_of(result, oracle);
  if (contrast.torn.empty() && may_show_both(contrast, result, oracle.config().promises.atomic)) return file;
  auto violation = mismatch(result.unfaulted, result.after, contrast.torn.empty() ? contrast.not_new : contrast.torn);
  violation->cause = Cause::PartialState;
  const Names ahead = stored_only(contrast.not_old, result);
  violation->summary = contrast.torn.empty() && !ahead.empty()
                           ? fmt::format("After {} a reader sees the batch in {} alone", fault, join(ahead, ", "))
                           : fmt::format("After {} a reader sees a half-finished {}", fault,
                                         step.kind == StepKind::Run ? "run" : "retry");
  return violation;
}

std::optional<Violation> short_of_unfaulted(const StepResult& result, const Oracle& oracle, Cause cause,
                                            std::string summary) {
  auto violation =
      mismatch(result.unfaulted, result.after, lasting_differences(*result.unfaulted, *result.after, oracle));
  if (violation) {
    violation->cause = cause;
    violation->summary = std::move(summary);
  }
  return violation;
}

// As when a scheduler retries a task that failed after its commit.
bool did_its_work_twice(const StepResult& result, const std::string& relation) {
  const auto rows = [&](const StatePtr& state) { return relation_in(*state, relation).rows; };
  return rows(result.unfaulted) > rows(result.before) &&
         rows(result.after) == 2 * rows(result.unfaulted) - rows(result.before);
}

std::optional<Violation> judge_success(FaultKind kind, const StepResult& result, const Oracle& oracle) {
  auto violation = short_of_unfaulted(result, oracle, Cause::FalseSuccess, "reported success with its work undone");
  if (violation && did_its_work_twice(result, violation->relation)) {
    violation->cause = Cause::DoubledRows;
    violation->summary = "went on, and added its rows twice";
  }
  const std::string who = fmt::format("After {} the run", describe(kind));
  if (violation) violation->summary = who + " " + violation->summary;
  return with_shape(std::move(violation), *result.unfaulted, *result.after, who + " reported success, and", oracle);
}

std::optional<Violation> destroyed_rows(const StepResult& result, const Oracle& oracle) {
  Names shrunk = contrast_of(result, oracle).torn;
  std::erase_if(shrunk, [&](const std::string& name) {
    const auto rows = [&](const StatePtr& state) { return relation_in(*state, name).rows; };
    return rows(result.after) >= std::min(rows(result.before), rows(result.unfaulted));
  });
  auto violation = mismatch(result.unfaulted, result.after, shrunk);
  if (violation) {
    violation->cause = Cause::FalseSuccess;
    violation->summary =
        fmt::format("After {} the run lost rows, and reported success", describe(FaultKind::KillReader));
  }
  return violation;
}

bool fails_like_a_kill(FaultType::Means means) {
  using enum FaultType::Means;
  return means == FillDisk || means == FailCall || means == KillCaller || means == FailRequest;
}

std::optional<Violation> owned_by(const std::string& rule, std::optional<Violation> violation) {
  if (violation) violation->rule = rule;
  return violation;
}

}  // namespace

std::string recovery_rule(FaultKind kind) { return type_of(kind).check; }

Seen seen_after(const StepResult& result, const Oracle& oracle) {
  if (result.after->unreadable) return Seen::Unreadable;
  const Contrast contrast = contrast_of(result, oracle);
  if (contrast.not_old.empty()) return Seen::Before;
  return contrast.not_new.empty() ? Seen::After : Seen::Partial;
}

bool leaves_old_or_new(const Step& step, const StepResult& result, const Oracle& oracle) {
  return !judge_visibility(step, result, oracle);
}

std::optional<Violation> judge_fault(const Step& step, const StepResult& result, const Oracle& oracle) {
  const FaultKind kind = step.fault.kind;
  if (kind == FaultKind::Kill) return owned_by("atomicity", judge_visibility(step, result, oracle));
  if (kind == FaultKind::PowerCut && result.at_exit) {
    return owned_by("power-loss", short_of_unfaulted(result, oracle, Cause::NotDurable,
                                                     "A power cut undid a run that had already succeeded"));
  }
  if (kind == FaultKind::PowerCut) {
    if (oracle.config().waive.contains("atomicity")) return std::nullopt;
    auto violation = judge_visibility(step, result, oracle);
    if (violation && violation->cause == Cause::Unreadable) violation->cause = Cause::NotDurable;
    return owned_by("power-loss", std::move(violation));
  }
  if (!result.exit.succeeded) return std::nullopt;
  if (outlived_its_reader(step, result)) return owned_by(recovery_rule(kind), destroyed_rows(result, oracle));
  return owned_by(recovery_rule(kind), judge_success(kind, result, oracle));
}

std::optional<Violation> judge_failure(const History& history, std::size_t index, const Oracle& oracle) {
  const Step& step = history.scenario.steps[index];
  const StepResult& result = history.results[index];
  if (result.exit.succeeded || !fails_like_a_kill(means_of(step.fault)) || oracle.config().waive.contains("atomicity"))
    return std::nullopt;
  auto violation = judge_visibility(step, result, oracle);
  if (!violation) return violation;
  Scenario so_far = history.scenario;
  so_far.steps.resize(index + 1);
  if (oracle.any_kill(so_far,
                      [&](const StepResult& killed) { return judge_visibility(step, killed, oracle).has_value(); }))
    return std::nullopt;
  if (violation->cause == Cause::PartialState) {
    violation->cause = Cause::PartialFailure;
    violation->summary =
        fmt::format("After {} the run failed, but left neither the old data nor the new", describe(step.fault.kind));
  }
  return owned_by(recovery_rule(step.fault.kind), std::move(violation));
}

bool outlived_its_reader(const Step& step, const StepResult& result) {
  return step.fault.kind == FaultKind::KillReader && result.exit.succeeded;
}

std::optional<Violation> judge_watermark(const Step& step, const StepResult& result, const Oracle& oracle) {
  if (!result.ran || step.stage != Stage::Run || result.before->unreadable || result.after->unreadable)
    return std::nullopt;
  if (const auto rewind = watermark_rewind(*result.before, *result.after)) {
    return Violation{.rule = "watermark",
                     .cause = Cause::WatermarkRewinds,
                     .summary = "The watermark went back or vanished",
                     .detail = *rewind};
  }
  const bool struck = step.fault && !pauses(step.fault) && !outlived_its_reader(step, result);
  if (!struck || same_watermarks(*result.before, *result.after)) return std::nullopt;
  if (is_rightly_halfway(*result.before, *result.after, *result.unfaulted, oracle)) return std::nullopt;
  const std::string summary = fmt::format("After {} the watermark is ahead of its data", describe(step.fault.kind));
  return owned_by("watermark", short_of_unfaulted(result, oracle, Cause::WatermarkAhead, summary));
}

}  // namespace rerunproof

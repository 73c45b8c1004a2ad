#include "scenarios/oracles/expectations.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/fault_type.h"
#include "model/text.h"
#include "scenarios/invariant.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/control.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/oracles/notices.h"
#include "scenarios/oracles/one_off_runs.h"
#include "scenarios/oracles/publications.h"
#include "scenarios/oracles/shape.h"

namespace rerunproof {
namespace {

using Objection = std::optional<Violation>;

constexpr const char* kCleanRule = "determinism";
constexpr const char* kUnnoticedDeath =
    "A run took the death of a child that only reads for an answer, and reported success with its work undone. In a "
    "script, use `set -e` and `pipefail`, and assign a command's output before testing it.";

Objection saying(Objection violation, std::string summary, std::optional<Cause> cause = std::nullopt) {
  if (!violation) return violation;
  violation->summary = std::move(summary);
  if (violation->cause == Cause::Unreadable) {
    violation->summary += ": the target cannot be read";
  } else if (cause) {
    violation->cause = *cause;
  }
  return violation;
}

// The files, among those a faulted run left, that look like the reason why the next run would not work.
std::vector<std::string> likely_locks(const std::vector<std::string>& litter, const std::string& output) {
  std::vector<std::string> locks;
  for (const std::string& path : litter) {
    const std::string name = path.substr(path.rfind('/') + 1);
    const std::string lower = lower_case(path);
    const auto holds = [&](const char* word) { return lower.find(word) != std::string::npos; };
    if (holds("lock") || holds("pid") || holds("running") || output.find(name) != std::string::npos) {
      locks.push_back(path);
    }
  }
  return locks;
}

// Walks a history, keeping account of which batches the pipeline must have published.
class StepJudge {
 public:
  StepJudge(const History& history, const Oracle& oracle)
      : history_(history),
        scenario_(history.scenario),
        oracle_(oracle),
        promises_(oracle.config().promises),
        published_(history.scenario) {}

  JudgedSteps judge() {
    for (index_ = 0; index_ < history_.results.size() && !stopped_; ++index_) {
      replaced_ = false;
      const bool awaited_a_retry = published_.awaits_retry();
      if (Objection violation = judge_step()) {
        stopped_ |= !step().fault;
        if (violation->rule.empty()) violation->rule = rule_;
        note(std::move(violation));
      }
      if (!stopped_) note_notices(awaited_a_retry);
      if (rule_ != kCleanRule && !answer_.judgement.not_judged) ++answer_.departures_judged;
      // Replaced content is as if it had come first, and so is its watermark.
      if (!replaced_) note(judge_watermark(step(), result(), oracle_));
    }
    return std::move(answer_);
  }

 private:
  const Step& step() const { return scenario_.steps[index_]; }
  const StepResult& result() const { return history_.results[index_]; }
  const std::string& id() const { return scenario_.batches[step().batch].id; }

  void note(Objection violation) {
    if (!violation) return;
    violation->step = index_;
    answer_.judgement.violations.push_back(std::move(*violation));
  }

  void note_notices(bool awaited_a_retry) {
    if (!result().sent || awaited_a_retry == published_.awaits_retry() || outlived_reader_) return;
    const NoticesPtr due = went_on_ ? reference()->results.back().sent : history_.results[fault_index_].sent_unfaulted;
    Judgement seen = awaited_a_retry
                         ? judge_notices(*due, *result().sent, scenario_.steps[fault_index_].fault.kind, oracle_)
                         : judge_early_notices(step().fault.kind, result(), oracle_);
    for (Violation& violation : seen.violations) note(std::move(violation));
    for (std::string& remark : seen.remarks) answer_.judgement.remarks.push_back(std::move(remark));
  }

  Objection give_up(const char* why) {
    answer_.judgement.not_judged = why;
    stopped_ = true;
    return std::nullopt;
  }

  bool is_behind() const { return published_.has_newer_than(step().batch); }
  void publish() { published_.publish(step().batch); }

  // The clean run of what is published, with this step's batch.
  std::shared_ptr<const History> reference() const { return oracle_.clean(published_.batches_with(step().batch)); }

  void blame(const std::string& rule) {
    const bool clock_moved = step().clock_shift != Duration::zero() || !step().time_zone.empty();
    if (clock_moved || !rule.empty()) rule_ = clock_moved ? "clock" : rule;
  }

  Objection judge_step() {
    if (step().attempt == Attempt::Existing || pauses(step().fault))
      return give_up("no one state is right after an overlap or a second extract into one attempt");
    if (step().stage != Stage::Run) return give_up("another command than `run` took part");
    if (!result().ran) {
      if (published_.awaits_retry(step().batch)) publish();
      return std::nullopt;
    }
    if (step().fault) return faulted();
    if (published_.awaits_retry(step().batch)) return retry();
    if (published_.awaits_retry()) return going_on();
    if (step().damage) return damaged();
    if (published_.has_id_of(step().batch)) return published_.has(step().batch) ? replay() : reuse();
    return is_behind() ? late() : fresh();
  }

  Objection faulted() {
    const bool from_clean_state = !published_.awaits_retry();
    blame(recovery_rule(step().fault.kind));
    published_.leave_unfinished(step().batch);
    // A struck retry owes a reader the old data or the new, unless an earlier run has already shown neither.
    const bool began_whole = is_whole_ && !went_on_;
    is_whole_ = (from_clean_state || is_whole_) && leaves_old_or_new(step(), result(), oracle_);
    if (!from_clean_state) return began_whole ? fault_itself() : std::nullopt;
    fault_index_ = index_;
    went_on_ = false;
    outlived_reader_ = outlived_its_reader(step(), result());
    if (outlived_reader_ && !same_state(*result().unfaulted, *result().after))
      answer_.judgement.remarks.emplace_back(kUnnoticedDeath);
    return fault_itself();
  }

  Objection fault_itself() const {
    const Objection violation = judge_fault(step(), result(), oracle_);
    return violation ? violation : judge_failure(history_, index_, oracle_);
  }

  // A pipeline may refuse to go on while a batch is unfinished, so long as both can be retried.
  Objection going_on() {
    went_on_ = true;
    published_.note_end(step().batch, result().exit.succeeded);
    return std::nullopt;
  }

  Objection retry() {
    blame("");
    const auto clean = reference();
    if (!clean->succeeded()) return give_up(kNoReference);
    publish();
    const std::string opening = fmt::format("After {} the retry", describe(scenario_.steps[fault_index_].fault.kind));
    if (outlived_reader_) return lost_for_good(clean->last_state());
    if (!result().exit.succeeded) return stuck(failure(opening, Cause::Stuck));
    if (published_.awaits_retry()) return std::nullopt;
    Objection wrong = saying(mismatch(clean->last_state(), result().after), opening + " left the wrong data");
    if (wrong && went_on_ && is_also_reached_unfaulted(Likeness::Rows))
      return give_up("the same order of batches gives the same wrong data with no fault");
    if (wrong && same_state(*result().before, *result().after)) wrong = stuck(std::move(wrong));
    if (!wrong && !same_shape(*clean->last_state(), *result().after) && is_also_reached_unfaulted(Likeness::Shape))
      return std::nullopt;
    return with_shape(std::move(wrong), *clean->last_state(), *result().after, opening, oracle_);
  }

  Objection lost_for_good(const StatePtr& clean) {
    Objection wrong = mismatch(clean, result().after);
    if (!wrong || wrong->cause != Cause::LostRows) return std::nullopt;
    return saying(std::move(wrong),
                  fmt::format("After {} the run reported success, and even a rerun leaves rows out",
                              describe(FaultKind::KillReader)),
                  Cause::FalseSuccess);
  }

  Objection stuck(Objection violation) const {
    std::vector<std::string> litter;
    for (std::size_t i = fault_index_; i < index_; ++i) {
      litter.insert(litter.end(), history_.results[i].litter.begin(), history_.results[i].litter.end());
    }
    violation->clean_up = likely_locks(litter, result().exit.output);
    if (!violation->clean_up.empty()) {
      violation->cause = Cause::StaleLock;
      violation->summary += fmt::format(", with {} left behind", violation->clean_up.front());
    }
    return violation;
  }

  // If the same runs with no fault end in this state too, lateness or the replay is to blame, and has its own check.
  bool is_also_reached_unfaulted(Likeness likeness) const {
    // A struck run may have done all of its work or none, and so may each struck retry after it.
    for (std::size_t idle = 0; idle == 0 || scenario_.steps[fault_index_ + idle - 1].fault; ++idle) {
      const auto remove_faults = [&](Scenario& scenario) {
        const auto struck = scenario.steps.begin() + static_cast<std::ptrdiff_t>(fault_index_);
        scenario.steps.erase(struck, struck + static_cast<std::ptrdiff_t>(idle));
        for (std::size_t i = 0; i < scenario.steps.size(); ++i) {
          Step& each = scenario.steps[i];
          each.fault = {};
          const bool stands_for_struck = i >= fault_index_ && each.batch == scenario_.steps[fault_index_].batch;
          if (each.kind == StepKind::Retry || stands_for_struck) each.kind = StepKind::Run;
        }
      };
      if (arises_without(remove_faults, history_, index_, likeness, oracle_)) return true;
    }
    return false;
  }

  Objection failure(const std::string& who, Cause cause) const {
    const Exit& exit = result().exit;
    return Violation{.cause = exit.timed_out ? Cause::Hang : cause,
                     .summary = fmt::format("{} failed ({})", who, describe(exit))};
  }

  Objection change() const {
    return mismatch(result().before, result().after, lasting_differences(*result().before, *result().after, oracle_));
  }

  // Refused: a failure that leaves the state unchanged.
  Objection unless_refused(const std::string& what, Cause if_accepted) const {
    if (result().exit.timed_out) return failure(what, Cause::Hang);
    if (!result().exit.succeeded)
      return saying(change(), what + " failed, but changed the data", Cause::FailedButChanged);
    Objection accepted = change();
    return saying(accepted ? accepted : Violation{}, what + " was not refused", if_accepted);
  }

  // A batch that even a clean run refuses proves nothing, and the scenario can go on only if it left no trace.
  Objection without_reference(const char* why = kNoReference) {
    return result().exit.succeeded || change() ? give_up(why) : std::nullopt;
  }

  Objection fresh() {
    blame("");
    const auto clean = reference();
    if (!clean->succeeded()) return without_reference();
    publish();
    if (!result().exit.succeeded) return failure("The next batch, " + id() + ",", Cause::Stuck);
    return saying(mismatch(clean->last_state(), result().after), "Batch " + id() + " did not reach the clean state");
  }

  Objection replay() {
    blame("replay");
    const std::string what = fmt::format("Running batch {} again{}", id(), is_behind() ? " after newer ones" : "");
    if (!result().exit.succeeded) {
      const bool may_refuse = is_behind() && promises_.on_late == OnLate::Reject;
      return may_refuse ? unless_refused(what, Cause::RerunFails) : failure(what, Cause::RerunFails);
    }
    Objection wrong = saying(mismatch(result().before, result().after), what + " changed the data");
    if (!wrong) wrong = renumbering(*result().before, *result().after, what);
    if (wrong && is_behind()) explain_changes(*wrong, Cause::OldOverwritesNew);
    if (!wrong && !result().notices.empty() && promises_.notices != Delivery::AtLeastOnce) {
      wrong = {.cause = Cause::RepeatedNotice,
               .summary = fmt::format("{} repeated a side effect, in {}", what, result().notices.front())};
    }
    return with_shape(std::move(wrong), *result().before, *result().after, what, oracle_);
  }

  Objection late() {
    blame("late-batch");
    const std::string what = fmt::format("Batch {}, arriving after a newer one,", id());
    if (promises_.on_late == OnLate::Reject) return unless_refused(what, Cause::LateAgainstPromise);
    const auto clean = reference();
    if (!clean->succeeded()) return without_reference();
    publish();
    if (!result().exit.succeeded) return failure(what, Cause::LateAgainstPromise);
    Objection wrong = saying(mismatch(clean->last_state(), result().after), what + " left the wrong data");
    if (wrong) explain_changes(*wrong, Cause::OldOverwritesNew);
    return wrong;
  }

  Objection reuse() {
    blame("id-reuse");
    const auto control = reference();
    if (!control->succeeded()) return without_reference();
    if (same_state(*control->last_state(), *result().before))
      return without_reference("the other content under a reused id gives the same data");
    const std::string what = fmt::format("Other content under the published id {}", id());
    if (!result().exit.succeeded) {
      if (promises_.on_reuse == OnReuse::Replace) return failure(what, Cause::ReuseAgainstPromise);
      return unless_refused(what, Cause::ReuseAgainstPromise);
    }
    const Objection short_of_control = mismatch(control->last_state(), result().after);
    if (same_state(*result().before, *result().after)) {
      return saying(short_of_control, what + " was skipped, and the run reported success", Cause::ReuseIgnored);
    }
    if (short_of_control) return saying(short_of_control, what + " was mixed with the old", Cause::ReuseMixed);
    if (promises_.on_reuse == OnReuse::Reject) return unless_refused(what, Cause::ReuseAgainstPromise);
    publish();
    replaced_ = true;
    return std::nullopt;
  }

  Objection damaged() {
    blame("raw-damage");
    const DamageKind kind = step().damage.kind;
    const std::string what = fmt::format("Batch {}, with {},", id(), describe(kind));
    // With no manifest to say so, a file in a folder may be one that the pipeline never needed.
    const bool may_be_unneeded = oracle_.config().manifest.empty() && result().data_files.size() > 1;
    if (!result().exit.succeeded || (kind != DamageKind::Stray && !may_be_unneeded)) {
      return unless_refused(what, Cause::DamageAccepted);
    }
    const auto clean = reference();
    if (!clean->succeeded()) return give_up(kNoReference);
    publish();
    return saying(mismatch(clean->last_state(), result().after), what + " was published wrong",
                  kind == DamageKind::Stray ? Cause::UnlistedFile : Cause::DamageAccepted);
  }

  const History& history_;
  const Scenario& scenario_;
  const Oracle& oracle_;
  const Promises& promises_;

  Publications published_;
  std::size_t index_ = 0;
  std::size_t fault_index_ = 0;   // The step that left the first batch that awaits a retry.
  bool is_whole_ = true;          // No fault since then has left a reader with partial data.
  bool went_on_ = false;          // Another batch ran before the retry.
  bool outlived_reader_ = false;  // That step did.
  bool replaced_ = false;
  std::string rule_ = kCleanRule;  // Owns the last thing done that a clean run would not do.
  bool stopped_ = false;
  JudgedSteps answer_;
};

}  // namespace

JudgedSteps judge_steps(const History& history, const Oracle& oracle) {
  invariant(history.results.size() == history.scenario.steps.size(), "each step has a result");
  if (strikes_a_one_off_run(history.scenario)) return {judge_one_off_run(history, oracle), 1};
  return StepJudge(history, oracle).judge();
}

Judgement broken_rule(const std::string& rule, const History& history, const Oracle& oracle) {
  Judgement judgement = judge_steps(history, oracle).judgement;
  for (const Violation& violation : judgement.violations) {
    const bool stopped_early = violation.rule != "watermark" && !history.scenario.steps[violation.step].fault &&
                               violation.step + 1 < history.results.size();
    if (stopped_early) judgement.not_judged = fmt::format("an earlier step breaks the rule of `{}`", violation.rule);
  }
  std::erase_if(judgement.violations, [&](const Violation& violation) { return violation.rule != rule; });
  return judgement;
}

}  // namespace rerunproof

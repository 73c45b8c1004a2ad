#include <fmt/core.h>

#include <algorithm>

#include "model/contract_sizes.h"
#include "scenarios/contract/attempts.h"
#include "scenarios/contract/comparison.h"
#include "scenarios/contract/machine.h"
#include "scenarios/mismatch.h"
#include "scenarios/oracles/watermarks.h"

namespace rerunproof::checks {
namespace {
using namespace contract;

using Violations = std::vector<Violation>;

std::optional<Unmet> needs_of_model(const Config& config, const Abilities& /*abilities*/) {
  if (config.certify) return std::nullopt;
  return Unmet{"the config has no `certify` key, which docs/vendors/certification.md describes"};
}

Plan plan_model(const Oracle& oracle, const PlanOptions& options) {
  const Mapping& mapping = *oracle.config().certify;
  // The generated ones come first, since they can shrink and the first of a cause is the one shown.
  Plan plan{.experiments = machine_experiments(mapping, options)};
  for (Experiment& experiment : directed_experiments(mapping, options))
    plan.experiments.push_back(std::move(experiment));
  return plan;
}

// The first difference, blamed on another cause: the same wrong rows break different clauses in different steps.
Violations blamed_on(Cause cause, Violations violations, const std::string& summary) {
  if (violations.size() > 1) violations[0].others = Violations(violations.begin() + 1, violations.end());
  violations.resize(1);
  violations[0].cause = cause;
  violations[0].summary = summary;
  return violations;
}

Violations as_published(const Batch& batch, Violations violations) {
  const std::string summary = fmt::format("Publishing batch {} does not give what the contract asks", batch.id);
  for (Violation& violation : violations) violation.summary = summary;
  return violations;
}

std::string what_it_did(const Exit& exit, std::optional<Outcome> outcome) {
  if (exit.timed_out) return "timed out";
  return outcome ? "signalled " + name_of(*outcome) : fmt::format("exited {} with no clear outcome", exit.status);
}

Cause cause_for(Outcome expected) {
  switch (expected) {
    case Outcome::AlreadyPublished:
      return Cause::WrongReplay;
    case Outcome::Invalid:
      return Cause::InvalidAccepted;
    case Outcome::Conflict:
      return Cause::ConflictMissed;
    case Outcome::Published:
      break;
  }
  return Cause::ValidRefused;
}

// A signal that every success gives says that the publisher skips a replay silently. Version 1 demands a real one.
Mapping with_telling_signals(const Config& config) {
  Mapping mapping = *config.certify;
  const auto replay = mapping.signals.find(Outcome::AlreadyPublished);
  if (mapping.version == 1 || replay == mapping.signals.end() || !replay->second.word.empty()) return mapping;
  const auto is_listed = [&](int status) { return std::ranges::count(replay->second.statuses, status) > 0; };
  if (std::ranges::all_of(config.ok_exit, is_listed)) mapping.signals.erase(replay);
  return mapping;
}

// Follows a history with the model, one step at a time.
class Referee {
 public:
  explicit Referee(const Oracle& oracle)
      : oracle_(oracle), mapping_(with_telling_signals(oracle.config())), model_(mapping_) {}

  Violations judge(const Batch& batch, const Step& step, const StepResult& result) {
    Files files = sealed(batch.files);
    if (step.damage.kind == DamageKind::DropManifest) files.erase(kManifest);
    Warehouse next = model_;
    const Ruling ruling = next.publish(batch.id, files);
    has_had_a_kill_ |= static_cast<bool>(step.fault);
    if (step.fault) return judge_kill(batch, next, result);

    const Exit& exit = result.exit;
    const auto outcome = exit.timed_out ? std::nullopt : outcome_of(mapping_, exit.succeeded, exit.status, exit.output);
    const std::optional<Warehouse> scanned = after_folder_scan(batch, next);
    // The contract lets a publisher refuse an attempt with a stray file.
    if (scanned && outcome == Outcome::Invalid && matches(model_, *result.after)) return {};
    Violations wrong = differences(next, *result.after, oracle_);
    // With no signal for a replay, any success will do.
    const bool is_any_success =
        ruling.outcome == Outcome::AlreadyPublished && !mapping_.signals.contains(ruling.outcome);
    if (wrong.empty() && (is_any_success ? exit.succeeded && !exit.timed_out : outcome == ruling.outcome)) {
      model_ = std::move(next);
      // After a kill, the first run may not have got as far as its notice.
      const bool is_in_ledger = ruling.outcome == Outcome::AlreadyPublished && mapping_.claims(Capability::Ledger);
      if (!is_in_ledger || has_had_a_kill_ || result.notices.empty()) return {};
      return {{.cause = Cause::RepeatedNotice,
               .summary = fmt::format("Running batch {} again repeated a side effect, in {}", batch.id,
                                      result.notices.front())}};
    }
    if (scanned && matches(*scanned, *result.after)) {
      return blamed_on(Cause::UnlistedFile, wrong,
                       fmt::format("Batch {} was published with a file that its manifest does not list", batch.id));
    }
    if (step.kind == StepKind::Run && ruling.outcome == Outcome::Published && outcome == ruling.outcome) {
      return as_published(batch, wrong);
    }
    if (is_any_success && step.kind == StepKind::Run) {
      const std::string summary = fmt::format("Running batch {} again {}", batch.id,
                                              wrong.empty() ? what_it_did(exit, outcome) : "changes the data");
      return blamed_on(mapping_.claims(Capability::Ledger) ? Cause::WrongReplay : Cause::OldOverwritesNew, wrong,
                       summary);
    }
    const std::string summary = fmt::format("{} {} should be {}{}; the publisher {}{}",
                                            step.kind == StepKind::Run ? "Batch" : "The retry of batch", batch.id,
                                            name_of(ruling.outcome), ruling.flaw.empty() ? "" : ", as " + ruling.flaw,
                                            what_it_did(exit, outcome), wrong.empty() ? "" : " and left other data");
    return blamed_on(step.kind == StepKind::Run ? cause_for(ruling.outcome) : Cause::WrongRetry, wrong, summary);
  }

 private:
  bool matches(const Warehouse& model, const State& state) const { return differences(model, state, oracle_).empty(); }

  // Where loading every file of the folder would lead, if that is not where the manifest leads.
  std::optional<Warehouse> after_folder_scan(const Batch& batch, const Warehouse& next) const {
    if (!batch.files.contains(kManifest) || next.ledger() == model_.ledger()) return std::nullopt;
    Files unlisted = batch.files;
    unlisted.erase(kManifest);
    Warehouse scanned = model_;
    scanned.publish(batch.id, sealed(unlisted));
    const Dataset& first = mapping_.datasets.front();
    return scanned.history(first) == next.history(first) ? std::nullopt : std::optional(scanned);
  }

  Violations judge_kill(const Batch& batch, const Warehouse& next, const StepResult& result) {
    if (result.after == result.before || matches(model_, *result.after)) return {};
    const bool is_replay = next.ledger() == model_.ledger();
    model_ = next;
    const Violations wrong = differences(next, *result.after, oracle_);
    if (wrong.empty()) return {};
    // What is wrong even without the kill says nothing about the transaction.
    if (const Violations anyway = differences(next, *result.unfaulted, oracle_); !anyway.empty()) {
      if (!is_replay) return as_published(batch, anyway);
      return blamed_on(Cause::WrongReplay, anyway, fmt::format("Running batch {} again changes the data", batch.id));
    }
    return blamed_on(Cause::PartialState, wrong,
                     fmt::format("A kill left a part of batch {} for readers to see", batch.id));
  }

  const Oracle& oracle_;
  const Mapping mapping_;
  Warehouse model_;
  bool has_had_a_kill_ = false;
};

bool is_large(const Batch& batch) {
  return std::ranges::any_of(batch.files,
                             [](const auto& file) { return std::ranges::count(file.second, '\n') > kFewestRecords; });
}

// Whether a kill left all of its batch or none. The same batch is also published with no kill, and judged there, so
// the model need not work it out again for each point.
bool is_all_or_nothing(const StepResult& result) {
  const auto left = [&](const StatePtr& state) {
    return same_state(*state, *result.after) && same_watermarks(*state, *result.after);
  };
  return left(result.before) || left(result.unfaulted);
}

Judgement judge_model(const History& history, const Oracle& oracle) {
  Referee referee(oracle);
  for (std::size_t index = 0; index < history.results.size(); ++index) {
    const Step& step = history.scenario.steps[index];
    const Batch& batch = history.scenario.batches[step.batch];
    const StepResult& result = history.results[index];
    if (step.fault && history.results.size() == 1 && is_large(batch) && is_all_or_nothing(result)) return held();
    // The contract says nothing of speed.
    if (result.exit.timed_out && is_large(batch)) return not_judged("a large batch timed out; raise `timeout`");
    Violations violations = referee.judge(batch, step, result);
    for (Violation& violation : violations) {
      violation.rule = "model";
      violation.step = index;
    }
    if (!violations.empty()) return {violations};
  }
  return held();
}

}  // namespace

extern const Check kModel = {"model", needs_of_model, plan_model, judge_model};

}  // namespace rerunproof::checks

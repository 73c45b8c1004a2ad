#include "scenarios/faults/continuations.h"

#include <algorithm>

#include "scenarios/invariant.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kSecondKills = 8;
constexpr std::uint64_t kSecondFaults = 2;

Step retry_of(const Step& struck) {
  using enum FaultKind;
  const FaultKind kind = struck.fault.kind;
  invariant(kind != None, "a continuation follows a fault");
  const bool always = kind == Kill || kind == PowerCut || kind == SideEffects || kind == KillReader;
  return {.kind = always ? StepKind::Retry : StepKind::RetryIfFailed, .batch = struck.batch, .stage = struck.stage};
}

std::optional<std::size_t> next_batch_of(const Scenario& scenario) {
  const std::size_t next = std::ranges::max(scenario.steps, {}, &Step::batch).batch + 1;
  return next < scenario.batches.size() ? std::optional(next) : std::nullopt;
}

}  // namespace

bool no_retry(Scenario& /*struck*/, const Config& /*config*/) { return true; }

bool retry(Scenario& struck, const Config& /*config*/) {
  struck.steps.push_back(retry_of(struck.steps.back()));
  return true;
}

bool struck_retry(Scenario& struck, const Config& config) {
  const Fault first = struck.steps.back().fault;
  retry(struck, config);
  struck.steps.back().fault = first.kind == FaultKind::Kill
                                  ? Fault{first.kind, Aim::NewStates, kSecondKills}
                                  : Fault{first.kind, Aim::Few, kSecondFaults, {}, first.lasting, first.loss};
  return retry(struck, config);
}

bool retry_then_next_batch(Scenario& struck, const Config& config) {
  const std::optional<std::size_t> next = next_batch_of(struck);
  if (!next) return false;
  retry(struck, config);
  struck.steps.push_back({.batch = *next});
  return true;
}

bool next_batch_then_retry(Scenario& struck, const Config& config) {
  const std::optional<std::size_t> next = next_batch_of(struck);
  if (!next || config.promises.on_late != OnLate::Apply || config.promises.max_lateness) return false;
  const Step again = retry_of(struck.steps.back());
  struck.steps.insert(struck.steps.end(), {{.batch = *next}, again, {.kind = StepKind::RetryIfFailed, .batch = *next}});
  return true;
}

}  // namespace rerunproof

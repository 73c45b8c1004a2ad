#include <algorithm>

#include "model/target_kind.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {

constexpr std::uint64_t kDroppedRequests = 24;
constexpr std::uint64_t kRefusedRequests = 12;
constexpr std::uint64_t kOutages = 3;
constexpr std::uint64_t kFirstAndLastRequest = 2;

std::optional<Unmet> needs_connection(const Config& config, const Abilities& /*abilities*/) {
  if (has_proxies(config)) return std::nullopt;
  return Unmet{"no target or source is reached through a connection that the harness relays",
               "sources: {api: {http: COMMAND}}"};
}

Plan plan_connection(const Oracle& oracle, const PlanOptions& options) {
  using enum FaultKind;
  const Fault each_kind = {Disconnect, Aim::Spread};
  const Fault ends = {Disconnect, Aim::Few, kFirstAndLastRequest};
  FaultSample sample = {{each_kind, {Unavailable, Aim::Few, kFirstAndLastRequest}}, {ends}, {ends}};
  if (!options.light) {
    // Most clients try again by themselves, so only an outage shows what the pipeline does when they give up.
    sample = {.faults = {{Disconnect, Aim::Spread, kDroppedRequests},
                         {Unavailable, Aim::Spread, kRefusedRequests},
                         {.kind = Disconnect, .aim = Aim::Few, .limit = kOutages, .lasting = true}},
              .elsewhere = {each_kind, {Unavailable, Aim::Spread}},
              .further = {each_kind}};
  }
  Plan plan = retried_faults(oracle, options, StepKind::RetryIfFailed, sample);
  plan.if_none_fires = "the pipeline made no request to a target or a source";
  return plan;
}

// Whether a run that went on after its fault did something twice, as against leaving something out.
bool repeats_work(const Violation& violation, const Point& point, const StepResult& result) {
  const Relation& right = relation_in(*result.unfaulted, violation.relation);
  const Relation& found = relation_in(*result.after, violation.relation);
  if (found.digest == relation_in(*result.before, violation.relation).digest) return false;
  const bool misses_a_delete = point.removes && point.moment == Moment::Before;
  return found.rows > right.rows ? !misses_a_delete : found.rows == right.rows && point.moment == Moment::After;
}

Judgement judge_connection(const History& history, const Oracle& oracle) {
  Judgement judgement = broken_rule("connection", history, oracle);
  for (Violation& violation : judgement.violations) {
    const Fault& fault = history.scenario.steps[violation.step].fault;
    if (!fault || (violation.cause != Cause::FalseSuccess && violation.cause != Cause::DoubledRows)) continue;
    const bool repeats = repeats_work(violation, fault.point, history.results[violation.step]);
    violation.cause = repeats ? Cause::RepeatedRequest : Cause::IgnoredFailure;
    violation.summary = "After " + describe(fault.kind) + " the run " +
                        (repeats ? "did some of its work twice" : "went on") + ", and reported success";
  }
  return judgement;
}

}  // namespace

extern const Check kConnection = {.id = "connection",
                                  .needs = needs_connection,
                                  .plan = plan_connection,
                                  .judge = judge_connection,
                                  .phase = Phase::Samples};

}  // namespace rerunproof::checks

#include "scenarios/causes/flaw.h"

#include <algorithm>

#include "scenarios/causes/diagnosis.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/oracles/watermarks.h"

namespace rerunproof {
namespace {

// Whether the cause is what any pipeline shows that is unsafe to run twice, as against a flaw of its own.
bool may_follow_from_a_rerun(Cause cause) {
  constexpr Cause others[] = {Cause::ReuseMixed,     Cause::Race,       Cause::OrphanRace,   Cause::RepeatedRequest,
                              Cause::OtherPartition, Cause::DoubledKey, Cause::StaleVersion, Cause::LeftoverRows,
                              Cause::RebuildDiffers, Cause::Stuck,      Cause::ChunkBoundary};
  return is_told_by_rows(cause) || std::ranges::count(others, cause) > 0;
}

bool does_the_same_harm(const Violation& rerun, const Evidence& evidence) {
  if (rerun.cause == Cause::RerunFails) return evidence.cause() == Cause::Stuck;
  const RowDiff& diff = evidence.diff;
  const auto is_alike = [&](const Violation& each) {
    if (each.relation != evidence.violation.relation || !is_told_by_rows(each.cause)) return false;
    if (each.cause == Cause::DoubledRows) return diff.extra > diff.missing;
    return each.cause == Cause::LostRows ? diff.missing > diff.extra : diff.missing == diff.extra;
  };
  return is_alike(rerun) || std::ranges::any_of(rerun.others, is_alike);
}

// The flaw of a plain rerun, if that already does this harm with no fault, overlap or awkward batch.
std::optional<std::string> flaw_of_plain_rerun(const Evidence& evidence) {
  for (const bool oldest : {false, true}) {
    for (const Violation& rerun : evidence.plain_rerun(oldest).value_or(std::vector<Violation>())) {
      if (does_the_same_harm(rerun, evidence)) return finding_key(rerun);
    }
  }
  return std::nullopt;
}

// Whether it went wrong from a state that one transaction would never have left.
bool follows_a_half_finished_run(const Evidence& evidence) {
  const Cause cause = evidence.cause();
  const bool may_follow = is_told_by_rows(cause) || cause == Cause::Stuck || cause == Cause::MissingKeys ||
                          cause == Cause::WatermarkAhead || cause == Cause::ChunkBoundary;
  const std::optional<StruckStep> fault = evidence.struck();
  return may_follow && fault && fault->result.unfaulted && !fault->result.exit.succeeded &&
         !fault->result.after->unreadable && !leaves_old_or_new(fault->step, fault->result, evidence.oracle);
}

// The table that holds the watermark has a row for each of its bounds.
bool is_a_rewound_watermark(const Evidence& evidence) {
  const StepResult& result = evidence.result();
  return is_told_by_rows(evidence.cause()) && !result.before->unreadable && !result.after->unreadable &&
         watermark_rewind(*result.before, *result.after) &&
         relation_in(*result.before, evidence.violation.relation).rows == result.before->watermark.size();
}

}  // namespace

std::string flaw_of(const Evidence& evidence) {
  const Violation& violation = evidence.violation;
  const auto named = [&](Cause cause) {
    return finding_key({.cause = cause, .relation = violation.relation, .expected = violation.expected});
  };
  const std::string half_finished = finding_key({.cause = Cause::PartialState});
  if (evidence.cause() == Cause::PartialState) return half_finished;
  if (is_a_rewound_watermark(evidence)) return finding_key({.cause = Cause::WatermarkRewinds});
  if (may_follow_from_a_rerun(evidence.cause()) && violation.fix.empty()) {
    if (const std::optional<std::string> flaw = flaw_of_plain_rerun(evidence)) return *flaw;
  }
  if (follows_a_half_finished_run(evidence)) {
    if (evidence.place_of_lost_rows() == LostPlace::AtNewest) return named(Cause::Lookback);
    // Where commits in parts are meant, each relation has a way of its own to resume.
    const bool is_meant = evidence.oracle.config().waive.contains("atomicity");
    return is_meant ? named(Cause::WatermarkAhead) : half_finished;
  }
  return named(evidence.cause());
}

}  // namespace rerunproof

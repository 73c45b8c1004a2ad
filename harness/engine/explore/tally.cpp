#include "engine/explore/tally.h"

#include <algorithm>
#include <iterator>

#include "scenarios/invariant.h"

namespace rerunproof {
namespace {

constexpr std::size_t kExamplesKept = 3;
constexpr unsigned kPlaceShift = 28;
constexpr unsigned kRoundShift = 48;

}  // namespace

std::uint64_t order_of(Round round, std::uint64_t place, std::uint64_t point) {
  invariant(place >> (kRoundShift - kPlaceShift) == 0 && point >> kPlaceShift == 0, "a scenario's order fits its bits");
  return static_cast<std::uint64_t>(round) << kRoundShift | place << kPlaceShift | point;
}

void add_judgement(CheckTally& tally, const Judgement& judgement, const Experiment& experiment, std::uint64_t order) {
  for (const std::string& remark : judgement.remarks) {
    if (std::ranges::count(tally.notes, remark) == 0) tally.notes.push_back(remark);
  }
  if (!judgement.is_judged()) {
    ++tally.not_judged;
    tally.why_not_judged.insert(*judgement.not_judged);
    if (judgement.unmet && (!tally.unmet || judgement.unmet->reason < tally.unmet->reason))
      tally.unmet = judgement.unmet;
    return;
  }
  ++tally.cases;
  std::set<std::string> keys;
  for (const Violation& violation : judgement.violations) {
    const std::string key = finding_key(violation);
    if (!keys.insert(key).second) continue;
    Suspect& suspect = tally.suspects[key];
    ++suspect.scenarios;
    suspect.keeps_row_count |= violation.expected && violation.actual &&
                               relation_in(*violation.expected, violation.relation).rows ==
                                   relation_in(*violation.actual, violation.relation).rows;
    suspect.relations.merge(relations_in(violation));
    const Reruns reruns = reruns_in(violation, experiment.scenario);
    suspect.reruns.after_first_run |= reruns.after_first_run;
    suspect.reruns.after_publishing |= reruns.after_publishing;
    if (suspect.examples.empty() || order < suspect.examples.begin()->first) suspect.summary = violation.summary;
    suspect.examples.emplace(order, experiment);
    if (suspect.examples.size() > kExamplesKept) suspect.examples.erase(std::prev(suspect.examples.end()));
  }
}

}  // namespace rerunproof

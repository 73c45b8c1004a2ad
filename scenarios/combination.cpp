#include "scenarios/combination.h"

#include <algorithm>

#include "scenarios/invariant.h"

namespace rerunproof {

void combine(Plan& plan, const Combination& row, const Oracle& oracle, const PlanOptions& options) {
  using Kind = StruckRun::Kind;
  const FaultSample sample = row.faults(options);
  invariant(!sample.faults.empty(), "a row has a fault");
  const auto add = [&](const StruckRun& run, const Fault& fault) {
    Scenario scenario = run.with(fault);
    if (!row.continuation(scenario, oracle.config())) return;
    plan.experiments.push_back(
        {.scenario = std::move(scenario), .timeline = row.is_charted ? run.name : "", .follow_ups = row.follow_ups});
  };

  const Kind usual = usual_run(oracle).kind;
  std::vector<StruckRun> sharing;
  std::size_t turn = options.seed;
  for (const Workload workload : row.workloads) {
    for (const StruckRun& run : workload(oracle, options)) {
      if (run.kind == Kind::Other && !options.exhaustive) {
        invariant(!sample.paired.empty(), "faults that strike other workloads have a sample for them");
        add(run, sample.paired[turn++ % sample.paired.size()]);
      } else if (run.kind == Kind::Further && !sample.further.empty() && !options.exhaustive) {
        sharing.push_back(run);
      } else {
        for (const Fault& fault : sample.elsewhere.empty() || run.kind == usual ? sample.faults : sample.elsewhere)
          add(run, fault);
      }
    }
  }
  for (std::size_t i = 0; !sharing.empty() && i < std::max(sharing.size(), sample.further.size()); ++i)
    add(sharing[i % sharing.size()], sample.further[i % sample.further.size()]);
  if (std::ranges::count(row.workloads, &struck_runs) > 0)
    std::ranges::copy(notes_on_struck_runs(oracle, options), std::back_inserter(plan.notes));
}

}  // namespace rerunproof

#include <algorithm>

#include "scenarios/mismatch.h"
#include "scenarios/records/audit.h"
#include "scenarios/records/directed.h"
#include "scenarios/records/lookback.h"
#include "scenarios/records/render.h"

namespace rerunproof::checks {
namespace {
using namespace records;

std::optional<Unmet> needs_of_completeness(const Config& config, const Abilities& /*abilities*/) {
  if (config.records && !config.records->table.empty()) return std::nullopt;
  return Unmet{"the config names no table that should hold each key once", "records: {key: [COLUMN], table: TABLE}"};
}

Plan plan_completeness(const Oracle& oracle, const PlanOptions& options) {
  return plan_or_skip([&]() -> Plan {
    const Config& config = oracle.config();
    const TableAudit table_must_be_found(oracle);
    Plan plan{.experiments = {{oracle.clean_run().scenario}}};
    Source source;
    try {
      source = source_for(oracle);
    } catch (const CannotGenerate& reason) {
      plan.notes.push_back(std::string("Only the samples were judged: ") + reason.what() + ".");
      return plan;
    }
    const auto convert = [&config, profile = source.profile](const DraftSeries& draft) {
      return Experiment{.scenario = clean_scenario(after_samples(config, batches_of(*profile, draft))),
                        .shapes = shapes_in(*profile, draft)};
    };
    const auto convert_on_time = [convert, profile = source.profile](const DraftSeries& draft) {
      return convert(on_time(*profile, draft));
    };
    // The cases of `rebatch`, so that the two share their runs. A flaw that needs no lateness is shown without any.
    PlanOptions first_only = options;
    first_only.cases = 1;
    for (const std::vector<Experiment>& some : {draw_experiments(source, convert_on_time, first_only, "rebatch"),
                                                draw_experiments(source, convert, options, "rebatch"),
                                                directed_experiments(source, convert, oracle, options)}) {
      plan.experiments.insert(plan.experiments.end(), some.begin(), some.end());
    }
    plan.notes = source.notes;
    return plan;
  });
}

// How many steps have a right answer: those before the first that failed, unless that only refused a batch with no
// news.
std::size_t steps_with_an_answer(const History& history, const Profile& profile, const Oracle& oracle) {
  std::size_t count = 0;
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const StepResult& result = history.results[step];
    const Batch& batch = history.scenario.batches[history.scenario.steps[step].batch];
    if (result.after->unreadable) break;
    if (result.exit.succeeded) {
      count = step + 1;
    } else if (!same_state(*result.before, *result.after) || !records_in(batch, profile.samples, oracle).empty()) {
      break;
    }
  }
  return count;
}

Judgement judge_completeness(const History& history, const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  const bool is_generated = history.results.size() > profile->batches.size();
  const std::size_t count = steps_with_an_answer(history, *profile, oracle);
  if (is_generated && count <= profile->batches.size())
    return not_judged("the pipeline does not take the generated batch");

  const TableAudit audit(oracle);
  Answer answer(*profile);
  for (std::size_t step = 0; step < count; ++step) {
    if (!history.results[step].exit.succeeded) continue;
    answer.add(history.scenario.batches[history.scenario.steps[step].batch], oracle);
    // Every story of a generated scenario shows in its last state.
    if (is_generated && step + 1 < count) continue;
    std::optional<Violation> violation = audit.audit(*history.results[step].after, answer);
    if (!violation) continue;
    violation->rule = "completeness";
    violation->step = step;
    return violated(*violation);
  }
  return held();
}

}  // namespace

extern const Check kCompleteness = {.id = "completeness",
                                    .needs = needs_of_completeness,
                                    .plan = plan_completeness,
                                    .judge = judge_completeness,
                                    .refine = records::diagnose_lookback};

}  // namespace rerunproof::checks

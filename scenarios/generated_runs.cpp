#include "scenarios/generated_runs.h"

#include "scenarios/mismatch.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/source.h"

namespace rerunproof {

std::vector<Experiment> generated_runs(const Oracle& oracle, const PlanOptions& options,
                                       const std::function<void(Scenario&)>& adapt) {
  using namespace records;
  try {
    const Source source = source_for(oracle);
    const auto convert = [&config = oracle.config(), profile = source.profile, adapt](const DraftSeries& draft) {
      Experiment experiment{.scenario = clean_scenario(after_samples(config, batches_of(*profile, draft))),
                            .shapes = shapes_in(*profile, draft)};
      adapt(experiment.scenario);
      return experiment;
    };
    return draw_experiments(source, convert, options, "rebatch");
  } catch (const CannotGenerate&) {
    return {};
  }
}

bool refused_an_empty_batch(const History& history, std::size_t step, const Oracle& oracle) {
  const StepResult& result = history.results[step];
  const Batch& batch = history.scenario.batches[history.scenario.steps[step].batch];
  return !result.exit.succeeded && !batch.files.empty() && same_state(*result.before, *result.after) &&
         records::records_in(batch, records::profile_of(oracle)->samples, oracle).empty();
}

}  // namespace rerunproof

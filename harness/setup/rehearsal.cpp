#include "setup/rehearsal.h"

#include "explore/scenario_runner.h"
#include "model/text.h"

namespace rerunproof {

void rehearse(const std::string& script, const TargetSpec& target) {
  const TempFolder project;
  const Config config{.folder = project.path(), .run = {{script}, true}, .targets = {target}, .batches = {{"1"}}};
  WorkerPool pool(config, {.jobs = 1});
  RunCache runs(pool, RunCache::Mode::Sweeping, {});
  const StepTrace moment = perform(runs, clean_scenario(sample_batches(config)), true).steps.front();
  if (!moment.result.exit.succeeded)
    throw Doubt("a test command failed: " + std::string(trim(moment.result.exit.output)));
  if (const StatePtr state = runs.state_of(moment.after); state->unreadable) throw Doubt(*state->unreadable);
}

}  // namespace rerunproof

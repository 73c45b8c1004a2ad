#include "setup/rehearsal.h"

#include "engine/exec/process_executor.h"
#include "model/error.h"
#include "model/text.h"

namespace rerunproof {

void rehearse(const std::string& script, const TargetSpec& target) {
  const TempFolder project;
  const Config config{.folder = project.path(), .run = {{script}, true}, .targets = {target}, .batches = {{"1"}}};
  ProcessExecutor executor(config, {.jobs = 1});
  const ReadOptions reading;
  const Run run = executor.run({*executor.snapshot().first_world, {}, reading, config.timeout});
  if (!run.exit.succeeded) throw Doubt("a test command failed: " + std::string(trim(run.exit.output)));
  if (const State state = executor.read(*run.after, reading); state.unreadable) throw Doubt(*state.unreadable);
}

}  // namespace rerunproof

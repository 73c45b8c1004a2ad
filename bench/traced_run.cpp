// Prints the seconds that each of several runs of a command takes under the supervisor, which stops at every point.
// A recorded run also keeps the files and the databases' keys at each point, as for a sweep.
#include <fmt/core.h>

#include <filesystem>

#include "config/load.h"
#include "engine/exec/process_executor.h"

int main(int argc, char** argv) {
  using namespace rerunproof;
  if (argc < 5) {
    fmt::print(stderr, "usage: traced-run traced|recorded TIMES DATABASE COMMAND ARG...\n");
    return 2;
  }
  const Config config =
      config_for_command({argv + 4, argv + argc}, {{"sqlite", argv[3]}}, std::filesystem::current_path());
  ProcessExecutor executor(config, {.jobs = 1});
  const Invocation invocation;
  const ReadOptions reading;
  const Recording recording = std::string_view(argv[1]) == "recorded" ? Recording::Kills : Recording::None;
  for (int left = std::stoi(argv[2]); left > 0; --left) {
    const Run run = executor.run({.world = *executor.snapshot().first_world,
                                  .invocation = invocation,
                                  .reading = reading,
                                  .timeout = config.timeout,
                                  .recording = recording});
    if (!run.exit.succeeded || (run.sweep && !run.sweep->trusted)) {
      fmt::print(stderr, "traced-run: the command failed, or could not be recorded:\n{}", run.exit.output);
      return 1;
    }
    fmt::print("{}\n", std::chrono::duration<double>(run.took).count());
  }
}

#include "cli/inspected.h"

#include <filesystem>

#include "cli/own_files.h"
#include "cli/project.h"
#include "engine/explore/config_inspection.h"
#include "engine/targets/parse_target.h"
#include "scenarios/check.h"
#include "support/parallel.h"

namespace rerunproof::cli {

std::unique_ptr<Inspection> inspect(const std::string& argument, const std::vector<std::string>& ignored) {
  const bool runs_cleanly = argument.starts_with("run:");
  std::error_code unreachable;
  if (!(runs_cleanly || argument.starts_with("config:")) || std::filesystem::exists(argument, unreachable))
    return std::make_unique<TargetInspection>(parse_target(argument), std::set(ignored.begin(), ignored.end()));
  const std::string file = argument.substr(argument.find(':') + 1);
  const Config config =
      open_project({.path = file.empty() ? kDefaultConfig : file, .ignore = ignored}, check_ids()).config;
  const ExecutorOptions options{1, own_output(config, kDefaultOut)};
  return runs_cleanly ? inspect_after_clean_run(config, options) : inspect_as_found(config, options);
}

int off_the_main_thread(const std::function<int()>& command) {
  int status = 0;
  parallel_for(1, 1, [&](std::size_t /*only*/) { status = command(); });
  return status;
}

}  // namespace rerunproof::cli

#include "cli/project.h"

#include "cli/secret_references.h"
#include "config/load.h"
#include "engine/targets/parse_target.h"
#include "model/error.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;

Config open_config(const fs::path& file, const std::vector<std::string>& check_ids) {
  Config config = load_config(file, check_ids);
  SecretReferences(config.folder).fill(config);
  learn_secrets_of(config);
  return config;
}

Project open_project(CaseProject source, const std::vector<std::string>& check_ids) {
  Config config;
  if (source.command.empty()) {
    config = open_config(source.path, check_ids);
  } else {
    SecretReferences(source.path).fill(source);
    std::vector<TargetSpec> targets;
    for (const std::string& target : source.targets) targets.push_back(parse_target(target));
    config = config_for_command(source.command, std::move(targets), source.path);
    // A case must find the same target from any folder, and once the file has gone.
    source.targets.clear();
    for (const TargetSpec& target : config.targets) source.targets.push_back(target.kind + ":" + target.location);
    learn_secrets_of(config);
  }
  for (const std::string& name : source.ignore) config.ignore.emplace(name, "named by --ignore");
  source.path = fs::weakly_canonical(fs::absolute(source.path));
  return {std::move(config), std::move(source)};
}

}  // namespace rerunproof::cli

#include "cli/project.h"

#include "config/load.h"
#include "engine/targets/parse_target.h"
#include "model/error.h"
#include "model/target_kind.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;

Project open_project(CaseProject source, const std::vector<std::string>& check_ids) {
  Config config;
  if (source.command.empty()) {
    config = load_config(source.path, check_ids);
  } else {
    std::vector<TargetSpec> targets;
    for (const std::string& target : source.targets) targets.push_back(parse_target(target));
    config = config_for_command(source.command, std::move(targets), source.path);
    // A case must find the same target from any folder, and once the file has gone.
    source.targets.clear();
    for (const TargetSpec& target : config.targets) {
      const bool is_secret = kind_of(target).has_secret_location();
      source.targets.push_back(target.kind + ":" + (is_secret ? without_password(target.location) : target.location));
    }
    for (std::string& word : source.command) word = with_passwords_starred(word);
  }
  for (const std::string& name : source.ignore) config.ignore.emplace(name, "named by --ignore");
  source.path = fs::weakly_canonical(fs::absolute(source.path));
  return {std::move(config), std::move(source)};
}

}  // namespace rerunproof::cli

#include "setup/dbt_profile.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <regex>

#include "model/error.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "setup/dbt_manifest.h"

namespace rerunproof {
namespace {

std::string variable_or(const std::string& name, const std::string& otherwise) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : otherwise;
}

// A flag outranks its variable.
std::string dbt_option(const Command& command, const std::vector<std::string>& flags, const char* variable,
                       const std::string& otherwise) {
  const std::vector<std::string>& words = command.words;
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const std::string& flag : flags) {
      if (words[i] == flag && i + 1 < words.size()) return words[i + 1];
      if (words[i].starts_with(flag + "=")) return words[i].substr(flag.size() + 1);
    }
  }
  return variable_or(variable, otherwise);
}

// Of Jinja, only a lone env_var() is worked out.
std::string profile_text(const YAML::Node& node) {
  static const std::regex call(R"(\s*\{\{\s*env_var\(\s*['"](\w+)['"]\s*(,\s*['"]([^'"]*)['"]\s*)?\)\s*\}\}\s*)");
  const std::string text = node.as<std::string>("");
  std::smatch match;
  return text.size() < 1000 && std::regex_match(text, match, call) ? variable_or(match[1], match[3]) : text;
}

std::string warehouse_of(const YAML::Node& output) {
  const std::string path = profile_text(output["path"]);
  return path.starts_with("md:") || path.starts_with("motherduck:") ? "MotherDuck" : profile_text(output["type"]);
}

// Those that the command may run on. None if the files do not say, in which case dbt tells what is wrong with them.
std::vector<std::string> warehouses_in_profile(const Config& config) {
  const std::filesystem::path folder = config.folder;
  const std::string usual = std::filesystem::exists(folder / "profiles.yml") ? "." : variable_or("HOME", "") + "/.dbt";
  try {
    const std::string own = profile_text(YAML::LoadFile(folder / "dbt_project.yml")["profile"]);
    const YAML::Node profiles =
        YAML::LoadFile(folder / dbt_option(config.run, {"--profiles-dir"}, "DBT_PROFILES_DIR", usual) / "profiles.yml");
    const YAML::Node profile = profiles[dbt_option(config.run, {"--profile"}, "DBT_PROFILE", own)];
    const std::string target =
        dbt_option(config.run, {"--target", "-t"}, "DBT_TARGET", profile_text(profile["target"]));
    // A script may choose any output.
    const bool is_known = is_dbt(config.run) && profile["outputs"][target].IsDefined();
    std::vector<std::string> warehouses;
    for (const auto& output : profile["outputs"]) {
      if (!is_known || profile_text(output.first) == target) warehouses.push_back(warehouse_of(output.second));
    }
    return warehouses;
  } catch (const YAML::Exception&) {
    return {};
  }
}

void refuse_cloud_warehouse(const Config& config) {
  std::vector<std::string> warehouses = warehouses_in_profile(config);
  const std::string name = "target/manifest.json";
  const std::filesystem::path manifest = std::filesystem::path(config.folder) / name;
  if (warehouses.empty() && std::filesystem::exists(manifest)) warehouses = {read_dbt_manifest(manifest, name).adapter};
  const auto may_be_local = [](const std::string& type) {
    return type.empty() || type == "mariadb" || type.find('{') != std::string::npos ||
           find_target_kind(type) != nullptr;
  };
  if (warehouses.empty() || std::ranges::any_of(warehouses, may_be_local)) return;
  throw UsageError(
      fmt::format("this dbt project runs on {}, and rerunproof has no throwaway server for that. Give the profile a "
                  "DuckDB or PostgreSQL output and run `rerunproof init -- dbt build --target NAME`, or see "
                  "docs/your-stack.md#snowflake",
                  warehouses.front()));
}

}  // namespace

bool is_dbt(const Command& command) {
  return !command.is_script && std::filesystem::path(command.words.front()).filename() == "dbt";
}

void prepare_for_dbt(Config& config) {
  if (!std::filesystem::exists(std::filesystem::path(config.folder) / "dbt_project.yml")) return;
  if (config.targets.empty()) refuse_cloud_warehouse(config);
  for (TargetSpec& target : config.targets) target.server.rows = !target.server.copy.empty();
}

}  // namespace rerunproof

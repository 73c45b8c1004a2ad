#include "config/values.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/paths.h"
#include "config/placeholders.h"
#include "config/sources.h"
#include "model/target_kind.h"
#include "model/text.h"

namespace rerunproof {

std::string why_valueless(const std::string& name, const Config& config) {
  const auto is_server = [](const TargetSpec& target) { return kind_of(target).is_server(); };
  if (name == "dsn" && std::none_of(config.targets.begin(), config.targets.end(), is_server)) {
    return "{dsn} has no value without a target on a database server";
  }
  if (name == "raw" && config.raw.empty()) return "{raw} has no value without 'extract' and 'raw'";
  for (const BatchSpec& batch : config.batches) {
    if (name != "input" || !batch.input.empty()) continue;
    return fmt::format("{{input}} has no value, as batch '{}' has no input; give it one under 'batches'", batch.id);
  }
  return "";
}

void allow_placeholders(const Field& field, const std::string& text, const std::vector<std::string>& allowed) {
  for (const std::string& name : placeholders_in(text)) {
    if (std::ranges::count(allowed, name) > 0) continue;
    field.refuse(fmt::format("{{{}}} has no value here{}", name,
                             allowed.empty() ? "" : "; only {" + join(allowed, "}, {") + "} do"));
  }
}

void require_values(const Field& field, const std::string& text, const Config& config,
                    const std::vector<std::string>& allowed) {
  allow_placeholders(field, text, allowed);
  require_known_sources(field, text, config);
  for (const std::string& name : placeholders_in(text)) {
    if (const std::string why = why_valueless(name, config); !why.empty()) field.refuse(why);
  }
}

Command command_in(const Field& field, const Config& config, const std::vector<std::string>& allowed) {
  Command command = field.command();
  for (const std::string& word : command.words) require_values(field, word, config, allowed);
  // A script that cannot be filled in fails now, with its line.
  if (placeholders_in(join(command.words, " ")).empty()) return command;
  blaming(field, [&] { return argv_of(command, {{"batch", config.batches.front().id}}); });
  return command;
}

std::string exact_path(const Field& field, const Config& config) {
  if (field.text().find('*') != std::string::npos) field.refuse("takes files and folders, not patterns");
  const std::string written = field.text();
  std::string path = blaming(field, [&] { return written_path(written, config.folder); });
  allow_placeholders(field, path, {});
  return path;
}

}  // namespace rerunproof

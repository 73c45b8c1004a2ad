#include "config/other_paths.h"

#include <fmt/core.h>

#include "config/paths.h"
#include "config/values.h"
#include "model/target_kind.h"
#include "model/urls.h"

namespace rerunproof {
namespace {

void refuse_covering(const Field& field, const Config& config, const std::string& entry, const std::string& what,
                     const std::string& covered, const std::string& effect) {
  if (covered.empty() || !covers(entry, covered, config.folder)) return;
  field.refuse(fmt::format("'{}' covers {} '{}', {}", entry, what, covered, effect));
}

void refuse_covering_targets(const Field& field, const Config& config, const std::string& entry,
                             const std::string& effect) {
  for (const TargetSpec& target : config.targets) {
    for (const std::string& place : disk_paths(target))
      refuse_covering(field, config, entry, "the target", place, effect);
    if (!is_on_disk(target)) continue;
    const TargetKind& kind = kind_of(target);
    std::vector<std::string> parts = kind.companions;
    if (!kind.marker_folder.empty()) parts.push_back("/" + kind.marker_folder);
    for (const std::string& part : parts) {
      refuse_covering(field, config, entry, "the target's own", target.location + part, effect);
    }
  }
}

}  // namespace

void read_other_paths(const Field& top, Config& config) {
  for (const Field& item : top.items_of("side_effects")) {
    if (const std::string url = item.text(); is_web_url(url)) {
      blaming(item, [&] { return parse_url(url); });
      config.webhooks.push_back(url);
      config.side_effects.push_back(notice_file_of(url));
      continue;
    }
    config.side_effects.push_back(exact_path(item, config));
    refuse_covering_targets(item, config, config.side_effects.back(), "which is data and no side effect");
  }
  const std::string effect = "so no fault would strike there";
  for (const Field& item : top.items_of("scratch")) {
    const std::string entry = exact_path(item, config);
    refuse_covering_targets(item, config, entry, effect);
    refuse_covering(item, config, entry, "the raw folder", config.raw, effect);
    for (const std::string& other : config.side_effects)
      refuse_covering(item, config, entry, "the side effect", other, effect);
    config.scratch.push_back(entry);
  }
  for (const Field& item : top.items_of("passthrough")) {
    const std::string entry = exact_path(item, config);
    const std::string harm = "which would then be changed for real";
    refuse_covering_targets(item, config, entry, harm);
    refuse_covering(item, config, entry, "the raw folder", config.raw, harm);
    for (const std::string& other : config.side_effects)
      refuse_covering(item, config, entry, "the side effect", other, harm);
    for (const BatchSpec& batch : config.batches) refuse_covering(item, config, entry, "the input", batch.input, harm);
    for (const TargetSpec& target : config.targets) {
      for (const std::string& place : disk_paths(target)) {
        if (covers(place, entry, config.folder))
          item.refuse(fmt::format("'{}' lies in the target '{}', {}", entry, place, harm));
      }
    }
    config.passthrough.push_back(entry);
  }
}

}  // namespace rerunproof

#include "config/targets.h"

#include <algorithm>

#include "config/keys.h"
#include "config/paths.h"
#include "config/servers.h"
#include "config/values.h"
#include "model/buckets.h"
#include "model/target_kind.h"

namespace rerunproof {
namespace {

void read_command_paths(const Field& field, const Config& config, TargetSpec& target) {
  field.allow_only(config_keys::kCommandTarget);
  const auto paths = field.find("paths");
  if (!paths) return;
  for (const Field& item : paths->items()) {
    exact_path(item, config);
    target.paths.push_back(blaming(item, [&] { return target_path({target.kind, item.text()}, config.folder); }));
  }
  if (target.paths.empty()) paths->refuse("needs at least one file or folder");
  for (const char* key : {"snapshot", "restore", "discard"}) {
    if (const auto other = field.find(key)) other->refuse("has no use beside 'paths', which rerunproof resets itself");
  }
}

void read_command_target(const Field& field, const Config& config, TargetSpec& target) {
  const Field relations = field.require("relations", "{orders: ./print-orders}");
  for (const Field& entry : relations.entries())
    target.relations[entry.key()] = command_in(entry, config, kOutsideBatches);
  if (target.relations.empty()) relations.refuse("needs at least one relation");
  if (const auto snapshot = field.find("snapshot")) target.snapshot = command_in(*snapshot, config, kOutsideBatches);
  if (const auto restore = field.find("restore")) target.restore = command_in(*restore, config, kOutsideBatches);
  if (const auto discard = field.find("discard")) target.discard = command_in(*discard, config, kOutsideBatches);
}

}  // namespace

void read_targets(const Field& top, Config& config) {
  const Field targets = top.require("targets", "[{sqlite: warehouse.db}]");
  for (const Field& item : targets.items()) {
    if (item.node().kind == YamlNode::Kind::Scalar) item.refuse("give a kind and a place, as in 'sqlite: app.db'");
    item.allow_only(config_keys::kTarget);
    if (item.entries().size() != 1) item.refuse("each target has one kind; start each on its own line with '- '");
    const Field field = item.entries().front();
    TargetSpec target{.kind = field.key()};
    if (kind_of(target).has_location()) {
      target.location = kind_of(target).is_server() ? read_server(field, target.server) : field.text();
      if (is_on_disk(target)) {
        target.location = blaming(field, [&] { return target_path(target, config.folder); });
        allow_placeholders(field, target.location, {});
      }
      if (is_in_a_bucket(target)) {
        target.location = blaming(field, [&] { return bucket_location(target); });
        allow_placeholders(field, target.location, {});
      }
      if (std::count(config.targets.begin(), config.targets.end(), target) > 0) field.refuse("is listed twice");
    } else {
      read_command_paths(field, config, target);
    }
    config.targets.push_back(std::move(target));
  }
  if (config.targets.empty()) targets.refuse("needs at least one target");
}

void read_target_commands(const Field& top, Config& config) {
  const std::vector<Field> targets = top.items_of("targets");
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!kind_of(config.targets[i]).has_location())
      read_command_target(targets[i].entries().front(), config, config.targets[i]);
  }
}

}  // namespace rerunproof

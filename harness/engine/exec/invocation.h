#pragma once

#include <string>

#include "config/placeholders.h"
#include "model/scenario.h"

namespace rerunproof {

// One of the config's commands, with all that it is told.
struct Invocation {
  Stage stage = Stage::Run;
  Placeholders values;  // Without {workspace} and {dsn}, which belong to the worker.
  Duration clock_offset{0};
  std::string time_zone;

  Digest digest() const {
    DigestBuilder parts;
    parts.add(static_cast<std::uint64_t>(stage)).add(static_cast<std::uint64_t>(clock_offset.count())).add(time_zone);
    for (const auto& [name, value] : values) parts.add(name).add(value);
    return parts.finish();
  }
};

}  // namespace rerunproof

#pragma once

#include <string>

#include "config/field.h"

namespace rerunproof {

// The config's `sources`.
void read_sources(const Field& top, Config& config);

// Refuses a {source.NAME} that names none of them. In a config with no sources, such text is no placeholder.
void require_known_sources(const Field& field, const std::string& text, const Config& config);

}  // namespace rerunproof

#pragma once

#include <string>

#include "engine/exec/run_notes.h"
#include "model/config.h"

namespace rerunproof {

// The config for a first run. If no target is named and the project's `text` speaks of PostgreSQL, it gets a throwaway
// server, so that the run does not reach the user's own.
Config with_postgres_if_mentioned(Config config, const std::string& text);

// Makes such a server a target, unless the config has one.
void add_postgres_target(Config& config);

// What to do about a server that the command reached or tried to, by what the harness saw and what it printed.
std::string postgres_hint(const Config& config, const RunNotes& notes, const std::string& output);

}  // namespace rerunproof

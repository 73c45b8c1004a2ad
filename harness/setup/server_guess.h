#pragma once

#include <string>

#include "engine/exec/run_notes.h"
#include "setup/draft.h"
#include "setup/survey.h"

namespace rerunproof {

// The config for a first run. If no target is named and the project's `text` speaks of PostgreSQL, it gets a throwaway
// server at once, since the command may look for it in the PG* variables.
Config with_postgres_if_mentioned(Config config, const std::string& text);

// Gives each database that a run was refused a throwaway server. False if there was none.
bool add_refused_databases(Config& config, const RunNotes& notes);

// Adds the servers that the run wrote to as targets.
void add_written_servers(Config& config, const Survey& survey);
// Adds the other servers that it used, and the URLs that it sent notices to, if the project's `text` names them.
void add_other_servers(Draft& draft, const Survey& survey, const std::string& text);

// If a throwaway server has answered that a table is missing, whole sentences on how to give it that.
std::string advice_on_tables(const Config& config, const RunNotes& notes);

}  // namespace rerunproof

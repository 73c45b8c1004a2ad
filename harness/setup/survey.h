#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/exec/executor.h"
#include "engine/exec/failed_run.h"
#include "setup/dbt_manifest.h"

namespace rerunproof {

// The most that happened to a database server: a client came, `setup` gave it rows, or the command changed it.
enum class ServerUse { None, Client, Setup, Run };

// What one run of a command left. Paths are relative to the workspace, and may lead out of it.
struct Survey {
  std::vector<std::string> written;  // Files that it made or changed, and that are still there.
  std::set<std::string> exported;    // Those of them that hold records, and are no input that it put away.
  std::vector<std::string> read;     // The files of the project that it opened, and did not change.
  std::vector<std::string> inputs;   // Those of them that are its data, the largest first.
  bool takes_inputs_away = false;
  std::set<std::string> inboxes;      // The folders that it lists to find them. The workspace is "".
  std::vector<TargetSpec> databases;  // The written files that are; if it wrote no data at all, those that it found.
  std::vector<TargetSpec> tables;     // The Delta and Iceberg tables that any of them lie in.
  std::optional<DbtManifest> dbt;
  std::string dbt_output;  // dbt's target folder.
  std::vector<std::pair<TargetSpec, ServerUse>> servers;
  std::vector<std::string> posted_to;  // URLs.
  // If it was refused a server or lacked a table: the error to give should it have left no data.
  std::optional<FailedRun> failure;
  Duration took{0};
};

// Runs the config's `setup` and its command once. Throws FailedRun if it fails.
Survey survey_run(Executor& executor);

}  // namespace rerunproof

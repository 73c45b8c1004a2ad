#include "setup/presets.h"

#include <cstdlib>

#include "setup/project_text.h"

namespace rerunproof {

const std::vector<Preset>& all_presets() {
  static const std::vector<Preset> all = {
      {.tool = "dbt",
       .signs = {"dbt_project.yml"},
       .litter = {"dbt_packages", ".user.yml"},
       .env = {{"DBT_SEND_ANONYMOUS_USAGE_STATS", "false"}}},
      {.tool = "dlt",
       .signs = {"import dlt", "from dlt"},
       .env = {{"RUNTIME__DLTHUB_TELEMETRY", "false"}},
       .ignore = {{"*_dlt_loads", "dlt's list of loads"},
                  {"*_dlt_pipeline_state", "dlt's copy of its own state"},
                  {"*_dlt_version", "dlt's list of schemas"},
                  {"*_staging.*", "dlt's staging dataset, which keeps the last merge's rows"},
                  {"*._dlt_load_id", "dlt's id of a load, from the clock"},
                  {"*._dlt_id", "dlt's random id of a row"},
                  {"*._dlt_parent_id", "dlt's random id of a row"},
                  {"*._dlt_root_id", "dlt's random id of a row"}},
       .warning =
           "keeps its cursor and its pending loads under ~/.dlt, or /var/dlt for root, and every run here starts "
           "from what is there now. Set DLT_DATA_DIR to a new folder to start afresh."},
      // The JVM's counters change at every point, and would make each a state of its own. The other options halve the
      // processor time of a short run. None names a garbage collector, since a JVM that is given two does not start.
      {.tool = "Spark",
       .signs = {"pyspark", "spark-submit", "spark-sql"},
       .litter = {"metastore_db"},
       .env = {{"JAVA_TOOL_OPTIONS",
                "-XX:-UsePerfData -XX:TieredStopAtLevel=1 -XX:MetaspaceSize=256m "
                "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"},
               {"SPARK_LOCAL_IP", "127.0.0.1"}},
       .warning = "unpacks libraries into the JVM's temporary folder, and each write there is a kill point. If your "
                  "own code keeps nothing there, add -Djava.io.tmpdir=/tmp/spark-jvm to JAVA_TOOL_OPTIONS, and that "
                  "folder to `scratch`."},
      {.tool = "luigi",
       .signs = {"import luigi", "from luigi", "\nluigi ", "-m luigi "},
       .warning = "exits 0 after a failed task, and so hides the failure from a scheduler. In luigi.cfg, under "
                  "[retcode], set task_failed, missing_data, not_run and already_running to 1."},
      {.tool = "Airflow", .litter = {"airflow.db", "airflow.cfg"}},
  };
  return all;
}

void apply_presets(Draft& draft, const std::string& text) {
  for (const Preset& preset : all_presets()) {
    if (!mentions_any(text, preset.signs)) continue;
    for (const auto& [name, value] : preset.env) {
      // The user's own options stay, but a switch is the preset's.
      if (value == "false" || std::getenv(name.c_str()) == nullptr) draft.config.env.emplace(name, value);
    }
    draft.config.ignore.insert(preset.ignore.begin(), preset.ignore.end());
    if (!preset.warning.empty()) draft.notes["run"].push_back(preset.tool + " " + preset.warning);
  }
}

}  // namespace rerunproof

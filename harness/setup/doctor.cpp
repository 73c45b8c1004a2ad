#include "setup/doctor.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "config/placeholders.h"
#include "engine/exec/clock.h"
#include "engine/explore/selection.h"
#include "model/error.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "sandbox/process/emulation.h"
#include "sandbox/process/sandbox.h"
#include "sandbox/workspace/folder.h"
#include "servers/kind.h"
#include "setup/rehearsal.h"
#include "stores/duckdb/host_process.h"
#include "support/files.h"
#include "support/parallel.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {
using Level = Symptom::Level;
using Names = std::vector<std::string>;

// Gives `healthy` with the detail that `attempt` returns, or else what it throws, at `level`.
Symptom tried(Symptom healthy, Level level, const std::function<std::string()>& attempt) {
  try {
    // The main thread must not trace.
    parallel_for(1, 1, [&](std::size_t /*only*/) { healthy.detail = attempt(); });
    healthy.remedy.clear();
    return healthy;
  } catch (const std::runtime_error& error) {
    return {level, healthy.subject, error.what(), healthy.remedy};
  }
}

Level level_if_missing(Demand demand) { return demand == Demand::Certain ? Level::Blocking : Level::Limited; }

Symptom tracing() {
  return tried(
      {.subject = "faults", .remedy = "allow ptrace and seccomp; in a container, add the capability SYS_PTRACE"},
      Level::Blocking, [] {
        rehearse("echo x > probe", {"sqlite", "probe.db"});
        return "a process can be traced and struck";
      });
}

Symptom isolation() {
  if (mount_namespaces_work()) return {Level::Fine, "isolation", "a mount namespace gives each run its own files"};
  return {Level::Limited, "isolation", "no mount namespace: every path is redirected, which is as safe, and slower",
          "allow user namespaces, and leave RERUNPROOF_NO_NAMESPACE unset"};
}

Symptom moving_the_clock(const Config* config) {
  if (machine_abilities().moves_clock) return {Level::Fine, "clock", faketime_library()};
  const bool is_needed =
      config != nullptr && faketime_library().empty() &&
      std::ranges::any_of(config->batches, [](const BatchSpec& batch) { return batch.at.has_value(); });
  return {is_needed ? Level::Blocking : Level::Limited, "clock",
          "libfaketime or the time zone database is missing; the clock check and a batch's `at` need them",
          "apt-get install libfaketime tzdata"};
}

// Nothing if the config has no use for it.
std::optional<Symptom> reading_duckdb(const Config* config) {
  const Demand demand = config == nullptr ? Demand::Possible : demand_for_duckdb(*config);
  if (demand == Demand::None) return std::nullopt;
  return tried({.subject = "duckdb", .remedy = "libduckdb, from conda-forge or DuckDB's releases"},
               level_if_missing(demand), [] {
                 duckdb::HostProcess::borrow();
                 return "DuckDB, Parquet, Delta and Iceberg targets can be read";
               });
}

std::optional<Symptom> starting(const ServerKind& kind, const Config* config) {
  if (kind.find == nullptr || (config != nullptr && !uses_server(*config, kind.name))) return std::nullopt;
  return tried(
      {.subject = kind.name, .remedy = kind.remedy}, config == nullptr ? Level::Limited : Level::Blocking, [&] {
        if (!kind.find()) throw Doubt(kind.noun + " is not installed");
        rehearse("true",
                 kind.make_database != nullptr ? TargetSpec{kind.name, kThrowaway} : TargetSpec{"files", "s3://probe"});
        return "a throwaway server can be started";
      });
}

std::string first_word_of(const std::string& script) {
  const std::string_view start = trim(script);
  const std::string word(start.substr(0, start.find_first_of(" \t\n;&|<>")));
  return word.find_first_of("=$`'\"\\(){}*?~#!") == std::string::npos ? word : "";
}

bool is_known_to_sh(const std::string& word) {
  return !word.empty() && std::string_view(
                              " . : [ case cd command eval exec exit export for if read set source trap ulimit umask "
                              "unset until wait while ")
                                  .find(" " + word + " ") != std::string_view::npos;
}

// Nothing if the program cannot be told without running anything.
std::optional<Symptom> program_of(const std::string& key, const Command& command, const Config& config) {
  if (!command) return std::nullopt;
  const Placeholders values = {{"workspace", config.folder}};
  const std::string program = command.is_script ? first_word_of(command.words[0]) : fill_in(command.words[0], values);
  if (program.empty() || is_known_to_sh(program)) return std::nullopt;
  const char* inherited = std::getenv("PATH");
  std::string path = inherited != nullptr ? inherited : "/usr/bin:/bin";
  if (config.env.contains("PATH")) path = fill_in(config.env.at("PATH"), values);
  const bool is_a_path = program.find('/') != std::string::npos;
  for (const std::string& folder : is_a_path ? Names{""} : split(path, ':')) {
    const fs::path file = (fs::path(config.folder) / folder / program).lexically_normal();
    std::error_code unreachable;
    if (fs::is_regular_file(file, unreachable) && ::access(file.c_str(), X_OK) == 0)
      return Symptom{Level::Fine, key, file};
  }
  const bool may_be_built = config.setup && key != "setup" && is_a_path;
  return Symptom{may_be_built ? Level::Limited : Level::Blocking, key,
                 program + (is_a_path ? " is missing or is not executable" : " is not on the PATH"),
                 may_be_built ? "nothing, if `setup` makes it" : "install it, or correct the command"};
}

Symptom copying(const Config& config, const Names& uncopied) {
  return tried({.subject = "folder"}, Level::Blocking, [&] {
    const TempFolder scratch;
    Names skipped = uncopied;
    skipped.push_back(scratch.path());
    const auto store = open_block_store(scratch.path() / "blocks");
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    import_tree(*store, config.folder, skipped).for_each_file([&](const std::string& /*path*/, const Tree& file) {
      ++files;
      bytes += file.size();
    });
    return fmt::format("each worker gets a copy of {}, {}", count_of(files, "file"), count_of(bytes, "byte"));
  });
}

}  // namespace

std::vector<Symptom> examine_machine(const Config* config) {
  try {
    require_no_emulator();
  } catch (const Doubt& doubt) {
    // The rest cannot be tried, and will be otherwise in another image.
    return {{Level::Blocking, "faults", doubt.what(), doubt.remedy}};
  }
  std::vector<Symptom> symptoms = {tracing(), isolation(), moving_the_clock(config)};
  if (const std::optional<Symptom> symptom = reading_duckdb(config)) symptoms.push_back(*symptom);
  for (const ServerKind* kind : all_server_kinds()) {
    if (const std::optional<Symptom> symptom = starting(*kind, config)) symptoms.push_back(*symptom);
  }
  return symptoms;
}

std::vector<Symptom> examine_project(const Config& config, const Names& uncopied) {
  std::vector<Symptom> symptoms = {copying(config, uncopied)};
  for (const auto& [key, command] : {std::pair("setup", &config.setup),
                                     {"deliver", &config.deliver},
                                     {"extract", &config.extract},
                                     {"run", &config.run}}) {
    if (const std::optional<Symptom> symptom = program_of(key, *command, config)) symptoms.push_back(*symptom);
  }
  for (const SourceSpec& source : config.sources) {
    if (const auto symptom = program_of("source " + source.name, source.command, config)) symptoms.push_back(*symptom);
  }
  return symptoms;
}

std::vector<Symptom> examine_checks(const Config& config) {
  std::vector<Symptom> symptoms;
  for (const Check& check : all_checks()) {
    if (const std::optional<CheckResult> excused = excuse_for(check, config, {})) {
      symptoms.push_back({Level::Limited, check.id, "skipped: " + excused->reason.value_or(""), excused->enable});
    } else if (const auto waiver = config.waive.find(check.id); waiver != config.waive.end()) {
      symptoms.push_back({Level::Limited, check.id, "waived: " + waiver->second});
    } else {
      symptoms.push_back({Level::Fine, check.id, "will run"});
    }
  }
  return symptoms;
}

}  // namespace rerunproof

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/run_project.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/safe_text.h"
#include "reports/wording.h"
#include "support/files.h"
#include "support/helpers.h"

namespace rerunproof::cli {
namespace {
namespace fs = std::filesystem;

constexpr const char* kSoundConfig = "demo.yaml";
constexpr const char* kBrokenConfig = "broken.yaml";

// Running it twice shows nothing wrong with this twin: only a kill between its two commits does.
constexpr const char* kTwin = "ledger-last";
constexpr const char* kCatcher = "recovery";

// Those that need no generated data and share their runs, which keeps the demo to a few seconds.
const std::vector<std::string> kSoundChecks = {"replay",     "atomicity", "recovery",
                                               "raw-damage", "id-reuse",  "late-batch"};
const std::vector<std::string> kTwinChecks = {"replay", kCatcher};

fs::path installed(const fs::path& from_programs) {
  const fs::path path = (program_folder() / from_programs).lexically_normal();
  if (!fs::exists(path))
    throw Doubt(fmt::format("the demo needs {}; build or install all of rerunproof", path.string()));
  return path;
}

std::string yaml_text(const std::string& text) { return "'" + replace_all(text, "'", "''") + "'"; }

using Files = std::map<fs::path, std::string>;

// The copies name their programs by full path, so that a printed `replay` command works with any PATH.
Files pipeline_files(const fs::path& folder) {
  const fs::path original = installed("../share/rerunproof/reference_pipeline");
  Files files;
  for (const auto& entry : fs::recursive_directory_iterator(original / "batches")) {
    if (entry.is_regular_file()) files[folder / entry.path().lexically_relative(original)] = read_file(entry);
  }
  const auto run_by = [&](const char* config, const std::string& words) {
    return replace_all(read_file(original / config), "[reference-pipeline,", "[" + words + ",");
  };
  const std::string sound = yaml_text(installed("reference-pipeline"));
  const std::string broken = yaml_text(installed("reference-pipeline-broken")) + ", " + kTwin;
  files[folder / kDefaultConfig] = run_by(kDefaultConfig, sound);
  files[folder / kSoundConfig] = run_by(kSoundConfig, sound);
  files[folder / kBrokenConfig] =
      replace_all(run_by(kSoundConfig, broken), "name: reference-pipeline", fmt::format("name: {}", kTwin));
  return files;
}

// Another release's config may differ, but it too runs the reference pipeline by its full path.
bool is_earlier_demo_file(const fs::path& file, const std::string& content) {
  if (!fs::is_regular_file(fs::symlink_status(file))) return false;
  const std::string found = read_file(file);
  const auto runs = [&](const std::string& program) { return found.find("/" + program + "', ") != std::string::npos; };
  return found == content ||
         (file.extension() == ".yaml" && (runs("reference-pipeline") || runs("reference-pipeline-broken")));
}

void copy_pipeline(const fs::path& folder) {
  require_writable_folder(folder);
  const Files files = pipeline_files(folder);
  for (const auto& [file, content] : files) {
    if (is_taken(file) && !is_earlier_demo_file(file, content)) refuse_to_replace(file);
  }
  for (const auto& [file, content] : files) write_file(file, content);
}

// Each scenario ends with every batch published, so a sound pipeline has the clean run's metrics after it. The kill is
// the one that was found to do harm, if there is one.
std::vector<std::pair<std::string, Scenario>> mishaps(const Oracle& oracle, const std::vector<SavedCase>& found) {
  const Scenario clean = oracle.clean_run().scenario;
  const auto with_steps = [&](std::vector<Step> steps) { return Scenario{clean.batches, std::move(steps)}; };
  Scenario killed = with_steps({{.fault = {FaultKind::Kill, Aim::Somewhere, 1}}, {.kind = StepKind::Retry}});
  if (const auto harmful = std::ranges::find(found, kCatcher, &SavedCase::check); harmful != found.end())
    killed = harmful->scenario;
  if (killed.steps.back().batch == 0) killed.steps.push_back({.batch = 1});
  Scenario reused = with_steps({{.batch = 0}, {.batch = 1}, {.batch = clean.batches.size()}});
  reused.batches.push_back(clean.batches.front());
  reused.batches.back().edit = {DamageKind::Alter};
  return {
      {"a kill and a retry", killed},
      {"a deleted raw file", with_steps({{.batch = 0}, {.batch = 1, .damage = {DamageKind::Delete}}, {.batch = 1}})},
      {"a reused batch id", reused},
      {"a late batch", with_steps({{.batch = 1}, {.batch = 0}})}};
}

Report check_and_publish(const fs::path& config, const fs::path& out, const std::vector<std::string>& checks) {
  const OutputOptions output{.out = out};
  Report report =
      run_project(open_project({.path = config}, check_ids()), {.only = checks, .moments = mishaps}, output);
  publish_report(report, output);
  return report;
}

// "1f3a09c2b7de  56,380".
std::string revenue_at(const Metric& metric, const std::string& moment) {
  const auto reading = std::ranges::find(metric.readings, moment, &MetricReading::moment);
  if (reading == metric.readings.end()) throw Doubt("the demo failed: it could not play " + moment);
  const auto column = static_cast<std::size_t>(std::ranges::find(metric.columns, "cents") - metric.columns.begin());
  std::uint64_t cents = 0;
  for (const Row& row : reading->values) cents += std::stoull(row.at(column).text);
  return fmt::format("{}  {:>6}{}", reading->checksum.substr(0, kChecksumShown), with_commas(cents),
                     reading->checksum == metric.readings.front().checksum ? "" : "  <- wrong");
}

std::string side_by_side(const Metric& sound, const Metric& broken) {
  std::string table = fmt::format("   {:<20}{:<24}{}\n", "after", "reference-pipeline", kTwin);
  for (const MetricReading& reading : sound.readings) {
    table += fmt::format("   {:<20}{:<24}{}\n", reading.moment, revenue_at(sound, reading.moment),
                         revenue_at(broken, reading.moment));
  }
  return table;
}

int demo(const fs::path& out) {
  if (out.empty()) throw UsageError("--out needs the name of a folder");
  for (const char* name : {"sound", "broken"}) remove_old_verdict({.out = out / name});
  for (const char* name : {"sound", "broken"}) require_room({.out = out / name});
  const fs::path pipeline = out / "pipeline";
  copy_pipeline(pipeline);
  print(fmt::format("== 1. The reference pipeline, under {} of the {} checks\n\n", kSoundChecks.size(),
                    all_checks().size()));
  const Report sound = check_and_publish(pipeline / kSoundConfig, out / "sound", kSoundChecks);
  print("\n== 2. A broken twin, which commits its orders first and its ledger afterwards\n\n");
  const Report broken = check_and_publish(pipeline / kBrokenConfig, out / "broken", kTwinChecks);

  if (sound.verdict != Verdict::Pass) {
    print("\nThe demo failed: the reference pipeline should pass. `rerunproof doctor` may say why it did not.\n");
    return exit_status(sound.verdict);
  }
  if (find_check(broken, kCatcher)->status != Status::Fail) throw Doubt("the demo failed: the twin was not caught");
  print("\n== 3. Revenue by day: its checksum, and its total in cents\n\n" +
        side_by_side(sound.metrics.at(0), broken.metrics.at(0)));
  print(
      fmt::format("\n== The reference pipeline passed, and {} caught its twin.\n"
                  "   Every check:    rerunproof run {}\n"
                  "   Your pipeline:  rerunproof run --target app.db -- COMMAND\n",
                  kCatcher, printable(shell_quote((pipeline / kDefaultConfig).string()))));
  return 0;
}

}  // namespace

Action declare_demo(Arguments& arguments) {
  const auto out = std::make_shared<std::string>(fs::path(kDefaultOut) / "demo");
  arguments.text("--out", *out, "The folder for a copy of the pipeline and the two reports");
  return [out] { return demo(*out); };
}

}  // namespace rerunproof::cli

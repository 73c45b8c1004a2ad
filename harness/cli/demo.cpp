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
#include "support/files.h"

namespace rerunproof::cli {
namespace {
namespace fs = std::filesystem;

constexpr const char* kSoundConfig = "demo.yaml";
constexpr const char* kBrokenConfig = "broken.yaml";

// Running it twice shows nothing wrong with this twin: only a kill between its two commits does.
constexpr const char* kTwin = "split-commit";
constexpr const char* kCatcher = "atomicity";

// Those that need no generated data and share their runs, which keeps the demo to a few seconds.
const std::vector<std::string> kChecks = {"determinism", "replay", "atomicity", "recovery", "late-batch"};

fs::path installed(const fs::path& from_programs) {
  const fs::path path = (fs::read_symlink("/proc/self/exe").parent_path() / from_programs).lexically_normal();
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

Report check_and_publish(const fs::path& config, const fs::path& out) {
  ProofOptions options;
  std::erase_if(options.checks, [](const Check& check) { return std::ranges::count(kChecks, check.id) == 0; });
  const OutputOptions output{.out = out};
  Report report = run_project(open_project({.path = config}, check_ids()), options, output);
  publish_report(report, output);
  return report;
}

int demo(const fs::path& out) {
  if (out.empty()) throw UsageError("--out needs the name of a folder");
  for (const char* name : {"sound", "broken"}) remove_old_verdict({.out = out / name});
  for (const char* name : {"sound", "broken"}) require_room({.out = out / name});
  const fs::path pipeline = out / "pipeline";
  copy_pipeline(pipeline);
  print(
      fmt::format("== 1. The reference pipeline, under {} of the {} checks\n\n", kChecks.size(), all_checks().size()));
  const Report sound = check_and_publish(pipeline / kSoundConfig, out / "sound");
  print("\n== 2. A broken twin, which commits its facts first and its ledger afterwards\n\n");
  const Report broken = check_and_publish(pipeline / kBrokenConfig, out / "broken");

  if (sound.verdict != Verdict::Pass) {
    print("\nThe demo failed: the reference pipeline should pass. `rerunproof doctor` may say why it did not.\n");
    return exit_status(sound.verdict);
  }
  if (find_check(broken, kCatcher)->status != Status::Fail) throw Doubt("the demo failed: the twin was not caught");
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

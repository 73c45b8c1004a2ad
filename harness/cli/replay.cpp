#include <fmt/core.h>

#include <memory>

#include "cli/case_folder.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/masked_report.h"
#include "cli/publish_report.h"
#include "cli/secret_references.h"
#include "model/error.h"
#include "reports/safe_text.h"

namespace rerunproof::cli {
namespace {
namespace fs = std::filesystem;

struct ReplayArguments {
  std::string file;
  std::string config;
  bool keep = false;
};

int replay(const ReplayArguments& given) {
  SavedCase saved = load_case(given.file);
  if (!given.config.empty()) saved.project = {.path = given.config, .ignore = saved.project.ignore};
  if (!fs::exists(saved.project.path)) {
    throw UsageError(printable(fmt::format("{}: its pipeline is no longer at {}; name the config with --config",
                                           given.file, saved.project.path)));
  }
  const Project project = open_project(saved.project, check_ids());
  const fs::path out = fs::absolute(given.file).parent_path().parent_path();
  ProofOptions options{.uncopied = own_output(project.config, out)};
  if (given.keep) {
    const bool is_in_place = fs::absolute(given.file).parent_path().filename() == kCasesFolder;
    options.keep_in = fs::proximate(is_in_place ? out : fs::path(kDefaultOut)) / kWorkspacesFolder;
    require_writable_folder(options.keep_in);
  }

  SecretReferences(project.config.folder).fill(saved);
  CheckResult result = replay_case(project.config, saved, options);
  mask_secrets(result);
  print_findings(result);
  for (const std::string& note : result.notes) print(printable(note) + "\n");
  if (result.status == Status::Inconclusive) throw Doubt(result.reason.value_or(""));
  const bool failed = result.status == Status::Fail;
  print(fmt::format("{}  {}: this case {}.\n", failed ? "FAIL" : "PASS", result.id,
                    failed ? "fails again" : "no longer fails. Use `run` to try the rest"));
  return exit_status(failed ? Verdict::Fail : Verdict::Pass);
}

}  // namespace

Action declare_replay(Arguments& arguments) {
  const auto given = std::make_shared<ReplayArguments>();
  arguments.required("CASE", given->file, "A saved case, from a report's cases/ folder");
  arguments.text("--config", given->config, "The config, if it has moved since the case was saved");
  arguments.flag("--keep", given->keep, "Keep the workspace as the last step left it");
  return [given] { return replay(*given); };
}

}  // namespace rerunproof::cli

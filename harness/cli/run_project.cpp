#include "cli/run_project.h"

#include <fmt/core.h>

#include <set>

#include "cli/case_folder.h"
#include "cli/masked_report.h"
#include "cli/progress.h"
#include "model/error.h"
#include "model/target_kind.h"
#include "reports/advice/next_step.h"
#include "reports/gate/baseline.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace {

// Why the finding does not fail the run, or nothing if it does.
std::string excuse_of(const std::string& check, Finding finding, const Config& config,
                      const std::optional<Report>& baseline) {
  if (config.waive.contains(check)) return "waived";
  finding.key = name_without_secrets(finding.key);
  return baseline && is_known_so_far(check, finding, *baseline) ? "known" : "";
}

// Doubt that comes before there is a report ends with a next step too.
Proof prove_or_advise(const Config& config, const ProofOptions& options) {
  try {
    return prove(config, options);
  } catch (const Doubt& doubt) {
    throw Doubt(fmt::format("{}\nNext: {}", doubt.what(), *doubt.remedy != '\0' ? doubt.remedy : kUsualNextStep));
  }
}

// With no config in which to name a database, it gets a throwaway server, and joins the targets.
std::optional<Project> with_refused_databases(Project project, const Proof& proof) {
  const std::size_t before = project.config.targets.size();
  for (const std::string& kind : proof.refused_databases) {
    if (project.source.command.empty() || uses_server(project.config, kind)) continue;
    project.config.targets.push_back({kind, kThrowaway});
    project.source.targets.push_back(kind + ":" + kThrowaway);
  }
  return project.config.targets.size() > before ? std::optional(project) : std::nullopt;
}

}  // namespace

Report run_project(const Project& project, const ProofOptions& given, const OutputOptions& output, RunChoices choices) {
  ProofOptions options = given;
  const std::optional<Report> baseline = load_baseline(output);
  require_room(output);
  require_apart_from_data(output, project.config);
  if (!options.keep_in.empty()) require_writable_folder(options.keep_in);
  CaseFolder cases(output.out, project);
  if (choices.saved == SavedCases::Replay) options.saved = cases.to_replay();
  options.uncopied = own_output(project.config, output.out);
  ProgressDisplay display;
  options.progress = [&](const std::string& phase, std::uint64_t done, std::uint64_t total) {
    display.update(phase, done, total);
  };
  std::set<std::vector<std::string>> announced;
  options.on_finding = [&](const std::string& check, const Finding& finding) {
    const std::string excuse = excuse_of(check, finding, project.config, baseline);
    // A flaw that several checks see is told once. Of a finding's texts, only the summary is sure to hold no cell
    // values.
    if (announced.insert({finding.key, excuse}).second)
      display.announce(
          fmt::format("{} finding{}: {}", check, excuse.empty() ? "" : " (" + excuse + ")", finding.summary));
    return !choices.fail_fast || !excuse.empty();
  };
  Proof proof = prove_or_advise(project.config, options);
  if (const std::optional<Project> wider = with_refused_databases(project, proof))
    return run_project(*wider, given, output, choices);
  proof.report.harness_version = RERUNPROOF_VERSION;
  spare_names_in(proof.report);
  cases.save(proof, output.redact);
  mask_secrets(proof.report);
  return std::move(proof.report);
}

}  // namespace rerunproof::cli

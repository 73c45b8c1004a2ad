#include "cli/run_project.h"

#include <fmt/core.h>

#include <set>

#include "cli/case_folder.h"
#include "cli/masked_report.h"
#include "cli/progress.h"
#include "cli/verdict_cache.h"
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

struct Attempt {
  Proof proof;
  bool was_stopped = false;  // By --fail-fast.
};

Attempt prove_aloud(const Project& project, ProofOptions options, const std::optional<Report>& baseline,
                    bool fail_fast) {
  Attempt attempt;
  ProgressDisplay display;
  options.progress = [&](const std::string& phase, std::uint64_t done, std::uint64_t total) {
    display.update(phase, done, total);
  };
  std::set<std::vector<std::string>> announced;
  options.on_finding = [&](const std::string& check, const Finding& finding) {
    const std::string excuse = excuse_of(check, finding, project.config, baseline);
    // A flaw that several checks see is told once. Of a finding's texts, only the summary is sure to hold no cell
    // values.
    const bool is_new_key = announced.insert({"key", finding.key, excuse}).second;
    if (announced.insert({"flaw", finding.flaw, excuse}).second && is_new_key)
      display.announce(
          fmt::format("{} finding{}: {}", check, excuse.empty() ? "" : " (" + excuse + ")", finding.summary));
    const bool stops = fail_fast && excuse.empty();
    attempt.was_stopped = attempt.was_stopped || stops;
    return !stops;
  };
  attempt.proof = prove_or_advise(project.config, options);
  return attempt;
}

// Leaves `project` with the targets that the proof is about.
Attempt prove_widest(Project& project, ProofOptions options, const OutputOptions& output, const RunChoices& choices) {
  for (const std::optional<Report> baseline = load_baseline(output);;) {
    if (choices.saved == SavedCases::Replay) options.saved = CaseFolder(output.out, project).to_replay();
    Attempt attempt = prove_aloud(project, options, baseline, choices.fail_fast);
    std::optional<Project> wider = with_refused_databases(project, attempt.proof);
    if (!wider) return attempt;
    project = std::move(*wider);
  }
}

}  // namespace

Report run_project(const Project& project, const ProofOptions& given, const OutputOptions& output,
                   const RunChoices& choices) {
  load_baseline(output);  // A bad one is refused before any work.
  require_room(output);
  require_apart_from_data(output, project.config);
  if (!given.keep_in.empty()) require_writable_folder(given.keep_in);
  std::optional<VerdictCache> cache;
  if (!choices.cache.empty()) cache.emplace(choices.cache, project, given, output);

  Project proved = project;
  std::optional<Proof> proof = cache ? cache->find() : std::nullopt;
  std::optional<Attempt> to_keep;
  if (!proof) {
    ProofOptions options = given;
    options.uncopied = own_output(project.config, output.out);
    if (cache) {
      options.uncopied.push_back(cache->folder());
      options.on_footprint = [](const Footprint&) {};  // So that every run's reads are traced.
      cache->watch();
    }
    Attempt attempt = prove_widest(proved, options, output, choices);
    attempt.proof.report.harness_version = RERUNPROOF_VERSION;
    if (cache) to_keep = attempt;
    proof = std::move(attempt.proof);
  }
  spare_names_in(proof->report);
  CaseFolder(output.out, proved).save(*proof, output.redact);
  if (to_keep) cache->keep(std::move(to_keep->proof), proved.config, to_keep->was_stopped);
  if (cache) proof->report.notes.insert(proof->report.notes.begin(), cache->notes().begin(), cache->notes().end());
  mask_secrets(proof->report);
  return std::move(proof->report);
}

bool is_cached(const Project& project, const ProofOptions& options, const OutputOptions& output,
               const std::string& cache) {
  return !cache.empty() && VerdictCache(cache, project, options, output).holds_a_verdict();
}

}  // namespace rerunproof::cli

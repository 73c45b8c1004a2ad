#include "cli/run_project.h"

#include "cli/case_folder.h"
#include "cli/progress.h"

namespace rerunproof::cli {

Report run_project(const Project& project, ProofOptions options, const OutputOptions& output, SavedCases saved) {
  check_output_options(output);
  require_apart_from_data(output, project.config);
  if (!options.keep_in.empty()) require_writable_folder(options.keep_in);
  CaseFolder cases(output.out, project);
  if (saved == SavedCases::Replay) options.saved = cases.to_replay();
  options.uncopied = own_output(project.config, output.out);
  ProgressDisplay display;
  options.progress = [&](const std::string& phase, std::uint64_t done, std::uint64_t total) {
    display.update(phase, done, total);
  };
  Proof proof = prove(project.config, options);
  proof.report.harness_version = RERUNPROOF_VERSION;
  cases.save(proof);
  return std::move(proof.report);
}

}  // namespace rerunproof::cli

#include "cli/publish_report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "cli/console.h"
#include "cli/masked_report.h"
#include "model/error.h"
#include "reports/certificate/hints.h"
#include "reports/gate/baseline.h"
#include "reports/gate/redact.h"
#include "reports/json.h"
#include "reports/render/formats.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestReport = std::uint64_t{256} << 20;
constexpr std::size_t kWidestProse = 110;

TerminalStyle stdout_style() {
  return {.colour = wants_colour(STDOUT_FILENO), .width = std::min(terminal_width(STDOUT_FILENO), kWidestProse)};
}

}  // namespace

Report load_report(const std::string& file) {
  Report report = parse_report(read_file(file, kLargestReport), file);
  mask_secrets(report);
  return report;
}

std::optional<Report> load_baseline(const OutputOptions& options) {
  if (options.baseline.empty()) return std::nullopt;
  const std::string file = baseline_file(options);
  Report baseline = load_report(file);
  if (baseline.shard.count > 1) {
    throw UsageError(fmt::format("{}: is only shard {} of {}; merge the shards to get a baseline", file,
                                 baseline.shard.index, baseline.shard.count));
  }
  return baseline;
}

int publish_report(Report report, const OutputOptions& options) {
  report.baseline.reset();
  if (const std::optional<Report> baseline = load_baseline(options)) {
    report.baseline = compare_with_baseline(report, *baseline, options.baseline);
    if (!baseline->tolerances && report.tolerances && !report.tolerances->empty())
      report.notes.emplace_back("The baseline does not list its tolerances, so they were not compared; renew it.");
  }
  report.working_folder = fs::current_path();
  report.strict = report.strict || options.strict;
  report.verdict = verdict_of(report);
  if (options.certificate) {
    fit_hints_to_certify(report);
  } else if (const CheckResult* model = find_check(report, "model"); model && model->status != Status::Skipped) {
    fit_hints_to_the_contract(report);
  }
  if (options.redact || report.redacted) redact(report);

  require_room(options);  // A file may have appeared during the run.
  const fs::path folder = options.out;
  const Document document(std::move(report));
  for (const Format& format : report_formats()) {
    if (format.file != nullptr) write_file(folder / format.file, format.render(document));
  }
  remove_kept_baseline(options);
  if (environment("GITHUB_ACTIONS") == "true") print(render_annotations(document));
  print(render_terminal(document, stdout_style(), folder / "report.html"));
  return exit_status(document.report.verdict);
}

void print_findings(const CheckResult& check) {
  print(render_findings(Report{.checks = {check}}, check.id, stdout_style()));
}

}  // namespace rerunproof::cli

#include "cli/certification.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/bound_files.h"
#include "cli/console.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/certificate/clauses.h"
#include "reports/certificate/views.h"
#include "reports/safe_text.h"
#include "support/files.h"
#include "support/secrets.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kLargestKey = 1 << 16;

}  // namespace

Project open_publisher(const std::string& config) {
  std::error_code absent;
  Project project =
      open_project({.path = fs::is_directory(config, absent) ? config + "/certify.yaml" : config}, check_ids());
  if (!project.config.certify) {
    throw UsageError(project.config.file +
                     ": has no 'certify' key, which maps the publisher onto the contract; "
                     "docs/vendors/certification.md describes it");
  }
  return project;
}

Level required_level(const std::string& name) {
  if (const std::optional<Level> level = level_named(name)) return *level;
  throw UsageError(fmt::format("--level takes one of {}; not {}", join(level_names(), ", "), printable(name)));
}

SigningKey load_key(const std::string& file, SigningKey (*from_pem)(const std::string&)) {
  const std::string pem = read_file(file, kLargestKey);
  try {
    return from_pem(pem);
  } catch (const UsageError& error) {
    throw UsageError(file + ": " + error.what());
  }
}

Certification certify(const Project& project, ProofOptions options, const OutputOptions& output, const SigningKey* key,
                      bool fail_fast) {
  const fs::path out = output.out;
  const fs::file_time_type started = fs::file_time_type::clock::now();
  const FileDigest config = digest_file(project.source.path);
  const std::vector<FileDigest> publisher = digest_publisher(project.config);
  for (const std::string& name : project.config.certify->files) {
    const fs::path bound = fs::weakly_canonical(fs::path(project.config.folder) / name);
    if (!is_within(fs::weakly_canonical(fs::absolute(out)).string(), bound.string())) continue;
    throw UsageError(
        printable(fmt::format("--out lies inside {}, which certify.files lists; choose another folder", name)));
  }
  for (const std::string& id : options.only) {
    if (is_in_the_contract(id) || std::ranges::count(check_ids(), id) == 0) continue;
    throw UsageError(fmt::format("--only: {} is no part of the publisher contract; `rerunproof run` runs it", id));
  }
  std::erase_if(options.checks, [](const Check& check) { return !is_in_the_contract(check.id); });
  options.confirms_at_once = fail_fast;
  Footprint footprint;
  options.on_footprint = [&](const Footprint& all) { footprint = all; };
  // The seed alone must decide the scenarios, or `verify --rerun` could not repeat them.
  const Report report = run_project(project, options, output, {.saved = SavedCases::Ignore, .fail_fast = fail_fast});
  if (digest_publisher(project.config) != publisher || digest_file(project.source.path) != config) {
    throw Doubt("the publisher's files or its config changed during the run, so nothing is certified");
  }
  std::vector<FileDigest> bound = with_files_read(publisher, footprint, project.config, started);
  publish_report(report, output);

  Certificate certificate = certificate_for(project.config, report, options.plan.cases);
  for (auto* reasons : {&certificate.waivers, &certificate.ignored}) {
    for (auto& [name, why] : *reasons) why = without_secrets(why);
  }
  certificate.publisher = std::move(bound);
  certificate.binds_files_read = true;
  certificate.config = config;
  certificate.report = digest_file(out / "report.json");
  write_file(out / kCertificateFile, make_envelope(kStatementType, render_statement(certificate), key));
  // From the saved report, which is the redacted one if that was asked for.
  const Report saved = load_report(out / "report.json");
  write_file(out / "report.html", render_certificate_page(certificate, saved, key != nullptr ? key->id() : ""));
  write_file(out / "summary.md", render_certificate_summary(certificate, saved, key != nullptr));
  print("\n" + render_clauses(certificate));
  return {certificate, report.verdict};
}

}  // namespace rerunproof::cli

#include "cli/certification.h"

#include <fmt/core.h>

#include "cli/bound_files.h"
#include "cli/console.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/certificate_views.h"
#include "reports/safe_text.h"
#include "support/files.h"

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
                     "docs/certification.md describes it");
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

Certification certify(const Project& project, ProofOptions options, const OutputOptions& output,
                      const SigningKey* key) {
  const fs::path out = output.out;
  const FileDigest config = digest_file(project.source.path);
  const std::vector<FileDigest> publisher = digest_publisher(project.config);
  for (const std::string& name : project.config.certify->files) {
    const fs::path bound = fs::weakly_canonical(fs::path(project.config.folder) / name);
    if (!is_within(fs::weakly_canonical(fs::absolute(out)).string(), bound.string())) continue;
    throw UsageError(
        printable(fmt::format("--out lies inside {}, which certify.files lists; choose another folder", name)));
  }
  // It would test the producer of the attempts, which is the harness.
  std::erase_if(options.checks, [](const Check& check) { return check.id == std::string_view("attempts"); });
  // The seed alone must decide the scenarios, or `verify --rerun` could not repeat them.
  const Report report = run_project(project, options, output, {.saved = SavedCases::Ignore});
  if (digest_publisher(project.config) != publisher || digest_file(project.source.path) != config) {
    throw Doubt("the publisher's files or its config changed during the run, so nothing is certified");
  }
  publish_report(report, output);

  Certificate certificate = certificate_for(project.config, report, options.plan.cases);
  certificate.publisher = publisher;
  certificate.config = config;
  certificate.report = digest_file(out / "report.json");
  write_file(out / kCertificateFile, make_envelope(kStatementType, render_statement(certificate), key));
  // From the saved report, which is the redacted one if that was asked for.
  write_file(out / "report.html", render_html(load_report(out / "report.json"),
                                              {certificate_section(certificate, key != nullptr ? key->id() : "")}));
  print("\n" + render_clauses(certificate));
  return {certificate, report.verdict};
}

}  // namespace rerunproof::cli

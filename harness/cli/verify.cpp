#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/bound_files.h"
#include "cli/certification.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/effort.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/certificate/views.h"
#include "reports/safe_text.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace {
namespace fs = std::filesystem;

constexpr std::uint64_t kLargestCertificate = 16 << 20;

struct VerifyArguments {
  std::string certificate;
  std::string key;
  std::string level = name_of(Level::ReplaySafe);
  std::vector<std::string> capabilities;
  std::string report;
  std::string config;
  std::string rerun;
  std::string out = std::filesystem::path(kDefaultOut) / "rerun";
};

// The certificate does not hold: exit 1.
struct Rejected : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void say(const char* status, const std::string& what) {
  print(fmt::format("{:<12} {}\n", status, without_log_commands(printable(what))));
}

Certificate check_signature(const VerifyArguments& given) {
  const SigningKey key = load_key(given.key, SigningKey::from_public_pem);
  const std::string envelope = read_file(given.certificate, kLargestCertificate);
  try {
    Certificate certificate = parse_statement(open_envelope(envelope, kStatementType, key));
    say("ok", "signed by the key " + key.id());
    return certificate;
  } catch (const UsageError& error) {
    throw Rejected(given.certificate + ": " + error.what());
  }
}

void check_report(const Certificate& certificate, const VerifyArguments& given) {
  const fs::path beside = fs::path(given.certificate).parent_path() / "report.json";
  if (given.report.empty() && !fs::exists(beside)) return say("not checked", "the report; name it with --report");
  const fs::path file = given.report.empty() ? beside : fs::path(given.report);
  if (digest_file(file).sha256 != certificate.report.sha256) {
    throw Rejected(file.string() + " is not the report that was certified");
  }
  say("ok", file.string() + " is the certified report");
}

Project check_files(const Certificate& certificate, const std::string& config) {
  // Before it is parsed, so that an altered config is named as such whatever it now says.
  const fs::path file = fs::is_directory(config) ? fs::path(config) / certificate.config.name : fs::path(config);
  if (digest_file(file).sha256 != certificate.config.sha256) {
    throw Rejected(file.string() + " is not the config that was certified");
  }
  try {
    Project project = open_publisher(file);
    const auto changes =
        changes_between(certificate.publisher, digest_as_certified(certificate.publisher, project.config));
    if (!changes.empty()) throw Rejected(join(changes, "; "));
    say("ok", fmt::format("the config and the publisher's {} are as certified",
                          count_of(certificate.publisher.size(), "file")));
    if (!certificate.binds_files_read)
      say("not checked",
          "files that the publisher reads but its config does not list, which this older certificate does not bind");
    return project;
  } catch (const UsageError& error) {
    throw Rejected(error.what());
  }
}

std::vector<std::string> capabilities_demanded(const VerifyArguments& given) {
  std::vector<std::string> names = ids_in(given.capabilities);
  for (const std::string& name : names) {
    if (std::ranges::count(contract::capability_names(), name) > 0) continue;
    throw UsageError(
        fmt::format("--capability takes any of {}; not {}", join(contract::capability_names(), ", "), printable(name)));
  }
  return names;
}

void check_capabilities(const Grade& grade, const std::vector<std::string>& demanded, const char* whose) {
  for (const std::string& name : demanded) {
    if (has_capability(grade, name)) continue;
    const bool is_claimed = std::ranges::count(capabilities_in(grade, true), name) > 0;
    throw Rejected(fmt::format("{} does not {} the capability {}", whose, is_claimed ? "bear out" : "claim", name));
  }
}

// A file that was added since can take the place of a certified one, as a module does on an import path.
void check_files_read(const Certificate& certificate, const Certificate& again) {
  std::vector<std::string> unbound;
  for (const FileDigest& file : again.publisher) {
    if (std::ranges::count(certificate.publisher, file.name, &FileDigest::name) == 0) unbound.push_back(file.name);
  }
  if (unbound.empty()) return;
  const std::string what = "the rerun read files that the certificate does not bind: " + join(unbound, ", ");
  if (certificate.binds_files_read) throw Rejected(what);
  say("note", what);
}

void say_what_it_covers(const Certificate& certificate) {
  for (const ClauseResult& clause : certificate.grade.clauses) {
    if (clause.met && !clause.note.empty()) say("note", fmt::format("clause {} is {}", clause.number, clause.note));
  }
  for (const auto& [name, reason] : certificate.blind_spots) say("blind spot", name + ": " + reason);
  if (!certificate.sizes.empty()) say("reached", join(size_phrases(certificate), "; "));
  if (certificate.contract_version < 2) return;
  for (const auto& [dataset, columns] : certificate.columns) say("dataset", dataset + ": " + columns);
  if (!certificate.notices.empty()) say("notices", certificate.notices);
  for (const bool claimed : {true, false}) {
    const std::vector<std::string> names = capabilities_in(certificate.grade, claimed);
    say(claimed ? "claimed" : "not claimed", names.empty() ? "none" : join(names, ", "));
  }
}

OutputOptions rerun_output(const VerifyArguments& given) { return {.out = given.out, .certificate = true}; }

void remove_old_rerun(const VerifyArguments& given) {
  std::error_code absent;
  if (fs::equivalent(fs::path(given.out) / kCertificateFile, given.certificate, absent) ||
      fs::equivalent(given.out, fs::absolute(given.certificate).parent_path(), absent)) {
    throw UsageError("--out is the certificate's own folder, and the rerun would overwrite it");
  }
  if (fs::equivalent(fs::path(given.out) / kReportFile, given.report, absent)) {
    throw UsageError("--out is the certified report's folder, and the rerun would overwrite it");
  }
  remove_old_verdict(rerun_output(given));
}

void rerun(const Certificate& certificate, const Project& project, const VerifyArguments& given) {
  if (certificate.harness_version != RERUNPROOF_VERSION) {
    say("note", "it was certified by rerunproof " + certificate.harness_version + ", whose scenarios may differ");
  }
  say("note", "now running the vendor's code on this machine");
  print("\n");
  const ProofOptions options{.plan = {.seed = certificate.seed, .cases = certificate.cases}};
  // A certificate that earned a level in spite of its blind spots may come from a run that was not strict.
  Project as_certified = project;
  if (!certificate.blind_spots.empty()) as_certified.config.strict = false;
  const auto [again, verdict] = certify(as_certified, options, rerun_output(given), nullptr);
  print("\n");
  check_files_read(certificate, again);
  const std::string levels =
      fmt::format("the rerun with seed {} earned {}, and the certificate says {}", certificate.seed,
                  name_of(again.grade.level), name_of(certificate.grade.level));
  if (again.grade.level >= certificate.grade.level) {
    check_capabilities(again.grade, capabilities_demanded(given), "the rerun");
    return say("ok", levels);
  }
  if (verdict == Verdict::Fail) throw Rejected(levels);
  throw Doubt(printable(levels + ": " + join(again.grade.shortfalls, "; ")));
}

void verify(const VerifyArguments& given) {
  if (!given.rerun.empty()) remove_old_rerun(given);
  const Level required = required_level(given.level);
  const std::vector<std::string> demanded = capabilities_demanded(given);
  if (!given.config.empty() && !given.rerun.empty()) throw UsageError("--rerun does all that --config does; give one");
  const Certificate certificate = check_signature(given);
  check_report(certificate, given);
  const std::string config = given.config + given.rerun;
  std::optional<Project> project;
  if (config.empty()) say("not checked", "the publisher's files; name its config with --config or --rerun");
  if (!config.empty()) project = check_files(certificate, config);
  if (certificate.grade.level < required) {
    throw Rejected(fmt::format("the certificate's level is {}, below {}: {}", name_of(certificate.grade.level),
                               name_of(required), join(certificate.grade.shortfalls, "; ")));
  }
  check_capabilities(certificate.grade, demanded, "the certificate");
  if (!given.rerun.empty()) rerun(certificate, *project, given);
  say_what_it_covers(certificate);
  say("VERIFIED", level_sentence(certificate));
}

}  // namespace

Action declare_verify(Arguments& arguments) {
  const auto given = std::make_shared<VerifyArguments>();
  arguments.required("CERTIFICATE", given->certificate, "A certificate.json");
  arguments.required("--key", given->key, "The signer's Ed25519 public key, in PEM");
  arguments.text("--level", given->level, "Fail below this level: replay-safe, crash-safe or hardened");
  arguments.list("--capability", given->capabilities,
                 "Fail without these: manifest, ledger, id-reuse, history or watermark");
  arguments.text("--report", given->report,
                 "Check this report's digest; by default report.json beside the certificate");
  arguments.text("--config", given->config, "Check the digests of this config and its publisher's files");
  arguments.text("--rerun", given->rerun, "As --config, then certify again, which runs the vendor's code");
  arguments.text("--out", given->out, "The folder for the rerun's report");
  return [given] {
    try {
      verify(*given);
      return exit_status(Verdict::Pass);
    } catch (const Rejected& rejected) {
      say("NOT VERIFIED", rejected.what());
      return exit_status(Verdict::Fail);
    }
  };
}

}  // namespace rerunproof::cli

#include <fmt/core.h>

#include <memory>

#include "cli/certification.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/effort.h"
#include "reports/safe_text.h"

namespace rerunproof::cli {
namespace {

struct CertifyArguments {
  std::string config;
  std::string key;
  std::string level = name_of(Level::ReplaySafe);
  Effort effort = {.cases = kCertifyCases};
  bool fail_fast = false;
  OutputOptions output = {.certificate = true};
};

int run_certify(const CertifyArguments& given) {
  remove_old_verdict(given.output);
  const Level required = required_level(given.level);
  const ProofOptions options = proof_options_for(given.effort);
  std::optional<SigningKey> key;
  if (!given.key.empty()) key = load_key(given.key, SigningKey::from_private_pem);

  const auto [certificate, verdict] =
      certify(open_publisher(given.config), options, given.output, key ? &*key : nullptr, given.fail_fast);
  print(fmt::format("Certificate: {} ({})\n",
                    printable((std::filesystem::path(given.output.out) / kCertificateFile).string()),
                    key ? "signed" : "not signed; sign it with --key"));
  const bool falls_short = verdict == Verdict::Pass && certificate.grade.level < required;
  return exit_status(falls_short ? Verdict::Inconclusive : verdict);
}

}  // namespace

Action declare_certify(Arguments& arguments) {
  const auto given = std::make_shared<CertifyArguments>();
  arguments.required("CONFIG", given->config, "A config with a `certify` key");
  arguments.text("--key", given->key, "The Ed25519 private key to sign with, in PEM");
  arguments.text("--out", given->output.out, "The folder for the certificate and the report");
  arguments.text("--level", given->level, "Exit 3 below this level: replay-safe, crash-safe or hardened");
  declare_effort(arguments, given->effort, kCertifyCases);
  arguments.flag("--fail-fast", given->fail_fast, "Stop at the first violation");
  arguments.flag("--redact", given->output.redact, "Drop cell values and the publisher's output from the report");
  return [given] { return run_certify(*given); };
}

}  // namespace rerunproof::cli

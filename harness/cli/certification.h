#pragma once

#include <string>

#include "cli/run_project.h"
#include "reports/certificate/certificate.h"
#include "reports/certificate/envelope.h"

// What `certify` and `verify` share. Bad usage and unreadable files are thrown as UsageError.
namespace rerunproof::cli {

// A config that has `certify`.
Project open_publisher(const std::string& config);

// For --level.
Level required_level(const std::string& name);

SigningKey load_key(const std::string& file, SigningKey (*from_pem)(const std::string&));

// Runs the checks, prints the report and each clause's result, and writes the reports and the certificate into the
// output folder. `key` may be null. Throws Doubt if the publisher's files change meanwhile.
struct Certification {
  Certificate certificate;
  Verdict verdict;
};
Certification certify(const Project& project, ProofOptions options, const OutputOptions& output, const SigningKey* key,
                      bool fail_fast = false);

}  // namespace rerunproof::cli

#pragma once

#include <optional>
#include <string>

#include "cli/output_folder.h"
#include "model/report.h"

namespace rerunproof::cli {

// Nothing if none is named. Throws UsageError if it is unreadable, or only a shard.
std::optional<Report> load_baseline(const OutputOptions& options);

// Applies the baseline and the redaction, sets the verdict with verdict_of, writes every format into the folder, and
// prints the terminal report and, on GitHub Actions, annotations. Returns the exit status.
int publish_report(Report report, const OutputOptions& options);

// Prints each finding of one check in full.
void print_findings(const CheckResult& check);

// Reads a report.json. Throws UsageError with the file, the line and the cause.
Report load_report(const std::string& file);

}  // namespace rerunproof::cli

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/own_files.h"
#include "model/config.h"

// Makes the folder of --out ready for a verdict. Whatever cannot work is thrown as UsageError.
namespace rerunproof::cli {

struct OutputOptions {
  std::string out = kDefaultOut;
  std::string baseline;
  bool redact = false;
  bool strict = false;
  bool certificate = false;  // One is written beside the report.
  bool index = false;        // The folder gets the index of several pipelines.
};

// A command's first step, so that no older verdict outlives it however it ends. Removes the reports that the harness
// wrote there, and leaves the saved cases. A report that is the baseline is kept under another name, and one that is
// among `inputs` stays.
void remove_old_verdict(const OutputOptions& options, const std::vector<std::string>& inputs = {});

// Where the baseline is now: it may have been kept under that other name, by this run or by one that gave no verdict.
std::string baseline_file(const OutputOptions& options);

// Once the new report has taken its place.
void remove_kept_baseline(const OutputOptions& options);

// Refuses a folder that cannot be written, or in which a user's file has a name that the harness needs.
// Creates nothing.
void require_room(const OutputOptions& options);

// Refuses a path at which files cannot be made.
void require_writable_folder(const std::filesystem::path& folder);

// Refuses a folder in which the reports would become a part of the pipeline's data.
void require_apart_from_data(const OutputOptions& options, const Config& config);

}  // namespace rerunproof::cli

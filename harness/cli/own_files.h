#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/config.h"

// Tells what the harness wrote into an output folder from what a user keeps there. It goes by content, since a folder
// may come from an earlier release, or from another machine.
namespace rerunproof::cli {

inline constexpr const char* kDefaultOut = "rerunproof-out";
inline constexpr const char* kReportFile = "report.json";
inline constexpr const char* kKeptBaselineFile = "report.baseline.json";
inline constexpr const char* kCertificateFile = "certificate.json";
inline constexpr const char* kIndexFile = "index.json";
inline constexpr const char* kIndexPage = "index.html";
inline constexpr const char* kCasesFolder = "cases";
inline constexpr const char* kWorkspacesFolder = "workspaces";

// Whether it is a report, an index or a certificate that the harness wrote, under the name that it gives one. A link is
// not.
bool is_own_file(const std::filesystem::path& file);

// Whether anything has that name, even a broken link.
bool is_taken(const std::filesystem::path& path);

// Throws the UsageError for a file that is in the way of one that the harness must write.
[[noreturn]] void refuse_to_replace(const std::filesystem::path& file);

// Absolute, with links resolved and no trailing slash. It need not exist.
std::filesystem::path real_path(const std::filesystem::path& path);

// The absolute paths of what the harness wrote in `out` and in the default output folder. The pipeline does not get
// them.
std::vector<std::string> own_output(const Config& config, const std::filesystem::path& out);

}  // namespace rerunproof::cli

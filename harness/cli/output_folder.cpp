#include "cli/output_folder.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "model/error.h"
#include "model/text.h"
#include "reports/render/formats.h"
#include "reports/safe_text.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

std::vector<fs::path> verdict_files(const OutputOptions& options) {
  if (options.out.empty()) throw UsageError("--out needs the name of a folder");
  std::vector<fs::path> files;
  for (const Format& format : report_formats()) {
    if (format.file != nullptr) files.push_back(fs::path(options.out) / format.file);
  }
  if (options.certificate) files.push_back(fs::path(options.out) / kCertificateFile);
  if (options.index)
    files.insert(files.end(), {fs::path(options.out) / kIndexFile, fs::path(options.out) / kIndexPage});
  return files;
}

fs::path kept_baseline(const OutputOptions& options) { return fs::path(options.out) / kKeptBaselineFile; }

bool is_the_report(const std::string& file, const OutputOptions& options) {
  if (file.empty()) return false;
  // A link to the report is broken while the report is away.
  std::error_code no_link;
  const fs::path target = fs::read_symlink(file, no_link);
  return real_path(no_link ? fs::path(file) : fs::path(file).parent_path() / target) ==
         real_path(options.out) / kReportFile;
}

void require_success(const std::error_code& error, const fs::path& file) {
  if (error) throw UsageError(printable(fmt::format("{}: cannot remove: {}", file.string(), error.message())));
}

// Whether a target's or an input's path or glob takes in the file. Both are absolute.
bool takes_in(const std::string& pattern, const fs::path& file) {
  const auto matches = [&](const std::string& glob, int flags) {
    return ::fnmatch(glob.c_str(), file.c_str(), flags | FNM_LEADING_DIR) == 0;
  };
  if (pattern.find("**/") != std::string::npos) return matches(replace_all(pattern, "**/", "*"), 0);
  return is_within(file.string(), pattern) || matches(pattern, FNM_PATHNAME);
}

}  // namespace

void remove_old_verdict(const OutputOptions& options, const std::vector<std::string>& inputs) {
  OutputOptions widest = options;
  widest.index = true;
  const std::vector<fs::path> files = verdict_files(widest);
  if (std::ranges::any_of(inputs, [&](const std::string& input) { return is_the_report(input, options); })) return;
  const fs::path kept = kept_baseline(options);
  for (const fs::path& file : files) {
    if (!is_own_file(file)) continue;
    std::error_code error;
    if (file.filename() == kReportFile && is_the_report(options.baseline, options)) {
      if (is_taken(kept) && !is_own_file(kept)) refuse_to_replace(kept);
      fs::rename(file, kept, error);
    } else {
      fs::remove(file, error);
    }
    require_success(error, file);
  }
}

std::string baseline_file(const OutputOptions& options) {
  const bool is_kept = is_the_report(options.baseline, options) && !is_taken(fs::path(options.out) / kReportFile) &&
                       is_own_file(kept_baseline(options));
  return is_kept ? kept_baseline(options).string() : options.baseline;
}

void remove_kept_baseline(const OutputOptions& options) {
  const fs::path kept = kept_baseline(options);
  if (!is_the_report(options.baseline, options) || !is_own_file(kept)) return;
  std::error_code error;
  fs::remove(kept, error);
  require_success(error, kept);
}

void require_room(const OutputOptions& options) {
  for (const fs::path& file : verdict_files(options)) {
    if (is_taken(file) && !is_own_file(file)) refuse_to_replace(file);
  }
  require_writable_folder(options.out);
  if (const fs::path cases = fs::path(options.out) / kCasesFolder; is_taken(cases)) require_writable_folder(cases);
}

void require_writable_folder(const fs::path& folder) {
  fs::path existing = fs::absolute(folder);
  while (!is_taken(existing) && existing.has_relative_path()) existing = existing.parent_path();
  // Permissions do not tell: root passes them all, even on a file system that takes no new files.
  std::string probe = existing / ".rerunproof-XXXXXX";
  if (::mkdtemp(probe.data()) == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    throw UsageError(printable(fmt::format("{}: cannot write the report there: {}", folder.string(), cause)));
  }
  ::rmdir(probe.c_str());
}

void require_apart_from_data(const OutputOptions& options, const Config& config) {
  const fs::path folder = real_path(options.out);
  const auto keep_apart = [&](const std::string& path, const char* what) {
    const std::string pattern = real_path(fs::path(config.folder) / path);
    // A pattern over the whole project takes in any folder that a user could choose there.
    const bool is_everywhere = is_within(config.folder, pattern) || path.starts_with("**");
    if (is_everywhere && folder != config.folder) return;
    for (const fs::path& file : verdict_files(options)) {
      if (!takes_in(pattern, folder / file.filename())) continue;
      throw UsageError(printable(
          fmt::format("{}: would become a part of the {} {}; choose another --out", file.string(), what, path)));
    }
  };
  for (const TargetSpec& target : config.targets) {
    for (const std::string& path : disk_paths(target)) keep_apart(path, "target");
  }
  for (const BatchSpec& batch : config.batches) {
    if (!batch.input.empty()) keep_apart(batch.input, "input");
  }
}

}  // namespace rerunproof::cli

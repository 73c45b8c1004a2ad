#include "cli/own_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <set>

#include "cli/case_folder.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/certificate/envelope.h"
#include "reports/safe_text.h"
#include "scenarios/check.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {
using Paths = std::vector<std::string>;

constexpr std::size_t kLongestHead = 16 << 20;  // No certificate is larger.

std::string head_of(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  std::string head(error ? 0 : std::min<std::uintmax_t>(size, kLongestHead), '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  return head;
}

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

bool is_report(const std::string& head) {
  return has(head, "\"schema_version\":") && has(head, "\"harness_version\":") && has(head, "\"plan_digest\":");
}

bool is_index(const std::string& head) { return has(head, "\"index_version\":") && has(head, "\"harness_version\":"); }
bool is_page(const std::string& head) { return has(head, R"(<header class="top"><b>rerunproof</b>)"); }
bool is_junit(const std::string& head) { return has(head, R"(<testsuites name="rerunproof")"); }
bool is_summary(const std::string& head) { return head.starts_with("## rerunproof: "); }
bool is_certificate(const std::string& head) { return has(unverified_payload(head), "urn:rerunproof:certificate:"); }

std::vector<fs::path> entries_in(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(folder, error))) return {};
  return {fs::directory_iterator(folder, error), fs::directory_iterator()};
}

bool is_own_case(const fs::path& file) {
  std::error_code error;
  if (file.extension() != ".json" || !fs::is_regular_file(file, error)) return false;
  try {
    load_case(file);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

// --keep names them CHECK-NUMBER.
bool is_own_workspace(const fs::path& folder) {
  const std::string name = folder.filename();
  const std::size_t dash = name.find_last_not_of("0123456789");
  if (dash == std::string::npos || dash + 1 == name.size() || name[dash] != '-') return false;
  std::error_code error;
  return std::ranges::count(check_ids(), name.substr(0, dash)) > 0 && fs::is_directory(folder, error);
}

// Another shard may be trying the folder, or writing its report, at this moment.
bool is_passing(const fs::path& path) {
  return path.filename().string().starts_with(".rerunproof-") || path.extension() == ".partial";
}

// The folder itself, if it holds nothing else.
Paths own_entries(const fs::path& folder, bool (*is_own)(const fs::path&)) {
  const std::vector<fs::path> entries = entries_in(folder);
  Paths own;
  std::ranges::copy_if(entries, std::back_inserter(own), is_own);
  return !own.empty() && own.size() == entries.size() ? Paths{folder} : own;
}

Paths own_part_of(const fs::path& entry) {
  if (entry.filename() == kCasesFolder) return own_entries(entry, is_own_case);
  if (entry.filename() == kWorkspacesFolder) return own_entries(entry, is_own_workspace);
  return is_own_file(entry) ? Paths{entry} : Paths{};
}

// The default folder is the harness's making, and so are those in it, such as `demo`. Each is left out whole, unless
// a user has put something there.
Paths own_under_default(const fs::path& entry) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(entry, error);
  if (!fs::exists(status) || is_passing(entry)) return {entry};
  if (Paths own = own_part_of(entry); !own.empty() || !fs::is_directory(status)) return own;
  Paths own;
  bool is_whole = true;
  for (const fs::path& below : entries_in(entry)) {
    const Paths part = own_under_default(below);
    is_whole = is_whole && part == Paths{below};
    own.insert(own.end(), part.begin(), part.end());
  }
  return is_whole ? Paths{entry} : own;
}

}  // namespace

bool is_own_file(const fs::path& file) {
  static const std::map<std::string, bool (*)(const std::string&)> tests = {
      {kReportFile, is_report},   {kKeptBaselineFile, is_report},     {"report.html", is_page}, {"junit.xml", is_junit},
      {"summary.md", is_summary}, {kCertificateFile, is_certificate}, {kIndexFile, is_index},   {kIndexPage, is_page}};
  const auto test = tests.find(file.filename());
  std::error_code error;
  return test != tests.end() && fs::is_regular_file(fs::symlink_status(file, error)) && test->second(head_of(file));
}

bool is_taken(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

void refuse_to_replace(const fs::path& file) {
  throw UsageError(printable(
      fmt::format("{}: rerunproof did not write this, and will not replace it; move it away, or choose another --out",
                  file.string())));
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::current_path() / path;
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  const fs::path real = (error ? absolute : resolved).lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

Paths own_output(const Config& config, const fs::path& out) {
  const fs::path usual = real_path(fs::path(config.folder) / kDefaultOut);
  const auto lies_in_usual = [&](const TargetSpec& target) { return is_within(target.location, kDefaultOut); };
  const bool is_only_output =
      !is_within(config.folder, usual.string()) && std::ranges::none_of(config.targets, lies_in_usual);
  Paths own = is_only_output ? own_under_default(usual) : Paths();
  for (const fs::path& folder : std::set{usual, real_path(out)}) {
    if (is_only_output && is_within(folder.string(), usual.string())) continue;
    for (const fs::path& entry : entries_in(folder)) std::ranges::copy(own_part_of(entry), std::back_inserter(own));
  }
  return own;
}

}  // namespace rerunproof::cli

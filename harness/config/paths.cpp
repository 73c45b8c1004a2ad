#include "config/paths.h"

#include <fmt/core.h>

#include <cstdlib>

#include "model/error.h"
#include "model/target_kind.h"
#include "model/text.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kLongestPath = 4096;
constexpr int kMostLinks = 40;

fs::path normal(const fs::path& path) {
  const fs::path result = path.lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

// Unlike weakly_canonical this follows a link whose destination does not exist yet, as a write would.
fs::path follow_links(const fs::path& path, int& links_left) {
  fs::path followed;
  for (const fs::path& part : path) {
    followed = normal(followed / part);
    std::error_code not_a_link;
    const fs::path destination = fs::read_symlink(followed, not_a_link);
    if (not_a_link) continue;
    if (--links_left < 0) throw UsageError(fmt::format("{} is a loop of symbolic links", followed.string()));
    followed = follow_links(followed.parent_path() / destination, links_left);
  }
  return followed;
}

fs::path resolved(const fs::path& path) {
  int links_left = kMostLinks;
  return follow_links(path, links_left);
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return folder == "/" || is_within(path.string(), folder.string());
}

// Relative if it is inside the folder under any of the folder's names, and otherwise as written.
fs::path simplified(std::string written, const fs::path& folder) {
  constexpr std::string_view kWorkspace = "{workspace}/";
  if (written.size() > kLongestPath) throw UsageError(fmt::format("a path is longer than {} bytes", kLongestPath));
  if (written.starts_with(kWorkspace)) written.replace(0, kWorkspace.size(), "./");
  if (const char* home = std::getenv("HOME"); home != nullptr && is_within(written, "~")) written.replace(0, 1, home);
  const fs::path whole = normal(folder / written);
  if (lies_in(whole, folder)) return whole.lexically_relative(folder);
  fs::path above;
  for (const fs::path& part : whole) {
    above /= part;
    const fs::path real = resolved(above);
    if (lies_in(real, folder)) return normal(real / whole.lexically_relative(above)).lexically_relative(folder);
  }
  return normal(written);
}

}  // namespace

std::string path_inside(const std::string& written, const fs::path& folder) {
  std::string path = written_path(written, folder);
  if (path.starts_with('/')) throw UsageError(fmt::format("'{}' is outside {}", written, folder.string()));
  return path;
}

std::string written_path(const std::string& written, const fs::path& folder) {
  // What follows the scheme may hold a password.
  if (const std::size_t end = written.find("://"); end != std::string::npos && written.find('/') > end)
    throw UsageError(fmt::format("{}:// is not supported; give a path on this machine, or use a `command` target",
                                 written.substr(0, end)));
  const fs::path path = simplified(written, folder);
  // `link/..` is not where the link lies.
  const bool is_as_written = !written.starts_with('~') && !written.starts_with('{');
  const fs::path real = resolved(folder / (is_as_written ? fs::path(written) : path));
  if (lies_in(folder, real)) {
    throw UsageError(
        fmt::format("'{}' {} the whole folder; name something inside it", written, real == folder ? "is" : "holds"));
  }
  if (!lies_in(real, folder)) return real;
  return real == resolved(folder / path) && lies_in(normal(folder / path), folder) ? path
                                                                                   : real.lexically_relative(folder);
}

std::string target_path(const TargetSpec& target, const fs::path& folder) {
  const fs::path real = resolved(folder / written_path(target.location, folder));
  const fs::path named = normal(folder / simplified(target.location, folder));
  const fs::path link = resolved(named.parent_path()) / named.filename();
  return (!kind_of(target).is_database_file() && resolved(link) == real ? link : real).lexically_relative(folder);
}

std::string input_path(const std::string& written, const fs::path& folder) {
  const fs::path path = simplified(written, folder);
  std::error_code error;
  const fs::file_status status = fs::status(folder / path, error);
  if (error) {
    const bool is_pattern = written.find_first_of("*?") != std::string::npos;
    throw UsageError(fmt::format(
        "cannot read '{}': {} ({})", written, error.message(),
        is_pattern ? "an input is one file or folder, not a pattern" : "paths are relative to " + folder.string()));
  }
  if (!fs::is_regular_file(status) && !fs::is_directory(status)) {
    throw UsageError(fmt::format("'{}' is neither a file nor a folder", written));
  }
  if (lies_in(folder, resolved(folder / path))) {
    throw UsageError(fmt::format("'{}' holds the whole project; name the batch's own file or folder", written));
  }
  return path.string();
}

bool covers(const std::string& entry, const std::string& path, const fs::path& folder) {
  return is_within(path, entry) || lies_in(resolved(folder / path), resolved(folder / entry));
}

}  // namespace rerunproof

#include "targets/parse_target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "model/text.h"
#include "targets/files/selection.h"
#include "targets/raw_view.h"
#include "targets/store.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;

std::string kind_by_content(const fs::path& path) {
  if (fs::is_directory(path)) return fs::is_directory(path / "_delta_log") ? "delta" : "files";
  if (!fs::is_regular_file(path)) return {};
  const std::string start = LiveFile(path).read(0, 16);
  if (start.starts_with("SQLite format 3")) return "sqlite";
  if (start.find("DUCK") == 8) return "duckdb";
  return start.starts_with("PAR1") ? "files" : "";
}

std::string kind_by_name(const std::string& name) {
  static const std::map<std::string, std::string> kinds = {
      {".db", "sqlite"},     {".db3", "sqlite"}, {".sqlite", "sqlite"}, {".sqlite3", "sqlite"},
      {".duckdb", "duckdb"}, {".ddb", "duckdb"}, {".delta", "delta"}};
  if (name.ends_with('/') || name.find_first_of("*?") != std::string::npos ||
      format_by_name(name) != FileFormat::Unknown)
    return "files";
  const auto kind = kinds.find(fs::path(lower_case(name)).extension().string());
  return kind == kinds.end() ? "" : kind->second;
}

// A URL would be taken for a folder that never has a row. What follows its scheme may hold a password.
void refuse_url(const std::string& location) {
  const std::string scheme = location.substr(0, location.find("://"));
  const auto is_in_scheme = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("+-.:").find(letter) != std::string_view::npos;
  };
  if (scheme.empty() || scheme == location || !std::ranges::all_of(scheme, is_in_scheme)) return;
  throw UsageError(fmt::format("a target at {}:// is not supported; give a local path, or a postgres:// URI", scheme));
}

std::string normal(const std::string& path) {
  std::string text = fs::path(path).lexically_normal().string();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

}  // namespace

TargetSpec parse_target(const std::string& text) {
  if (text.starts_with("postgres://") || text.starts_with("postgresql://")) return {"postgres", text};
  std::error_code unreachable;
  const bool exists = fs::exists(text, unreachable);
  const std::size_t colon = text.find(':');
  const std::string prefix = text.substr(0, colon);
  const std::vector<std::string> kinds = store_kinds();
  if (colon != std::string::npos && std::ranges::count(kinds, prefix) > 0) {
    const std::string location = text.substr(colon + 1);
    if (prefix == "command") throw UsageError("a command target needs a config file");
    if (location.empty()) throw UsageError(fmt::format("the target {} has nothing after its colon", text));
    if (prefix == "postgres") return {prefix, location};
    refuse_url(location.starts_with("//") ? text : location);
    return {prefix, normal(location)};
  }
  refuse_url(text);
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  if (!exists && colon != std::string::npos && colon > 0 && std::ranges::all_of(prefix, is_letter)) {
    // What follows the colon may hold a password.
    throw UsageError(fmt::format("unknown kind of target '{}'; the kinds are {}", prefix, join(kinds, ", ")));
  }
  std::string kind = exists ? kind_by_content(text) : "";
  if (kind.empty()) kind = kind_by_name(text);
  if (kind.empty()) {
    throw UsageError(fmt::format("{0}: {1}; name its kind, as in sqlite:{0} or files:{0}", text,
                                 exists ? "cannot tell what kind of target this is"
                                        : "does not exist, and its name does not tell what it will be"));
  }
  return {kind, normal(text)};
}

}  // namespace rerunproof

#include "engine/targets/parse_target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "model/buckets.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "stores/files/selection.h"
#include "stores/store.h"
#include "stores/table_formats.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;

// The kind of any folder, glob or data file that no other kind claims.
constexpr const char* kPlainFiles = "files";

std::string kind_by_content(const fs::path& path) {
  if (fs::is_directory(path)) {
    const std::string table = table_kind_of(path);
    return table.empty() ? kPlainFiles : table;
  }
  if (!fs::is_regular_file(path)) return {};
  return file_kind_of(path);
}

std::string kind_by_name(const std::string& name) {
  if (name.ends_with('/') || name.find_first_of("*?") != std::string::npos ||
      format_by_name(name) != FileFormat::Unknown)
    return kPlainFiles;
  const std::string extension = fs::path(lower_case(name)).extension();
  for (const TargetKind& kind : all_target_kinds()) {
    if (std::ranges::count(kind.extensions, extension) > 0) return kind.name;
  }
  return {};
}

std::string kind_by_scheme(const std::string& text) {
  for (const TargetKind& kind : all_target_kinds()) {
    for (const std::string& scheme : kind.schemes) {
      if (text.starts_with(scheme + "://")) return kind.name;
    }
  }
  return {};
}

// A URL would be taken for a folder that never has a row. What follows its scheme may hold a password.
void refuse_url(const std::string& location) {
  const std::string scheme = location.substr(0, location.find("://"));
  const auto is_in_scheme = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("+-.:").find(letter) != std::string_view::npos;
  };
  if (scheme.empty() || scheme == location || !std::ranges::all_of(scheme, is_in_scheme)) return;
  throw UsageError(
      fmt::format("a target at {}:// is not supported; give a local path, an s3:// URL or a database's URI", scheme));
}

std::string normal(const std::string& path) {
  std::string text = fs::path(path).lexically_normal().string();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

}  // namespace

TargetSpec parse_target(const std::string& text) {
  if (const std::string kind = kind_by_scheme(text); !kind.empty()) return {kind, text};
  if (text.starts_with(kS3Scheme)) return {kPlainFiles, bucket_location({kPlainFiles, text})};
  std::error_code unreachable;
  const bool exists = fs::exists(text, unreachable);
  const std::size_t colon = text.find(':');
  const std::string prefix = text.substr(0, colon);
  if (const TargetKind* named = find_target_kind(prefix); named != nullptr && colon != std::string::npos) {
    const std::string location = text.substr(colon + 1);
    if (!named->has_location()) throw UsageError(fmt::format("a {} target needs a config file", prefix));
    if (location.empty()) throw UsageError(fmt::format("the target {} has nothing after its colon", text));
    if (named->is_server()) return {prefix, location};
    if (location.starts_with(kS3Scheme)) return {prefix, bucket_location({prefix, location})};
    refuse_url(location.starts_with("//") ? text : location);
    return {prefix, normal(location)};
  }
  refuse_url(text);
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  if (!exists && colon != std::string::npos && colon > 0 && std::ranges::all_of(prefix, is_letter)) {
    // What follows the colon may hold a password.
    throw UsageError(
        fmt::format("unknown kind of target '{}'; the kinds are {}", prefix, join(target_kind_names(), ", ")));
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

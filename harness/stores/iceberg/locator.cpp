#include "stores/iceberg/locator.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/buckets.h"
#include "model/text.h"
#include "stores/store.h"

namespace rerunproof::iceberg {
namespace fs = std::filesystem;

std::optional<fs::path> local_path(const std::string& uri) {
  // Writers do not escape these: a % in a partition's folder is a part of its name.
  for (const std::string_view scheme : {"file://", "file:"}) {
    if (uri.starts_with(scheme)) return fs::path(uri.substr(scheme.size())).lexically_normal();
  }
  const std::size_t colon = uri.find(":/");
  if (colon != std::string::npos && colon + 1 == uri.find('/')) return std::nullopt;
  return fs::path(uri).lexically_normal();
}

std::string short_name(const std::string& uri) {
  const fs::path path(uri);
  return path.parent_path().filename() / path.filename();
}

void Locator::relocate(const std::string& location, fs::path found_at) {
  location_ = local_path(location).value_or(location);
  while (location_.ends_with('/')) location_.pop_back();
  found_at_ = std::move(found_at);
}

fs::path Locator::find(const std::string& uri) const {
  std::error_code absent;
  const std::optional<fs::path> path = local_path(uri);
  const std::string plain = path.value_or(uri);
  const bool is_relocated = !location_.empty() && plain.starts_with(location_ + "/");
  if (is_relocated) {
    fs::path moved = found_at_.string() + plain.substr(location_.size());
    if (fs::is_regular_file(moved, absent)) return moved;
  }
  if (!folder_.empty() && mirror_path_of(uri) != uri) {
    const auto in_copy = [&](const fs::path& file) {
      return (root_ / file.lexically_relative(folder_)).lexically_normal();
    };
    if (fs::is_regular_file(in_copy(mirror_path_of(uri)), absent)) return in_copy(mirror_path_of(uri));
    if (fs::exists(in_copy(kBucketsFolder), absent)) throw Unreadable(short_name(uri) + ": the file is missing");
  }
  if (!path && !is_relocated) {
    throw Doubt(fmt::format("the Iceberg table has files at {}://, which rerunproof cannot reach from this target",
                            uri.substr(0, uri.find(':'))));
  }
  if (path && folder_.empty() && fs::is_regular_file(root_ / *path, absent)) return root_ / *path;
  if (path && !folder_.empty()) {
    const fs::path named = (folder_ / *path).lexically_normal();
    const fs::path real = fs::weakly_canonical(named, absent);
    for (const fs::path& spelling : {real, named}) {
      fs::path copy = (root_ / spelling.lexically_relative(folder_)).lexically_normal();
      if (fs::is_regular_file(copy, absent)) return copy;
    }
    const auto holds_it = [&](const std::string& folder) { return is_within(real.native(), folder); };
    if (!holds_it(folder_) && std::ranges::none_of(copied_, holds_it) && fs::exists(real, absent)) {
      throw Doubt(fmt::format("the Iceberg table takes in {}, which lies outside both its own folder and the config's",
                              real.string()));
    }
  }
  throw Unreadable(short_name(uri) + ": the file is missing");
}

}  // namespace rerunproof::iceberg

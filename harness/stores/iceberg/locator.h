#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rerunproof::iceberg {

// The path in a `file:` URI, or one with no scheme. It may be relative, as PyIceberg allows. Nothing for another
// scheme.
std::optional<std::filesystem::path> local_path(const std::string& uri);

// The last two names of a URI, for messages.
std::string short_name(const std::string& uri);

// Finds the file that a URI in a table's metadata stands for. A pipeline writes absolute paths as it sees them, while
// the files that are read lie in a copy.
class Locator {
 public:
  // `root` is where `folder` lies in the copy; with no `folder` there is no copy. Outside `folder`, the copy has what
  // the pipeline wrote, and all that is under the absolute paths in `copied`.
  Locator(std::filesystem::path root, std::filesystem::path folder, std::vector<std::string> copied)
      : root_(std::move(root)), folder_(std::move(folder)), copied_(std::move(copied)) {}

  // Files under the URI `location` are first looked for in `found_at`, since a table's folder may have been moved.
  void relocate(const std::string& location, std::filesystem::path found_at);

  // Throws Unreadable if there is no such file, and Doubt if it lies where it cannot be read.
  std::filesystem::path find(const std::string& uri) const;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
  std::vector<std::string> copied_;
  std::string location_;
  std::filesystem::path found_at_;
};

}  // namespace rerunproof::iceberg

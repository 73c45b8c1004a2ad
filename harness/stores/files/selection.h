#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rerunproof {

enum class FileFormat { Unknown, Csv, Json, Parquet };

// By the name's extension, before any suffix of compression.
FileFormat format_by_name(const std::string& name);

// The data files of a `files` target: one file, those under a folder, or those that a glob matches or lies above.
// Names that start with . or _ are passed over unless the location spells that out, and so, in a folder, are files
// whose format their name does not tell.
class FileSelection {
 public:
  explicit FileSelection(const std::string& location);

  // The part before the first wildcard.
  const std::string& base() const { return base_; }
  // `path` starts where the location does.
  bool selects(const std::string& path) const;
  // False for a regular file that would be in no part of a listing, such as a hidden temporary.
  bool may_list(const std::string& path) const;
  // Paths are sorted, and from the base.
  struct Listing {
    std::vector<std::string> data;     // If the base is itself the file, that is one empty path.
    std::vector<std::string> markers;  // In any folder that could hold data.
    std::vector<std::string> others;   // Visible, and in a folder that the location names as a whole.
  };
  Listing list(const std::filesystem::path& root) const;

 private:
  using Names = std::vector<std::string>;
  enum class Sought { Data, AnyFile, Folder };
  bool matches(const Names& path, std::size_t at, std::size_t pattern_at, Sought sought) const;
  void walk(const std::filesystem::path& folder, Names& path, Listing& found) const;

  std::string base_;
  Names pattern_;
};

}  // namespace rerunproof

#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace rerunproof {

// What a system call can tell of a name.
enum class Aspect : std::uint16_t {
  Writability = 1,    // Whether a file could be written there: no file is as good as any.
  Emptiness = 2,      // The same, and whether it holds anything. For a file that is only appended to.
  Name = 4,           // Whether it exists, its kind and mode, and where a link leads.
  Size = 8,           // The same, with a file's size and time.
  Content = 16,       // The same, with a file's bytes.
  Listing = 32,       // A folder's names, and their kinds.
  Subtree = 64,       // Everything below a folder.
  Overwritten = 128,  // The run removed or replaced it, so later looks told nothing of what the run had found.
};

// What one run asked of the files that it found, by their absolute paths. It keeps hashes and not paths, since an
// interpreter asks for thousands.
class Footprint {
 public:
  void add(std::string_view path, Aspect aspect);
  // For a look that may have come before the file was overwritten.
  void add_late(std::string_view path, Aspect aspect);
  // For a listing of which only the paths that start like this were used.
  void add_listing_from(std::string start);
  bool has(std::string_view path, Aspect aspect) const;
  // Whether a listing of its folder would have shown it to the run.
  bool lists(std::string_view path) const;
  // Adds all that another run asked.
  void merge(const Footprint& other);
  // The paths of the files that it read and that may hold settings. The footprint then forgets them.
  std::set<std::string> take_settings_files();

 private:
  std::uint64_t& entry_of(std::string_view path);

  std::vector<std::uint64_t> entries_;  // Sorted. A path's hash, with its aspects in the lowest bits.
  std::set<std::string> listed_starts_;
  std::set<std::string> settings_files_;
};

}  // namespace rerunproof

#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <unordered_map>

#include "sandbox/workspace/tree.h"

namespace rerunproof {

std::int64_t nanoseconds_of(const timespec& time);

// Remembers what each inode of a scratch folder held, so that a file which cannot have changed is not read again.
//
// Any change moves a file's ctime, which no program can set back, with three exceptions:
//  - A second change within one tick of the kernel's clock. As in git, an entry made in its file's own tick is
//    "racily clean", and is not trusted.
//  - A store through a mapping that is already dirty. A file that someone holds open for writing is not trusted.
//  - On tmpfs, a store to a mapped page that was read first. Mapping a file does move its atime, so there that is
//    watched too, and is kept old enough for `relatime` to move it.
class FileCache {
 public:
  explicit FileCache(const std::filesystem::path& root);

  // The file, if it is certainly as remembered.
  Tree find(const struct stat& status);

  // Call before reading an open file. Refreshes `status`, and says whether any later change will show in it.
  bool watch(int file, struct stat& status) const;

  // Whether a change from now on would give the file another ctime.
  static bool settled(const struct stat& status);

  // Waits, if that is quicker than reading the file again, until it is settled.
  static void await_settling(const struct stat& status);

  void remember(const struct stat& status, const Tree& file);

  // Drops what was neither found nor remembered since the last call.
  void forget_unused();

 private:
  struct Stamp {
    dev_t device;
    std::int64_t changed, modified, accessed, size;
    mode_t mode;
    nlink_t links;
    bool operator==(const Stamp&) const = default;
  };
  struct Known {
    Stamp stamp;
    Tree file;
    bool used;
  };

  Stamp stamp_of(const struct stat& status) const;

  bool watch_access_ = false;
  bool usable_ = true;
  std::unordered_map<ino_t, Known> known_;
};

}  // namespace rerunproof

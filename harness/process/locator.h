#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "process/sandbox.h"

namespace rerunproof {

// A name that a tracee uses, and what is there now.
struct Place {
  enum Area {
    Nowhere,   // No file name: a pipe, a deleted file, a bad argument, or something under /dev, /proc or /sys.
    Watched,   // The workspace or a private folder. `name` is as in Operation::path.
    Original,  // The user's folder. `name` is absolute.
    Outside,   // `name` is absolute.
    Socket,    // `name` tells it from other sockets.
  };
  Area area = Nowhere;
  std::string name;
  mode_t type = 0;  // The S_IFMT bits, or 0 if there is nothing of that name.
  std::uint64_t size = 0;
};

// Resolves descriptors and paths as a stopped thread sees them, in its own mount namespace. Throws Hidden.
class Locator {
 public:
  explicit Locator(const Sandbox& sandbox);

  Place of_descriptor(pid_t thread, int descriptor);

  // `folder` is a descriptor or AT_FDCWD. `follow` is about a symbolic link at the very end.
  Place of_path(pid_t thread, int folder, const std::string& path, bool follow) const;

  // A shortcut for the thousands of libraries and modules that a program looks for as it starts. True if this absolute
  // path is no link, and lies in a folder that has already been found to be outside everything watched.
  bool is_plainly_outside(pid_t thread, const std::string& path);

 private:
  struct Root {
    std::string seen;
    Place::Area area;
    std::string name;  // What a watched path starts with instead of `seen`.
    std::string real;  // Where the harness finds it.
  };

  Place classify(const std::string& path) const;
  Place other_name(dev_t device, ino_t inode);

  std::vector<Root> roots_;  // The first that holds a path decides.
  std::string last_found_;
  std::unordered_map<std::string, bool> folder_is_outside_;
};

}  // namespace rerunproof

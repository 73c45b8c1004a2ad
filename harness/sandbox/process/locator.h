#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <unordered_map>

#include "model/footprint.h"
#include "sandbox/process/overlay.h"

namespace rerunproof {

// A name that a tracee uses, and what is there now.
struct Place {
  enum Kind {
    Nowhere,   // A pipe or a bad argument.
    Named,     // Whether or not there is anything of that name.
    Nameless,  // A file that was deleted, or made with O_TMPFILE.
    Socket,    // `path` tells it from other sockets.
  };
  Kind kind = Nowhere;
  std::string path;  // Absolute, as the pipeline sees it, with links resolved.
  Zone zone = Zone::Direct;
  OverlayEntry entry;
  bool lacks_folder = false;  // The entry's error was met before the path's last name.
  std::string ending;         // A last / or /. that the call gave, or what was left of its path at an error.
  // What the call must name in place of its own path. Empty if the kernel finds the same entry by itself.
  std::string location;

  mode_t type() const { return entry.status.st_mode & S_IFMT; }  // 0 if there is nothing.
  bool is_watched() const { return kind == Named && zone != Zone::Direct; }
};

// Resolves descriptors and paths as a stopped thread is to see them. Throws Hidden and NeedsRedirection.
class Locator {
 public:
  // The folders and links that a path passes through are added to `footprint`, unless that is null.
  Locator(const Sandbox& sandbox, const Overlay& overlay, Footprint* footprint)
      : sandbox_(sandbox), overlay_(overlay), footprint_(footprint) {}

  // Here Layer::Real says that the descriptor itself is of a real file.
  Place of_descriptor(pid_t thread, int descriptor);

  // `folder` is a descriptor or AT_FDCWD. `follow` is about a symbolic link at the very end.
  Place of_path(pid_t thread, int folder, const std::string& path, bool follow);

  // As Operation::path has it. Empty unless the place is watched.
  std::string name_of(const Place& place) const;

 private:
  std::string other_name(const struct stat& file);

  const Sandbox& sandbox_;
  const Overlay& overlay_;
  Footprint* footprint_;
  std::string last_found_;
  // Where absolute paths of wholly real folders lead: a shortcut for the thousands of modules that a program looks for.
  std::unordered_map<std::string, std::string> real_folders_;
  std::uint64_t generation_ = 0;
};

}  // namespace rerunproof

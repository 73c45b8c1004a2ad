#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sandbox/process/sandbox.h"

namespace rerunproof {

enum class Zone {
  Private,  // Only the mirror counts.
  Layered,  // The mirror lies over the real files.
  Direct,   // Only the real files count, and they are changed for real.
};

enum class Layer {
  Mirror,
  Real,
  Merged,  // A real folder that has a mirror too. It holds the names of both.
};

// What the pipeline finds under one name.
struct OverlayEntry {
  Layer layer = Layer::Real;
  int error = 0;  // Why there is nothing.
  struct stat status = {};
};

struct ListedName {
  std::string name;
  std::uint64_t inode = 0;
  unsigned char type = 0;  // As in struct dirent.
};

// A sandbox's mirror, laid over the real file system. Paths are absolute, and their folders are no links.
// It never changes a real file. All its state is on disk, so that a snapshot of the sandbox's root holds it.
class Overlay {
 public:
  explicit Overlay(const Sandbox& sandbox);

  Zone zone_of(const std::string& path) const;
  // Knowing that the entry's folder is Layer::Real saves two looks.
  OverlayEntry look_up(const std::string& path, Layer folder = Layer::Merged) const;
  std::vector<ListedName> list(const std::string& folder) const;

  std::string mirror_of(const std::string& path) const { return mirror_ + path; }
  bool is_in_mirror(const std::string& location) const;
  std::string without_mirror(const std::string& location) const;
  // Where a call that changes nothing is to look.
  std::string location_of(const std::string& path, const OverlayEntry& entry) const;

  // Readies the mirror for a change to `path`, by copying what is there and making the folders above it. With `deep`,
  // a folder comes with all that it holds. Gives an errno if the user may not read that. Throws Doubt.
  int take(const std::string& path, bool deep);
  void take_folders_above(const std::string& path);

  // The paths that were taken since the last call, folders first.
  std::vector<std::string> newly_taken() { return std::exchange(taken_, {}); }

  // Grows whenever a path of any overlay may have begun to lead elsewhere than to its real folder.
  static std::uint64_t generation();
  static void start_generation();

 private:
  int copy(const std::string& path, const struct stat& real);

  std::string mirror_;
  std::string marks_;
  Zone outside_;
  std::vector<std::pair<std::string, Zone>> zones_;  // The first that holds a path decides.
  std::vector<std::string> taken_;
};

}  // namespace rerunproof

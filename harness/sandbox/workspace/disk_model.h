#pragma once

#include <memory>
#include <vector>

#include "model/scenario.h"
#include "sandbox/workspace/tree.h"

namespace rerunproof {

// Tracks what a run has made durable, to tell what a power cut could leave.
//  - Everything that exists at the start is durable.
//  - A file's content is durable once the file is synced, or written through O_SYNC or O_DSYNC.
//  - A name (made, renamed or removed) is durable once its folder is synced. Syncing a new file also makes its first
//    name durable, with the new folders above it, as ext4, XFS and btrfs do.
//  - A rename between two folders is durable, whole, once either is synced.
//  - A file that gets its first name from a link holds only what was synced before, like any other.
//  - sync and syncfs make everything durable.
class DiskModel {
 public:
  explicit DiskModel(const Tree& start);
  ~DiskModel();

  // Takes a successful operation, with paths relative to the tree's root, and the tree that it led to.
  void apply(const Operation& operation, const Tree& after);

  // An entry that was there all along, and has only now come into the tree.
  void adopt(const std::string& path, const Tree& after);

  // What the disk holds if the power fails now. The cost follows what the run touched, not the tree's size.
  Tree after_power_cut(PowerLoss loss) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rerunproof

#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/exec/paths.h"
#include "engine/exec/world.h"
#include "engine/targets/target_set.h"
#include "model/config.h"
#include "model/operation.h"

namespace rerunproof {

// Python's, which holds no state.
bool is_bytecode_cache(const std::string& path);

// Of a format that holds rows, compressed or not.
bool has_a_data_extension(const std::string& path);

// What each file is to the harness. Paths are named as in Operation.
class Layout {
 public:
  // `start` is the tree before any run.
  Layout(const Config& config, const Sandbox& sandbox, const TargetSet& targets, Tree start);

  const Paths& paths() const { return paths_; }
  const Tree& start() const { return start_; }
  Zone zone_of(const std::string& path) const { return overlay_.zone_of(paths_.absolute(path)); }

  // Restored with the rest, but no point and no state.
  bool is_scratch(const std::string& path) const;
  bool is_side_effect(const std::string& path) const;
  bool is_in_an_attempt(const std::string& path) const;
  bool is_in_a_target(const std::string& path) const;
  FileRole role_of(const std::string& path) const;
  bool is_of_a_store(const std::string& path) const;
  std::string store_of(const std::string& path) const;

  // Whether a fault can strike just before this.
  bool is_point(const Operation& operation) const;

  // The path with a * for each name that the pipeline made, and so may have picked at random.
  std::string shape_of(const std::string& path) const;

  // Whether a new time on this file could be all that tells a later run something, as with `touch .last_run`.
  bool may_be_a_time_mark(const std::string& path) const;
  // The time marks of `before`, and each file of `after` that has changed in nothing but its time.
  TimeMarks time_marks(const World& before, const Tree& after) const;

  // With no servers.
  World first_world() const;
  // The world that has these files and the servers of `before`. The cost follows what differs from it.
  World successor(const World& before, Tree tree, TimeMarks marks) const;

  // As much of the mirror as reading the targets needs, with each link replaced by what a reader finds behind it.
  Tree target_files(const Tree& tree) const;

 private:
  // Adds one entry to the sums, or takes it off.
  void count(FileDigests& digests, const std::string& in_tree, const Tree& entry, bool adds) const;
  // `files`, with this entry as `tree` has it, if it may be a data file of a target.
  Tree with_data_file(const Tree& files, const Tree& tree, const std::string& in_tree) const;
  bool is_followed_link(const std::string& path, const Tree& entry) const;

  const Config& config_;
  const TargetSet& targets_;
  Paths paths_;
  Overlay overlay_;
  Tree start_;
  std::vector<std::string> target_paths_;
  bool has_outside_target_ = false;
  std::optional<Tree> first_data_files_;  // Set if a target's files may lie anywhere: those that `start_` has.
  std::string attempts_folder_;
};

}  // namespace rerunproof

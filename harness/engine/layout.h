#pragma once

#include <string>
#include <vector>

#include "engine/world.h"
#include "model/config.h"
#include "model/operation.h"
#include "targets/target_set.h"

namespace rerunproof {

// A world's tree has three folders: the workspace, and what stands in for /tmp and /dev/shm.
inline constexpr const char* kWorkFolder = "work";
inline constexpr const char* kTmpFolder = "tmp";
inline constexpr const char* kShmFolder = "shm";

// Between a path as Operation names it and the same path in a world's tree.
std::string tree_path(const std::string& path);
std::string operation_path(const std::string& tree_path);
Operation in_tree_terms(Operation operation);

// Semaphores and libfaketime's clock, which a killed process cannot remove.
bool is_shared_memory_litter(const std::string& path);

// Python's, which holds no state.
bool is_bytecode_cache(const std::string& path);

// What each file is to the harness. Paths are named as in Operation.
class Layout {
 public:
  // `start` is the tree before any run.
  Layout(const Config& config, const TargetSet& targets, Tree start);

  const Tree& start() const { return start_; }

  // Restored with the rest, but no point and no state.
  bool is_scratch(const std::string& path) const;
  bool is_side_effect(const std::string& path) const;
  bool is_in_an_attempt(const std::string& path) const;
  FileRole role_of(const std::string& path) const;
  bool is_of_a_store(const std::string& path) const;
  std::string store_of(const std::string& path) const { return targets_.store_of(path); }

  // Whether a fault can strike just before this.
  bool is_point(const Operation& operation) const;

  // The path with a * for each name that the pipeline made, and so may have picked at random.
  std::string shape_of(const std::string& path) const;

  FileDigests digests_of(const Tree& tree) const;

  // As much of the workspace as reading the targets needs.
  Tree target_files(const Tree& tree) const;

 private:
  const Config& config_;
  const TargetSet& targets_;
  Tree start_;
  std::vector<std::string> target_paths_;
  std::string attempts_folder_;
  Tree empty_folder_;
};

}  // namespace rerunproof

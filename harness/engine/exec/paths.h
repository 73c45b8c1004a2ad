#pragma once

#include <string>

#include "model/operation.h"
#include "sandbox/process/overlay.h"
#include "sandbox/workspace/tree.h"

namespace rerunproof {

// Converts between the spellings of a path: as Operation has it, absolute, relative, and in a world's tree.
class Paths {
 public:
  explicit Paths(std::string folder) : folder_(std::move(folder)) {}

  std::string absolute(const std::string& path) const;
  // As a target's location has it, with .. for a path outside the folder.
  std::string relative(const std::string& path) const;
  // As Operation has it, from either of those.
  std::string name(const std::string& path) const;

  std::string in_tree(const std::string& path) const;
  Operation in_tree(Operation operation) const;
  // Where the tree says that a real entry has been taken over.
  std::string mark_in_tree(const std::string& path) const;

  // These take a path in the tree, which may be a mark's.
  std::string name_in_tree(const std::string& in_tree) const { return name(absolute_in_tree(in_tree)); }
  static std::string absolute_in_tree(const std::string& in_tree);
  static bool is_mark(const std::string& in_tree);

  Tree workspace_of(const Tree& tree) const { return tree.at(in_tree(".")); }

 private:
  std::string folder_;
};

// What a reader finds at an absolute path of a world's tree, with every link there replaced by what it leads to.
// A link to a real file stays a link.
Tree without_links(const Overlay& overlay, const Tree& tree, const std::string& path);

}  // namespace rerunproof

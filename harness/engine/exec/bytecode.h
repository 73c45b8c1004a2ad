#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/exec/layout.h"
#include "support/guarded.h"

namespace rerunproof {

// Keeps the bytecode that Python wrote in one run for the runs in other worlds, which would each compile it again.
// It is handed on only beside sources that are as they were at the start. Safe to share between threads.
class Bytecode {
 public:
  explicit Bytecode(const Layout& layout) : layout_(layout) {}

  // From a run that no fault has touched.
  void learn(const Tree& before, const Tree& after);

  // The world with the bytecode that it lacks, as a run there would have written it. Nothing if it lacks none.
  std::optional<World> added_to(const World& world) const;

 private:
  struct Kept {
    Tree folder;
    Tree marks;  // Of the real entries that it took over.
    Tree above;  // For a library: the whole tree that it was found in, which has the mirrors of the folders above it.
  };

  bool has_first_sources(const Tree& tree, const std::string& folder) const;

  const Layout& layout_;
  Guarded<std::map<std::string, Kept>> kept_;  // By the path of each __pycache__ in the tree.
};

}  // namespace rerunproof

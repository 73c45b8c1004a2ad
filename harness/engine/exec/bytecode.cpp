#include "engine/exec/bytecode.h"

#include <set>

#include "sandbox/workspace/folder.h"

namespace rerunproof {
namespace {

std::string folder_above(const std::string& in_tree) { return in_tree.substr(0, in_tree.rfind('/')); }
std::string mark_of(const std::string& in_tree) { return kTakenFolder + Paths::absolute_in_tree(in_tree); }

// `tree`, with a mirror of this real folder and of those above it, as `model` has them. Absent if either tree has
// something else than a mirror there, or if the folder was removed.
Tree with_mirror_of(const std::string& folder, Tree tree, const Tree& model) {
  if (folder == kMirrorFolder) return tree;
  const std::string mark = mark_of(folder);
  if (model.at(mark).kind() != Tree::Kind::Folder) return {};
  if (tree.at(folder) || tree.at(mark)) {
    const bool is_a_mirror = tree.at(folder).kind() == Tree::Kind::Folder && tree.at(mark).kind() == Tree::Kind::Folder;
    return is_a_mirror ? tree : Tree();
  }
  tree = with_mirror_of(folder_above(folder), tree, model);
  return tree ? tree.with(folder, emptied(model.at(folder))).with(mark, emptied(model.at(mark))) : tree;
}

}  // namespace

// Python trusts bytecode whose source has the same size and the same time in seconds, as a generated module may.
bool Bytecode::has_first_sources(const Tree& tree, const std::string& folder) const {
  return !any_difference(layout_.start().at(folder), tree.at(folder), [](const std::string& below) {
    return below.ends_with(".py") && below.find('/') == std::string::npos;
  });
}

void Bytecode::learn(const Tree& before, const Tree& after) {
  std::set<std::string> folders;
  for_each_difference(before, after, [&](const std::string& in_tree, const Tree& /*was*/, const Tree& is) {
    if (is && in_tree.ends_with(".pyc") && !Paths::is_mark(in_tree) && folder_above(in_tree).ends_with("/__pycache__"))
      folders.insert(folder_above(in_tree));
  });
  for (const std::string& folder : folders) {
    const std::string path = layout_.paths().name_in_tree(folder);
    const bool is_a_library = layout_.zone_of(path) == Zone::Layered;
    if (!has_first_sources(after, folder_above(folder)) || (!is_a_library && !layout_.start().at(folder_above(folder))))
      continue;
    // Other tools keep their own caches there, which may go stale in ways that Python's does not.
    Tree compiled = after.at(folder);
    for (const std::string& name : compiled.names()) {
      if (!name.ends_with(".pyc")) compiled = compiled.with(name, layout_.start().at(folder).at(name));
    }
    const auto kept = kept_.lock();
    Kept& known = (*kept)[folder];
    if (compiled.names().size() >= known.folder.names().size())
      known = {compiled, after.at(mark_of(folder)), is_a_library ? after : Tree()};
  }
}

std::optional<World> Bytecode::added_to(const World& world) const {
  Tree tree = world.tree;
  const auto kept = kept_.lock();
  for (const auto& [folder, known] : *kept) {
    const Tree own = tree.at(folder);
    const bool is_as_at_first = own.digest() == layout_.start().at(folder).digest();
    if (!is_as_at_first && own.names().size() >= known.folder.names().size()) continue;
    const std::string above = folder_above(folder);
    if (!has_first_sources(tree, above)) continue;
    const Tree ready = known.above ? with_mirror_of(above, tree, known.above) : tree;
    if (ready.at(above).kind() == Tree::Kind::Folder)
      tree = ready.with(folder, known.folder).with(mark_of(folder), known.marks);
  }
  if (tree.node() == world.tree.node()) return std::nullopt;
  World added = layout_.successor(world, tree, world.time_marks);
  added.recovered = world.recovered;
  added.serial = world.serial;
  return added;
}

}  // namespace rerunproof

#include "sandbox/workspace/disk_model.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <utility>

#include "model/text.h"
#include "sandbox/workspace/node.h"

namespace rerunproof {
namespace {

// A file or folder that the run has touched, whatever its names.
struct Inode {
  // One name in one folder, and what it was made to lead to.
  struct Name {
    Inode* folder;
    std::string name;
    Inode* inode;
  };
  using Listing = std::map<std::string, Inode*>;  // Null: there is no such name.

  Tree durable;  // For a folder, the entries that neither listing mentions.
  Tree current;
  Listing live, synced;

  // The first name of a new inode, which is pending until it or its folder is synced.
  Inode* born_in = nullptr;
  std::string born_as;
  std::size_t born_after_syncs = 0;
  std::size_t syncs = 0;

  // The other halves of renames into or out of this folder: a rename reaches the disk whole.
  std::vector<Name> other_halves;
};

Tree render(const Inode* inode, PowerLoss loss, const Inode* last_written, std::vector<const Inode*>& above) {
  // Folders moved into each other, and synced in part, can form a loop.
  if (inode == nullptr || std::ranges::find(above, inode) != above.end()) return {};
  if (inode->durable.kind() != Tree::Kind::Folder) {
    const bool is_whole = loss == PowerLoss::Names || (loss == PowerLoss::OtherFiles && inode == last_written);
    return is_whole ? inode->current : inode->durable;
  }
  Node folder = *inode->durable.node();
  folder.mode = inode->current.node()->mode;
  above.push_back(inode);
  const bool keeps_names = loss == PowerLoss::Contents || loss == PowerLoss::OtherFiles;
  for (const auto& [name, entry] : keeps_names ? inode->live : inode->synced) {
    folder.entries = folder.entries.with(name, render(entry, loss, last_written, above));
  }
  above.pop_back();
  return seal(std::move(folder));
}

Tree emptied(const Tree& tree) {
  Node node = *tree.node();
  node.size = 0;
  node.content = {};
  return seal(std::move(node));
}

void sync_folder(Inode& folder) {
  ++folder.syncs;
  folder.synced = folder.live;
  for (const auto& [other, name, inode] : folder.other_halves) {
    if (other->live[name] == inode) other->synced[name] = inode;
  }
  folder.other_halves.clear();
}

void sync_file(Inode& file) {
  file.durable = file.current;
  for (Inode* inode = &file; inode->born_in != nullptr; inode = std::exchange(inode->born_in, nullptr)) {
    if (inode->born_in->syncs == inode->born_after_syncs) inode->born_in->synced[inode->born_as] = inode;
  }
}

}  // namespace

struct DiskModel::Parts {
  std::deque<Inode> inodes;  // The first is the root.
  const Inode* last_written = nullptr;

  void start_from(const Tree& tree) {
    inodes.clear();
    last_written = nullptr;
    add(tree ? tree : empty_folder());
    for (const auto& [key, names] : hard_links_of(tree)) {
      Inode* shared = add(tree.at(names.front()));
      for (const std::string& path : names) {
        const auto [parent, name] = parent_and_name(path);
        Inode& folder = *find(parent);
        folder.live[std::string(name)] = folder.synced[std::string(name)] = shared;
      }
    }
  }

  Inode* add(const Tree& tree) { return tree ? &inodes.emplace_back(Inode{tree, tree}) : nullptr; }

  Inode* entry(Inode& folder, const std::string& name) {
    const auto [found, first_look] = folder.live.try_emplace(name);
    if (first_look) found->second = folder.synced[name] = add(folder.durable.at(name));
    return found->second;
  }

  Inode* find(std::string_view path) {
    Inode* inode = &inodes.front();
    if (path.empty() || path == ".") return inode;
    for (const std::string& name : split(path, '/')) {
      if (inode != nullptr) inode = entry(*inode, name);
    }
    return inode;
  }

  // Makes `path` lead to `inode`, though not yet durably. The folder is null if the path is unknown.
  Inode::Name bind(std::string_view path, Inode* inode) {
    const auto [parent, name] = parent_and_name(path);
    Inode::Name bound{path.empty() ? nullptr : find(parent), std::string(name), inode};
    if (bound.folder == nullptr) return bound;
    entry(*bound.folder, bound.name);
    bound.folder->live[bound.name] = inode;
    return bound;
  }

  void create(std::string_view path, const Tree& made) {
    Inode* inode = add(made);
    const Inode::Name bound = bind(path, inode);
    if (inode == nullptr || bound.folder == nullptr) return;
    inode->durable = emptied(made);
    inode->born_in = bound.folder;
    inode->born_as = bound.name;
    inode->born_after_syncs = bound.folder->syncs;
  }

  // What comes from a folder that is passed through is taken to hold durable content: nothing says otherwise.
  Inode* find_or_adopt(const std::string& old_path, const Tree& now) {
    Inode* known = old_path.empty() ? nullptr : find(old_path);
    return known != nullptr ? known : add(now);
  }

  void rename(const std::string& from, const std::string& to, const Tree& after) {
    const auto now_at = [&](const std::string& path) { return path.empty() ? Tree() : after.at(path); };
    Inode* moved = find_or_adopt(from, now_at(to));
    Inode* exchanged = now_at(from) ? find_or_adopt(to, now_at(from)) : nullptr;
    const Inode::Name old_name = bind(from, exchanged);
    const Inode::Name new_name = bind(to, moved);
    if (old_name.folder == nullptr || new_name.folder == nullptr || old_name.folder == new_name.folder) return;
    old_name.folder->other_halves.push_back(new_name);
    new_name.folder->other_halves.push_back(old_name);
  }

  void update(const std::string& path, const Tree& after, bool sync) {
    Inode* inode = find(path);
    const Tree now = after.at(path);
    if (inode == nullptr || now.kind() != inode->current.kind()) return;
    if (now.kind() == Tree::Kind::File && now.digest() != inode->current.digest()) last_written = inode;
    inode->current = now;
    if (!sync) return;
    if (now.kind() != Tree::Kind::Folder) return sync_file(*inode);
    sync_folder(*inode);
  }
};

DiskModel::DiskModel(const Tree& start) : parts_(std::make_unique<Parts>()) { parts_->start_from(start); }

DiskModel::~DiskModel() = default;

void DiskModel::apply(const Operation& operation, const Tree& after) {
  const std::string& path = operation.path;
  if (operation.effect == Effect::Rename) return parts_->rename(operation.from, path, after);
  if (path.empty()) {
    if (operation.effect == Effect::Sync) parts_->start_from(after);
    return;
  }
  switch (operation.effect) {
    case Effect::Create:
    case Effect::MakeFolder:
      return parts_->create(path, after.at(path));
    case Effect::Link: {
      Inode* linked = parts_->find_or_adopt(operation.from, after.at(path));
      if (linked != nullptr && operation.from.empty() && !operation.synced) linked->durable = emptied(linked->current);
      parts_->bind(path, linked);
      return;
    }
    case Effect::Remove:
      parts_->bind(path, nullptr);
      return;
    case Effect::Write:
    case Effect::Truncate:
    case Effect::SetMetadata:
    case Effect::Sync:
      return parts_->update(path, after, operation.effect == Effect::Sync || operation.synced);
    default:
      return;
  }
}

void DiskModel::adopt(const std::string& path, const Tree& after) {
  const Tree entry = after.at(path);
  if (!entry) return;
  // What a folder holds is adopted, or made, name by name.
  Node bare = *entry.node();
  bare.entries = {};
  const Inode::Name bound = parts_->bind(path, parts_->add(seal(std::move(bare))));
  if (bound.folder != nullptr) bound.folder->synced[bound.name] = bound.inode;
}

Tree DiskModel::after_power_cut(PowerLoss loss) const {
  std::vector<const Inode*> above;
  return render(&parts_->inodes.front(), loss, parts_->last_written, above);
}

}  // namespace rerunproof

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sandbox/workspace/block_list.h"
#include "sandbox/workspace/entries.h"
#include "sandbox/workspace/tree.h"

namespace rerunproof {

// What a Tree points to. Only this layer looks inside.
struct Node {
  Tree::Kind kind = Tree::Kind::File;
  std::uint32_t mode = 0644;
  std::int64_t modified = 0;     // Nanoseconds since the epoch.
  std::uint64_t size = 0;        // File.
  BlockList content;             // File.
  std::uint64_t link_group = 0;  // File: unless 0, files with this number and one digest are one inode.
  std::string target;            // Symlink.
  Entries entries;               // Folder.
  Digest digest;                 // Set by `seal`.
};

Tree seal(Node node);
Tree empty_folder();

// A folder's entries; none for anything else.
const Entries& entries_of(const Tree& tree);

// Whether it is a hard-linked file, or a folder with one at any depth.
inline bool has_hard_links(const Tree& tree) { return tree.is_hard_linked() || entries_of(tree).hard_links() != 0; }
std::uint64_t new_link_group();
Tree with_link_group(const Tree& file, std::uint64_t group);

// The names of each hard-linked file, sorted. Looks only into folders that hold one.
using LinkKey = std::pair<std::uint64_t, Digest>;
inline LinkKey link_key(const Tree& file) { return {file.node()->link_group, file.digest()}; }
std::map<LinkKey, std::vector<std::string>> hard_links_of(const Tree& tree);

std::int64_t nanoseconds_now();

// Paths as Tree takes them.
std::string child_path(std::string_view folder, std::string_view name);
std::pair<std::string_view, std::string_view> parent_and_name(std::string_view path);

}  // namespace rerunproof

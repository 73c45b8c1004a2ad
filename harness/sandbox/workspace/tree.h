#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/digest.h"

namespace rerunproof {

struct Node;

// A snapshot of a file or folder: an immutable value, cheap to copy, safe to share between threads. Snapshots share
// whatever they have in common, and file contents live on disk, in the BlockStore that they were captured into.
// Paths are relative and normal; the empty path is the tree itself.
class Tree {
 public:
  enum class Kind { Absent, File, Folder, Symlink, Pipe };

  Tree() = default;  // Absent.
  explicit Tree(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  Kind kind() const;
  explicit operator bool() const { return node_ != nullptr; }
  std::uint64_t size() const;  // A file's bytes.

  std::int64_t modified() const;  // In nanoseconds since the epoch.
  std::uint32_t mode() const;
  std::string link_target() const;
  bool is_hard_linked() const;
  // Of names, kinds, modes and contents, but not times. Takes constant time.
  Digest digest() const;

  Tree at(std::string_view path) const;    // Absent if there is no such path. Follows no symbolic link.
  std::vector<std::string> names() const;  // A folder's entries, sorted.

  // This tree with `path` replaced, making folders as needed. An absent `entry` removes the path.
  Tree with(std::string_view path, const Tree& entry) const;

  // Visits everything below this tree but folders, in sorted order.
  void for_each_file(const std::function<void(const std::string& path, const Tree& file)>& visit) const;

  const std::shared_ptr<const Node>& node() const { return node_; }

 private:
  std::shared_ptr<const Node> node_;
};

// Visits each path whose own kind, mode or content differs, parents first, with either side absent for an entry that
// is added or removed; what is below such an entry is visited too. The cost follows the differences, not the trees.
void for_each_difference(const Tree& from, const Tree& to,
                         const std::function<void(const std::string& path, const Tree& from, const Tree& to)>& visit);

// Whether `holds` for any of the same paths. It stops at the first.
bool any_difference(const Tree& from, const Tree& to, const std::function<bool(const std::string& path)>& holds);

// Visits each file that differs in its modification time alone. The cost follows what was touched.
void for_each_new_time(const Tree& from, const Tree& to, const std::function<void(const std::string& path)>& visit);

}  // namespace rerunproof

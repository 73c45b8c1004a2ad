#include "sandbox/workspace/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "model/error.h"
#include "sandbox/workspace/restorer.h"
#include "sandbox/workspace/scanner.h"

namespace rerunproof {
namespace {

std::filesystem::path made(std::filesystem::path folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Doubt("cannot make " + folder.string() + ": " + error.message());
  return folder;
}

// Brings a tree up to date with one operation. Each step returns false if only a full scan can tell the result.
class Follower {
 public:
  Follower(BlockStore& store, FileCache& cache, const std::string& root, Tree& tree)
      : store_(store), cache_(cache), root_(root), tree_(tree) {}

  bool follow(const Operation& operation) {
    const std::string& path = operation.path;
    switch (operation.effect) {
      case Effect::Write:
      case Effect::Truncate:
        return path.empty() || follow_write(operation);
      case Effect::SetMetadata:
        return path.empty() || follow_metadata(path);
      case Effect::Rename:
        return follow_rename(operation.from, path);
      case Effect::Link:
        return follow_link(operation.from, path);
      case Effect::Create:
      case Effect::MakeFolder:
      case Effect::Remove:
        return read_again(path);
      default:
        return true;
    }
  }

  // For a path that may have changed in any way. If a folder above it has changed, that must have been read first.
  bool read_anew(const std::string& path) {
    return tree_.at(parent_and_name(path).first).kind() != Tree::Kind::Folder || read_again(path, false);
  }

 private:
  std::string on_disk(std::string_view path) const { return child_path(root_, path); }

  bool follow_write(const Operation& operation) {
    const Tree old = tree_.at(operation.path);
    if (old.kind() == Tree::Kind::Pipe) return true;
    if (old.kind() != Tree::Kind::File) return read_again(operation.path);
    const std::string path = on_disk(operation.path);
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;

    Node node = with_metadata(*old.node(), status);
    node.size = static_cast<std::uint64_t>(status.st_size);
    const auto read = [&](std::uint64_t first, std::uint64_t end) {
      node.content = read_blocks(store_, file.get(), status, node.content, first, end, path);
    };
    if (node.size < old.size()) read(node.size, node.size);  // The block that was cut.
    if (operation.effect == Effect::Write && operation.length == 0) read(0, node.size);
    if (operation.effect == Effect::Write && operation.length != 0 && operation.offset < node.size) {
      read(operation.offset, operation.offset + std::min(operation.length, node.size));
    }
    replace_under_every_name(operation.path, seal(std::move(node)));
    return true;
  }

  bool follow_metadata(std::string_view path) {
    const Tree old = tree_.at(path);
    struct stat status {};
    if (::lstat(on_disk(path).c_str(), &status) != 0) return false;
    if (old) replace_under_every_name(path, seal(with_metadata(*old.node(), status)));
    return true;
  }

  bool follow_rename(const std::string& from, const std::string& to) {
    const Tree moved = from.empty() || to.empty() ? Tree() : tree_.at(from);
    struct stat status {};
    // The old name is still there after an exchange.
    if (!moved || ::lstat(on_disk(from).c_str(), &status) == 0 || errno != ENOENT) {
      return read_again(from) && read_again(to);
    }
    tree_ = tree_.with(from, {}).with(to, moved);
    return follow_folder_of(from) && follow_folder_of(to);
  }

  bool follow_link(const std::string& from, const std::string& to) {
    Tree file = from.empty() ? Tree() : tree_.at(from);
    if (file.kind() != Tree::Kind::File) return read_again(to);
    if (file.node()->link_group == 0) file = with_link_group(file, new_link_group());
    tree_ = tree_.with(from, file);
    if (to.empty()) return true;
    tree_ = tree_.with(to, file);
    return follow_folder_of(to);
  }

  bool read_again(const std::string& path, bool allows_special_files = true) {
    if (path.empty()) return true;
    if (::access(on_disk(parent_and_name(path).first).c_str(), X_OK) != 0) return false;
    Scanner scanner(store_, &cache_);
    const Tree found = scanner.scan(on_disk(path), tree_.at(path));
    if (scanner.met_hard_links() || (!allows_special_files && !scanner.left_out().empty())) return false;
    tree_ = tree_.with(path, found);
    return follow_folder_of(path);
  }

  bool follow_folder_of(std::string_view path) { return follow_metadata(parent_and_name(path).first); }

  void replace_under_every_name(std::string_view path, const Tree& fresh) {
    if (fresh.node()->link_group == 0) {
      tree_ = tree_.with(path, fresh);
      return;
    }
    const auto links = hard_links_of(tree_);
    for (const std::string& name : links.at(link_key(tree_.at(path)))) tree_ = tree_.with(name, fresh);
  }

  BlockStore& store_;
  FileCache& cache_;
  const std::string& root_;
  Tree& tree_;
};

}  // namespace

struct Folder::Parts {
  std::shared_ptr<BlockStore> store;
  std::filesystem::path root;
  FileCache cache;
  Tree latest;  // For a scan, only a source of nodes to share.
  Tree restored;
  bool is_as_latest = false;  // Known to be, with no scan.

  // Returns the files that no tree holds.
  std::vector<std::string> scan() {
    Scanner scanner(*store, &cache);
    latest = scanner.scan(root.native(), latest);
    cache.forget_unused();
    return scanner.left_out();
  }
};

Folder::Folder(std::shared_ptr<BlockStore> store, std::filesystem::path root) {
  root = made(root.has_filename() ? root : root.parent_path());
  parts_ = std::make_unique<Parts>(Parts{std::move(store), root, FileCache(root)});
}

Folder::~Folder() = default;

const std::filesystem::path& Folder::root() const { return parts_->root; }

void Folder::restore(const Tree& tree) {
  const std::string& root = parts_->root.native();
  const Tree wanted = tree ? tree : empty_folder();
  if (!std::exchange(parts_->is_as_latest, false)) {
    for (const std::string& path : parts_->scan()) remove_special_file(root, path);
  }
  rewrite_folder(*parts_->store, parts_->cache, root, parts_->latest, wanted);
  parts_->restored = parts_->latest = wanted;
}

Tree Folder::capture() {
  parts_->scan();
  return parts_->latest;
}

Tree Folder::capture(const std::set<std::string>& touched) {
  Follower follower(*parts_->store, parts_->cache, parts_->root.native(), parts_->latest);
  // A write through one name of a file changes what its other names hold.
  parts_->is_as_latest = parts_->latest && std::ranges::all_of(touched, [&](const std::string& path) {
                           return !has_hard_links(parts_->restored.at(path)) && follower.read_anew(path);
                         });
  return parts_->is_as_latest ? parts_->latest : capture();
}

Tree Folder::follow(const Operation& operation) {
  Follower follower(*parts_->store, parts_->cache, parts_->root.native(), parts_->latest);
  if (!parts_->latest || !follower.follow(operation)) parts_->scan();
  return parts_->latest;
}

Tree emptied(const Tree& folder) {
  return seal({.kind = Tree::Kind::Folder, .mode = folder.mode(), .modified = folder.modified()});
}

std::shared_ptr<BlockStore> open_block_store(const std::filesystem::path& file) {
  return std::make_shared<BlockStore>(file);
}

}  // namespace rerunproof

#include "sandbox/workspace/restorer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <utility>
#include <vector>

#include "sandbox/workspace/node.h"
#include "sandbox/workspace/scanner.h"
#include "support/cancellation.h"
#include "support/executable_writes.h"

namespace rerunproof {
namespace {

using Kind = Tree::Kind;

void check(int result, const std::string& path) {
  if (result < 0) throw_system_error("cannot restore " + path);
}

// The access time is left at the epoch, where FileCache wants it.
std::array<timespec, 2> times_of(const Node& node) {
  const std::chrono::nanoseconds modified(node.modified);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(modified);
  return {{{0, 0}, {seconds.count(), (modified - seconds).count()}}};
}

void set_metadata(const std::string& path, const Node& node) {
  if (node.kind != Kind::Symlink) check(::chmod(path.c_str(), node.mode), path);
  check(::utimensat(AT_FDCWD, path.c_str(), times_of(node).data(), AT_SYMLINK_NOFOLLOW), path);
}

void open_up(const std::string& path, const Node& folder) {
  if ((folder.mode & S_IRWXU) != S_IRWXU) check(::chmod(path.c_str(), folder.mode | S_IRWXU), path);
}

void remove_entry(const std::string& path, const Tree& tree) {
  throw_if_cancelled();
  if (tree.kind() != Kind::Folder) return check(::unlink(path.c_str()), path);
  open_up(path, *tree.node());
  entries_of(tree).for_each(
      [&](const std::string& name, const Tree& entry) { remove_entry(child_path(path, name), entry); });
  check(::rmdir(path.c_str()), path);
}

// One pass over the differences between two trees.
class Rewriter {
 public:
  Rewriter(const BlockStore& store, FileCache& cache) : store_(store), cache_(cache) {}

  void run(const std::string& root, const Tree& from, const Tree& to) {
    rewrite(root, from, to);
    // Last, and children first: a folder may be read-only, and making its entries moves its time.
    for (const auto& [path, folder] : folders_) set_metadata(path, *folder.node());
    for (const auto& [status, file] : written_) {
      FileCache::await_settling(status);
      if (FileCache::settled(status)) cache_.remember(status, file);
    }
  }

 private:
  void rewrite(const std::string& path, const Tree& from, const Tree& to) {
    throw_if_cancelled();
    if (from.node() == to.node()) return;
    if (from.kind() == Kind::Folder && to.kind() == Kind::Folder) return rewrite_entries(path, from, to);
    if (from.digest() == to.digest() && from.node()->modified == to.node()->modified) return;
    if (from.kind() == Kind::File && to.kind() == Kind::File && rewrite_in_place(path, from, to)) return;
    if (from) remove_entry(path, from);
    if (to) create(path, to);
  }

  void rewrite_entries(const std::string& path, const Tree& from, const Tree& to) {
    open_up(path, *from.node());
    entries_of(to).for_each_change(entries_of(from), [&](const std::string& name, const Tree& was, const Tree& is) {
      rewrite(child_path(path, name), was, is);
    });
    folders_.emplace_back(path, to);
  }

  void create(const std::string& path, const Tree& tree) {
    const Node& node = *tree.node();
    if (node.kind == Kind::File) return create_file(path, tree);
    if (node.kind == Kind::Folder) {
      check(::mkdir(path.c_str(), S_IRWXU), path);
      return rewrite_entries(path, empty_folder(), tree);
    }
    const bool is_link = node.kind == Kind::Symlink;
    check(is_link ? ::symlink(node.target.c_str(), path.c_str()) : ::mkfifo(path.c_str(), S_IRUSR), path);
    set_metadata(path, node);
  }

  void create_file(const std::string& path, const Tree& file) {
    if (file.node()->link_group != 0) {
      const auto [first, is_first] = first_names_.try_emplace(link_key(file), path);
      if (!is_first) return check(::link(first->second.c_str(), path.c_str()), path);
    }
    if (!write(path, O_CREAT | O_EXCL, Node{.mode = S_IWUSR}, file)) check(-1, path);
  }

  // Fails on a program that is still running, for one.
  bool rewrite_in_place(const std::string& path, const Tree& from, const Tree& to) {
    Node old = *from.node();
    if (old.link_group != 0 || to.node()->link_group != 0) return false;
    if ((old.mode & S_IWUSR) == 0 && ::chmod(path.c_str(), old.mode |= S_IWUSR) != 0) return false;
    return write(path, 0, old, to);
  }

  // False if the file does not open.
  bool write(const std::string& path, int flags, const Node& old, const Tree& tree) {
    const Node& node = *tree.node();
    std::shared_lock no_fork(executable_writes, std::defer_lock);
    if ((node.mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0) no_fork.lock();
    const Descriptor file(::open(path.c_str(), flags | O_WRONLY | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
    if (!file) return false;
    if (old.size != node.size) check(::ftruncate(file.get(), static_cast<off_t>(node.size)), path);
    write_blocks(file.get(), path, old.content.without(blocks_for(node.size)), node);
    check(::fchmod(file.get(), node.mode), path);
    check(::futimens(file.get(), times_of(node).data()), path);
    struct stat status {};
    check(::fstat(file.get(), &status), path);
    if (node.link_group == 0) written_.emplace_back(status, tree);
    return true;
  }

  void write_blocks(int file, const std::string& path, const BlockList& old, const Node& node) {
    std::uint64_t start = 0;
    const auto flush = [&] {
      throw_if_cancelled();
      write_at(file, std::string_view(run_).substr(0, node.size - start), start, path);
      run_.clear();
    };
    node.content.for_each_change(old, [&](std::uint64_t index, const Block& block) {
      if (index * block_size != start + run_.size() || run_.size() == BlockList::page_bytes) {
        flush();
        start = index * block_size;
      }
      run_.resize(run_.size() + block_size);
      store_.get(block, run_.data() + run_.size() - block_size);
    });
    flush();
  }

  const BlockStore& store_;
  FileCache& cache_;
  std::string run_;  // Neighbouring blocks, on their way to one write.
  std::map<LinkKey, std::string> first_names_;
  std::vector<std::pair<std::string, Tree>> folders_;
  std::vector<std::pair<struct stat, Tree>> written_;
};

// The cost follows the differences.
bool differ_near_hard_links(const Tree& from, const Tree& to) {
  if (from.node() == to.node() || (!has_hard_links(from) && !has_hard_links(to))) return false;
  if (from.kind() != Kind::Folder || to.kind() != Kind::Folder) return true;
  return entries_of(to).any_change(entries_of(from), [](const std::string&, const Tree& was, const Tree& is) {
    return differ_near_hard_links(was, is);
  });
}

// `from` without the files whose hard links are not already as `to` has them. Those are made anew, with every name.
Tree without_stale_links(const Tree& from, const Tree& to) {
  if (!differ_near_hard_links(from, to)) return from;
  std::map<std::vector<std::string>, int> sightings;
  for (const Tree& tree : {from, to}) {
    for (const auto& [key, names] : hard_links_of(tree)) ++sightings[names];
  }
  Tree kept = from;
  for (const auto& [names, count] : sightings) {
    const auto same = [&](const std::string& name) {
      const Tree was = from.at(name);
      const Tree is = to.at(name);
      return was.digest() == is.digest() && was.node()->modified == is.node()->modified;
    };
    if (count == 2 && std::ranges::all_of(names, same)) continue;
    for (const std::string& name : names) kept = kept.with(name, {});
  }
  return kept;
}

}  // namespace

void rewrite_folder(const BlockStore& store, FileCache& cache, const std::string& root, const Tree& from,
                    const Tree& to) {
  const Tree unlinked = without_stale_links(from, to);
  Rewriter(store, cache).run(root, from, unlinked);
  Rewriter(store, cache).run(root, unlinked, to);
}

void remove_special_file(const std::string& root, const std::string& path) {
  std::vector<std::pair<std::string, struct stat>> folders;
  for (std::size_t slash = root.size(); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    auto& [folder, status] = folders.emplace_back();
    folder = path.substr(0, slash);
    check(::lstat(folder.c_str(), &status), folder);
    open_up(folder, Node{.mode = status.st_mode & ALLPERMS});
  }
  check(::unlink(path.c_str()), path);
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    set_metadata(folder->first, with_metadata({.kind = Kind::Folder}, folder->second));
  }
}

}  // namespace rerunproof

#include "sandbox/workspace/scanner.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include "model/error.h"
#include "model/text.h"
#include "sandbox/workspace/limits.h"
#include "support/cancellation.h"

namespace rerunproof {

// A name in an open folder. Its whole path is spelt out only when needed.
struct Scanner::Place {
  int folder;
  const char* name;
  const Place* parent = nullptr;
  std::size_t depth = 0;

  std::string path() const { return parent != nullptr ? child_path(parent->path(), name) : name; }
};

namespace {

// Gives the owner access to a file or folder, until the end of the scope.
class Unlocked {
 public:
  Unlocked(int folder, const char* name, mode_t mode, mode_t needed)
      : folder_(folder),
        name_(name),
        mode_(mode & ALLPERMS),
        changed_((mode & needed) != needed && ::geteuid() != 0 && ::fchmodat(folder, name, mode_ | needed, 0) == 0) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    if (changed_) ::fchmodat(folder_, name_, mode_, 0);
  }

 private:
  int folder_;
  const char* name_;
  mode_t mode_;
  bool changed_;
};

Descriptor open_quietly(int folder, const char* name, int flags) {
  flags |= O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor file(::openat(folder, name, flags | O_NOATIME));
  if (file || errno != EPERM) return file;
  return Descriptor(::openat(folder, name, flags));  // O_NOATIME is only for the owner.
}

std::vector<std::string> list_folder(int folder, const std::function<std::string()>& path) {
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 8192> buffer;
  while (names.size() <= max_tree_entries) {
    const ssize_t got = ::getdents64(folder, buffer.data(), buffer.size());
    if (got < 0 && errno != ENOENT) throw_system_error("cannot list " + path());
    if (got <= 0) break;
    for (const char* record = buffer.data(); record < buffer.data() + got;) {
      const std::string_view name = record + offsetof(dirent64, d_name);
      if (name != "." && name != "..") names.emplace_back(name);
      record += *reinterpret_cast<const unsigned short*>(record + offsetof(dirent64, d_reclen));
    }
  }
  return names;
}

bool same_file(const Node& one, const Node& other) {
  return one.digest == other.digest && one.modified == other.modified && one.link_group == other.link_group;
}

// Keeping the old node keeps the folders above it shared too.
Tree keep_if_same(const Tree& before, const Tree& now) {
  return before && now && same_file(*before.node(), *now.node()) ? before : now;
}

std::uint64_t stored_bytes(const struct stat& status) {
  return static_cast<std::uint64_t>(std::min<std::int64_t>(status.st_size, status.st_blocks * 512));
}

// The start of the first block at or after `offset` that is no hole.
std::uint64_t skip_holes(int file, std::uint64_t offset, std::uint64_t size) {
  const off_t data = ::lseek(file, static_cast<off_t>(offset), SEEK_DATA);
  if (data < 0) return errno == ENXIO ? blocks_for(size) * block_size : offset;
  return static_cast<std::uint64_t>(data) / block_size * block_size;
}

}  // namespace

std::string LimitCounter::add(const struct stat& status, std::size_t depth) {
  if (S_ISREG(status.st_mode)) bytes_ += stored_bytes(status);
  if (bytes_ > max_tree_bytes) return fmt::format("more than the limit of {} GiB", max_tree_bytes >> 30);
  if (++entries_ > max_tree_entries) return "more than the limit of " + count_of(max_tree_entries, "file");
  if (depth > max_tree_depth) return fmt::format("folders nested deeper than the limit of {}", max_tree_depth);
  return {};
}

Node with_metadata(Node node, const struct stat& status) {
  node.mode = status.st_mode & ALLPERMS;
  node.modified = nanoseconds_of(status.st_mtim);
  return node;
}

BlockList read_blocks(BlockStore& store, int file, const struct stat& status, BlockList content, std::uint64_t first,
                      std::uint64_t end, std::string_view name) {
  thread_local std::vector<char> buffer(BlockList::page_bytes);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  const bool sparse = stored_bytes(status) < size;
  end = blocks_for(std::min(end, size)) * block_size;
  content = content.without(blocks_for(size));
  for (std::uint64_t offset = first / block_size * block_size; offset < end;) {
    throw_if_cancelled();
    if (sparse) {
      const std::uint64_t data = std::min(skip_holes(file, offset, size), end);
      content = content.without(offset / block_size, data / block_size);
      offset = data;
      if (offset == end) break;
    }
    const std::uint64_t stop = std::min(end, (offset / BlockList::page_bytes + 1) * BlockList::page_bytes);
    const std::size_t wanted = std::min(stop, size) - offset;
    const std::size_t got = read_at(file, buffer.data(), wanted, offset, name);
    std::fill_n(buffer.data() + got, wanted - got, '\0');
    content = content.with(store, offset, {buffer.data(), wanted});
    offset = stop;
  }
  return content;
}

Tree Scanner::scan(const std::string& path, const Tree& before) { return scan(Place{AT_FDCWD, path.c_str()}, before); }

Tree Scanner::scan(const Place& place, const Tree& before) {
  throw_if_cancelled();
  if (!skipped_.empty() && skipped_.contains(place.path())) return {};
  struct stat status {};
  if (::fstatat(place.folder, place.name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno == ENOENT || errno == ENOTDIR || (errno == EACCES && cache_ == nullptr)) return {};
    throw_system_error("cannot read " + place.path());
  }
  if (const std::string excess = limits_.add(status, place.depth); !excess.empty()) {
    throw Doubt(fmt::format("the workspace holds {}, at {}", excess, place.path()));
  }
  if (S_ISREG(status.st_mode)) return keep_if_same(before, scan_file(place, status, before));
  if (S_ISDIR(status.st_mode)) return scan_folder(place, status, before);
  if (S_ISFIFO(status.st_mode)) return keep_if_same(before, seal(with_metadata({.kind = Tree::Kind::Pipe}, status)));
  if (S_ISLNK(status.st_mode)) {
    std::array<char, PATH_MAX> target;
    const ssize_t length = ::readlinkat(place.folder, place.name, target.data(), target.size());
    if (length < 0) throw_system_error("cannot read " + place.path());
    const Node link{.kind = Tree::Kind::Symlink, .target = {target.data(), static_cast<std::size_t>(length)}};
    return keep_if_same(before, seal(with_metadata(link, status)));
  }
  left_out_.push_back(place.path());
  return {};
}

Tree Scanner::scan_folder(const Place& place, const struct stat& status, const Tree& before) {
  const Unlocked unlocked(place.folder, place.name, status.st_mode, cache_ != nullptr ? S_IRUSR | S_IXUSR : 0);
  const Descriptor folder = open_quietly(place.folder, place.name, O_DIRECTORY);
  if (!folder) {
    if (errno == ENOENT) return {};
    if (errno == EACCES && cache_ == nullptr) return seal({.kind = Tree::Kind::Folder, .mode = 0});
    throw_system_error("cannot read " + place.path());
  }
  const Entries& old = entries_of(before);
  Node node = with_metadata({.kind = Tree::Kind::Folder, .entries = old}, status);
  std::vector<std::string> names = list_folder(folder.get(), [&] { return place.path(); });
  std::size_t old_names_met = 0;
  bool changed = before.kind() != Tree::Kind::Folder;
  for (const std::string& name : names) {
    const Tree was = old.find(name);
    const Tree is = scan(Place{folder.get(), name.c_str(), &place, place.depth + 1}, was);
    if (was) ++old_names_met;
    if (is.node() == was.node()) continue;
    node.entries = node.entries.with(name, is);
    changed = true;
  }
  if (old_names_met != old.size()) {
    std::ranges::sort(names);
    old.for_each([&](const std::string& name, const Tree&) {
      if (!std::ranges::binary_search(names, name)) node.entries = node.entries.with(name, {});
    });
    changed = true;
  }
  if (!changed && node.mode == before.node()->mode && node.modified == before.node()->modified) return before;
  return seal(std::move(node));
}

Tree Scanner::scan_file(const Place& place, const struct stat& status, const Tree& before) {
  const auto look = [&] {
    const Tree known = cache_ != nullptr ? cache_->find(status) : Tree();
    return known ? known : read_file(place, status, before);
  };
  if (status.st_nlink <= 1) return look();
  Tree& shared = linked_[{status.st_dev, status.st_ino}];
  if (!shared) shared = look();
  return shared;
}

Tree Scanner::read_file(const Place& place, struct stat status, const Tree& before) {
  const std::string path = place.path();
  Descriptor file;
  int error = 0;
  {
    const Unlocked unlocked(place.folder, place.name, status.st_mode, cache_ != nullptr ? S_IRUSR : 0);
    file = open_quietly(place.folder, place.name, 0);
    error = errno;
  }
  if (!file) {
    if (error == ENOENT) return {};
    if (error == EACCES && cache_ == nullptr) return seal({.mode = 0});
    errno = error;
    throw_system_error("cannot read " + path);
  }
  const BlockList content = before ? before.node()->content : BlockList();
  if (cache_ != nullptr) FileCache::await_settling(status);
  const bool watched = cache_ != nullptr && cache_->watch(file.get(), status);
  Node node = with_metadata({.size = static_cast<std::uint64_t>(status.st_size)}, status);
  node.content = read_blocks(store_, file.get(), status, content, 0, node.size, path);
  if (status.st_nlink > 1) node.link_group = new_link_group();
  Tree tree = keep_if_same(before, seal(std::move(node)));
  if (watched) cache_->remember(status, tree);
  return tree;
}

}  // namespace rerunproof

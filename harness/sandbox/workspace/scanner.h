#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sandbox/workspace/file_cache.h"
#include "sandbox/workspace/node.h"

namespace rerunproof {

// Counts what a walk meets against workspace/limits.h.
class LimitCounter {
 public:
  // The limit that this entry goes past, in words, or nothing.
  std::string add(const struct stat& status, std::size_t depth);

 private:
  std::uint64_t bytes_ = 0;
  std::size_t entries_ = 0;
};

// One walk from the disk into a Tree. Throws Doubt if it cannot read, or past a limit.
class Scanner {
 public:
  // With a cache the files are the harness's own, and one that denies its owner access is opened up for a moment.
  // Without one they are the user's: nothing is changed, and what cannot be read is kept empty and unreadable.
  Scanner(BlockStore& store, FileCache* cache, std::set<std::string> skipped = {})
      : store_(store), cache_(cache), skipped_(std::move(skipped)) {}

  // What is at an absolute path. Shares with `before` whatever is still the same.
  Tree scan(const std::string& path, const Tree& before);

  // Sockets and devices, which no tree holds.
  const std::vector<std::string>& left_out() const { return left_out_; }
  bool met_hard_links() const { return !linked_.empty(); }

 private:
  struct Place;
  Tree scan(const Place& place, const Tree& before);
  Tree scan_folder(const Place& place, const struct stat& status, const Tree& before);
  Tree scan_file(const Place& place, const struct stat& status, const Tree& before);
  Tree read_file(const Place& place, struct stat status, const Tree& before);

  BlockStore& store_;
  FileCache* cache_;
  std::set<std::string> skipped_;
  LimitCounter limits_;
  std::map<std::pair<dev_t, ino_t>, Tree> linked_;
  std::vector<std::string> left_out_;
};

// `content` with the bytes from `first` up to `end` read from an open file, and nothing left past its size.
BlockList read_blocks(BlockStore& store, int file, const struct stat& status, BlockList content, std::uint64_t first,
                      std::uint64_t end, std::string_view name);

// `node` with the mode and the time of `status`.
Node with_metadata(Node node, const struct stat& status);

}  // namespace rerunproof

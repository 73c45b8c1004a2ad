#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/operation.h"
#include "sandbox/workspace/tree.h"

namespace rerunproof {

class BlockStore;

// Keeps each distinct block of file content once, in one file. Safe to share between threads.
std::shared_ptr<BlockStore> open_block_store(const std::filesystem::path& file);

// Snapshots a user's file or folder, leaving out the absolute paths in `skipped`. Changes nothing there.
// A symbolic link that stays inside `source` is kept, made relative if it was not. One that leads out is made absolute,
// so that it leads to the same place from a copy. Throws UsageError past the limits on size and file count.
Tree import_tree(BlockStore& store, const std::filesystem::path& source, const std::vector<std::string>& skipped = {});

// A file with this content, and the current time.
Tree make_file(BlockStore& store, std::string_view content);
Tree make_link(const std::string& target);
Tree make_folder();
// A folder with the mode and the time of this one, and nothing in it.
Tree emptied(const Tree& folder);
std::string read_content(const BlockStore& store, const Tree& file);

// `file`, with its first `bytes` bytes replaced by all those of `start`.
Tree with_new_start(BlockStore& store, const Tree& file, std::uint64_t bytes, const Tree& start);

// The same tree, with the current time on everything in it.
Tree touched(const Tree& tree);

// A scratch folder that can be put into any snapshot's state. For one thread at a time.
class Folder {
 public:
  Folder(std::shared_ptr<BlockStore> store, std::filesystem::path root);
  ~Folder();

  const std::filesystem::path& root() const;

  // Makes the folder equal to `tree`, with its modes, modification times and hard links, whatever has happened to it
  // since the last call. Writes only the blocks that differ.
  void restore(const Tree& tree);

  // The folder as it is on disk. Reads every file that may have changed since the last restore or capture, however
  // soon after it and by whatever means, and trusts nothing that `follow` was told.
  Tree capture();

  // The same, if nothing but these paths and what is below them has changed since the last restore, and nothing will
  // before the next. The cost of both then follows these paths, and not the folder's size.
  Tree capture(const std::set<std::string>& touched);

  // The folder after one more successful operation, whose paths are relative to the root. Reads only what the
  // operation touched. The first call after restore or capture starts from that tree.
  Tree follow(const Operation& operation);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rerunproof

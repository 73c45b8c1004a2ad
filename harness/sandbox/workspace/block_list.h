#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "sandbox/workspace/block_store.h"

namespace rerunproof {

struct BlockPage;

// A file's content: an immutable radix tree of blocks, with holes wherever nothing was put. An edit copies one page
// on each level, and a 200 MB file has three levels.
class BlockList {
 public:
  static constexpr std::uint64_t page_blocks = 64;
  static constexpr std::uint64_t page_bytes = page_blocks * block_size;

  BlockList() = default;

  // The sum of each block's digest mixed with its position, so it does not depend on the order of edits.
  Digest digest() const;
  // What one block adds to that sum.
  static Digest term_of(std::uint64_t index, const Block& block);

  // With `bytes`, padded with zeros to whole blocks, at `offset`, which is the start of a block.
  BlockList with(BlockStore& store, std::uint64_t offset, std::string_view bytes) const;

  // With holes for the blocks from `first` up to `end`.
  BlockList without(std::uint64_t first, std::uint64_t end = UINT64_MAX) const;

  // Visits, in order, each block of this list that is not the same in `from`.
  using Visit = std::function<void(std::uint64_t index, const Block& block)>;
  void for_each_change(const BlockList& from, const Visit& visit) const;

 private:
  explicit BlockList(std::shared_ptr<const BlockPage> root) : root_(std::move(root)) {}

  std::shared_ptr<const BlockPage> root_;
};

inline std::uint64_t blocks_for(std::uint64_t bytes) { return (bytes + block_size - 1) / block_size; }

}  // namespace rerunproof

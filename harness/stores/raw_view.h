#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "stores/reading.h"
#include "support/files.h"

namespace rerunproof {

// A file of the live workspace, opened for reading. A missing file reads as an empty one.
class LiveFile {
 public:
  explicit LiveFile(const std::filesystem::path& path);

  bool exists() const { return static_cast<bool>(descriptor_); }
  std::uint64_t size() const { return size_; }
  std::string read(std::uint64_t offset, std::uint64_t length) const;  // Shorter at the end of the file.

 private:
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

// The bytes of the file at `path` that an operation, just finished, may have changed.
struct Touched {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  bool empty() const { return begin == end; }
};
Touched touched_by(const Operation& operation, const std::filesystem::path& workspace, const std::string& path);

// A block's share of a file's additive hash. `index` counts from 0. A block of zeros has none, like a missing one.
Digest block_hash(std::uint64_t index, std::string_view bytes);

// The hashes of a file's blocks, kept up to date at the cost of the blocks that were written.
class BlockHashes {
 public:
  explicit BlockHashes(std::uint64_t block_size = 4096) : block_size_(block_size) {}

  void touch(const Touched& touched);
  // Reads what was touched or added since the last call, and returns the blocks that may have changed, in order.
  std::vector<std::uint64_t> refresh(const LiveFile& file);

  std::uint64_t block_size() const { return block_size_; }
  const std::vector<Digest>& hashes() const { return hashes_; }
  Digest sum() const { return sum_; }

 private:
  void mark_stale(std::uint64_t first, std::uint64_t end);

  std::uint64_t block_size_;
  std::uint64_t size_ = 0;
  std::vector<Digest> hashes_;
  std::vector<std::uint64_t> stale_;
  std::vector<bool> is_stale_;
  Digest sum_;
};

// A view whose key is equal only if these files hold the same bytes.
std::unique_ptr<CrashView> follow_raw_bytes(const std::filesystem::path& workspace,
                                            const std::vector<std::string>& paths);

}  // namespace rerunproof

#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "model/digest.h"
#include "support/files.h"

namespace rerunproof {

inline constexpr std::size_t block_size = 4096;

// Up to block_size bytes of a file, without their trailing zeros. So the default value stands for a hole.
struct Block {
  Digest digest;
  std::uint64_t offset : 48 = 0;  // In the store.
  std::uint64_t length : 16 = 0;
};

// The block of these bytes, with no place in a store.
Block block_of(std::string_view bytes);

// An append-only file of distinct blocks.
class BlockStore {
 public:
  explicit BlockStore(const std::filesystem::path& file);

  // `likely` is what stood in this place before: if the bytes are the same, the index is not consulted.
  Block put(std::string_view bytes, const Block& likely);

  // Fills block_size bytes.
  void get(const Block& block, char* bytes) const;

 private:
  struct Hash {
    std::size_t operator()(const Digest& digest) const noexcept { return digest.low; }
  };

  Descriptor file_;
  std::mutex mutex_;
  std::unordered_map<Digest, std::uint64_t, Hash> offsets_;
  std::uint64_t end_ = 0;
};

// pread and pwrite, repeated until done. `read_at` returns less than `size` only at the end of the file.
// Both throw Doubt, naming `what`.
std::size_t read_at(int file, char* bytes, std::size_t size, std::uint64_t offset, std::string_view what);
void write_at(int file, std::string_view bytes, std::uint64_t offset, std::string_view what);

}  // namespace rerunproof

#include "sandbox/workspace/block_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "model/error.h"
#include "sandbox/workspace/limits.h"

namespace rerunproof {
namespace {

constexpr std::string_view store_name = "the snapshot store under $TMPDIR";

std::string_view without_trailing_zeros(std::string_view bytes) {
  static constexpr std::array<char, 64> zeros{};
  while (bytes.ends_with(std::string_view(zeros.data(), zeros.size()))) bytes.remove_suffix(zeros.size());
  return bytes.substr(0, bytes.find_last_not_of('\0') + 1);
}

}  // namespace

BlockStore::BlockStore(const std::filesystem::path& file)
    : file_(::open(file.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) {
  if (!file_) throw_system_error("cannot make " + file.string());
}

Block block_of(std::string_view bytes) {
  bytes = without_trailing_zeros(bytes);
  return bytes.empty() ? Block{} : Block{digest_of(bytes), 0, bytes.size()};
}

Block BlockStore::put(std::string_view bytes, const Block& likely) {
  const Block block = block_of(bytes);
  if (block.length == 0) return {};
  const Digest& digest = block.digest;
  if (digest == likely.digest) return likely;
  bytes = bytes.substr(0, block.length);

  const std::lock_guard lock(mutex_);
  auto known = offsets_.find(digest);
  if (known == offsets_.end()) {
    if (end_ + bytes.size() > max_store_bytes) {
      throw Doubt(fmt::format("the snapshots hold more than the limit of {} GiB", max_store_bytes >> 30));
    }
    write_at(file_.get(), bytes, end_, store_name);
    known = offsets_.emplace(digest, end_).first;
    end_ += bytes.size();
  }
  return {digest, known->second, bytes.size()};
}

void BlockStore::get(const Block& block, char* bytes) const {
  if (read_at(file_.get(), bytes, block.length, block.offset, store_name) != block.length) {
    throw Doubt(fmt::format("{} was cut short", store_name));
  }
  std::memset(bytes + block.length, 0, block_size - block.length);
}

std::size_t read_at(int file, char* bytes, std::size_t size, std::uint64_t offset, std::string_view what) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = ::pread(file, bytes + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw_system_error(fmt::format("cannot read {}", what));
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  return done;
}

void write_at(int file, std::string_view bytes, std::uint64_t offset, std::string_view what) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t put = ::pwrite(file, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (put < 0 && errno == EINTR) continue;
    if (put <= 0) throw_system_error(fmt::format("cannot write {}", what));
    done += static_cast<std::size_t>(put);
  }
}

}  // namespace rerunproof

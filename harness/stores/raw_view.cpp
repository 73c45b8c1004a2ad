#include "stores/raw_view.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kLongestRead = 64U << 10U;

class RawView : public CrashView {
 public:
  RawView(std::filesystem::path workspace, const std::vector<std::string>& paths) : workspace_(std::move(workspace)) {
    for (const std::string& path : paths) files_.try_emplace(path);
  }

  void follow(const Operation& operation) override {
    for (auto& [path, blocks] : files_) blocks.touch(touched_by(operation, workspace_, path));
  }

  Digest key() override {
    DigestBuilder builder;
    for (auto& [path, blocks] : files_) {
      const LiveFile file(workspace_ / path);
      blocks.refresh(file);
      builder.add(file.exists() ? 1U : 0U).add(file.size()).add(blocks.sum());
    }
    return builder.finish();
  }

 private:
  std::filesystem::path workspace_;
  std::map<std::string, BlockHashes> files_;
};

}  // namespace

LiveFile::LiveFile(const std::filesystem::path& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!descriptor_ && (errno == ENOENT || errno == ENOTDIR)) return;
  struct stat status {};
  if (!descriptor_ || ::fstat(descriptor_.get(), &status) != 0) throw_system_error("cannot read " + path.string());
  if (S_ISREG(status.st_mode)) size_ = static_cast<std::uint64_t>(status.st_size);
}

std::string LiveFile::read(std::uint64_t offset, std::uint64_t length) const {
  std::string bytes(offset < size_ ? std::min(length, size_ - offset) : 0, '\0');
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t got =
        ::pread(descriptor_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno != EINTR) throw_system_error("cannot read a file of the target");
    if (got == 0) break;
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  bytes.resize(done);
  return bytes;
}

Touched touched_by(const Operation& operation, const std::filesystem::path& workspace, const std::string& path) {
  constexpr Touched kAll = {0, UINT64_MAX};
  const auto covers = [&](const std::string& name) { return !name.empty() && is_within(path, name); };
  switch (operation.effect) {
    case Effect::Write:
      if (operation.path != path) return {};
      return operation.length == 0 ? kAll : Touched{operation.offset, operation.offset + operation.length};
    case Effect::Rename:
      return covers(operation.path) || covers(operation.from) ? kAll : Touched{};
    case Effect::Truncate:
      return operation.path == path ? Touched{LiveFile(workspace / path).size(), UINT64_MAX} : Touched{};
    case Effect::Create:
    case Effect::Link:
    case Effect::Remove:
      return covers(operation.path) ? kAll : Touched{};
    default:
      return {};
  }
}

Digest block_hash(std::uint64_t index, std::string_view bytes) {
  if (bytes.find_first_not_of('\0') == std::string_view::npos) return {};
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  const std::uint64_t placed[] = {hash.high64, hash.low64, index};
  return digest_of({reinterpret_cast<const char*>(placed), sizeof placed});
}

void BlockHashes::touch(const Touched& touched) {
  if (touched.empty()) return;
  mark_stale(touched.begin / block_size_, std::min<std::uint64_t>((touched.end - 1) / block_size_ + 1, hashes_.size()));
}

void BlockHashes::mark_stale(std::uint64_t first, std::uint64_t end) {
  is_stale_.resize(hashes_.size());
  for (std::uint64_t block = first; block < end; ++block) {
    if (!is_stale_[block]) stale_.push_back(block);
    is_stale_[block] = true;
  }
}

std::vector<std::uint64_t> BlockHashes::refresh(const LiveFile& file) {
  const std::uint64_t count = (file.size() + block_size_ - 1) / block_size_;
  if (file.size() != size_) {
    hashes_.resize(std::max<std::uint64_t>(count, hashes_.size()));
    mark_stale(std::min(size_, file.size()) / block_size_, hashes_.size());
    size_ = file.size();
  }
  std::ranges::sort(stale_);
  for (std::size_t first = 0, end = 0; first < stale_.size(); first = end) {
    const auto continues = [&] { return stale_[end] - stale_[first] == end - first; };
    while (end < stale_.size() && continues() && (end - first) * block_size_ < kLongestRead) ++end;
    const std::string bytes = file.read(stale_[first] * block_size_, (end - first) * block_size_);
    for (std::size_t i = first; i < end; ++i) {
      const std::uint64_t block = stale_[i];
      const std::size_t start = std::min((i - first) * block_size_, bytes.size());
      sum_ -= hashes_[block];
      hashes_[block] = block_hash(block, std::string_view(bytes).substr(start, block_size_));
      sum_ += hashes_[block];
      is_stale_[block] = false;
    }
  }
  hashes_.resize(count);
  return std::exchange(stale_, {});
}

std::unique_ptr<CrashView> follow_raw_bytes(const std::filesystem::path& workspace,
                                            const std::vector<std::string>& paths) {
  return std::make_unique<RawView>(workspace, paths);
}

}  // namespace rerunproof

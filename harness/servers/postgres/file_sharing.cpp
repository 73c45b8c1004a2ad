#include "servers/postgres/file_sharing.h"

#include <fcntl.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace rerunproof::postgres {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kFilePiece = 1 << 18;

std::optional<Digest> content_of(const fs::path& path, std::string& buffer) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  DigestBuilder content;
  for (;;) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return std::nullopt;
    if (count == 0) return content.finish();
    content.add(digest_of({buffer.data(), static_cast<std::size_t>(count)}));
  }
}

}  // namespace

void FileSharing::add(const fs::path& folder) {
  std::error_code unlisted;
  const std::vector<fs::path> files(fs::directory_iterator(folder, unlisted), fs::directory_iterator{});
  const fs::path link = folder / "link";
  std::string buffer(kFilePiece, '\0');
  for (const fs::path& file : files) {
    const std::optional<Digest> content = content_of(file, buffer);
    if (!content) continue;
    const std::lock_guard lock(mutex_);
    const auto [first, is_new] = first_with_.emplace(*content, file);
    if (is_new) continue;
    if (::link(first->second.c_str(), link.c_str()) != 0) {
      first->second = file;  // The first may have as many links as a file can.
      continue;
    }
    // A rename over the file would make ext4 write the new one out at once.
    fs::remove(file);
    fs::rename(link, file);
  }
}

}  // namespace rerunproof::postgres

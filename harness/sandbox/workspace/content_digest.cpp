#include "sandbox/workspace/content_digest.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "sandbox/workspace/node.h"
#include "support/cancellation.h"

namespace rerunproof {

Digest content_digest(const Tree& file) {
  return DigestBuilder().add(file.size()).add(file.node()->content.digest()).finish();
}

std::optional<Digest> content_digest(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string page(BlockList::page_bytes, '\0');
  std::uint64_t size = 0;
  Digest blocks;
  for (std::size_t got = page.size(); got == page.size(); size += got) {
    throw_if_cancelled();
    got = read_at(file.get(), page.data(), page.size(), size, path);
    const std::string_view bytes(page.data(), got);
    for (std::size_t at = 0; at < got; at += block_size)
      blocks += BlockList::term_of((size + at) / block_size, block_of(bytes.substr(at, block_size)));
  }
  return DigestBuilder().add(size).add(blocks).finish();
}

}  // namespace rerunproof

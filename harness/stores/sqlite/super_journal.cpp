#include "stores/sqlite/super_journal.h"

#include "stores/sqlite/journals.h"

namespace rerunproof::sqlite {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kDigits = 9;
constexpr std::uint64_t kTrailerSize = 16;  // After the name: its length, its checksum and the magic number.
constexpr std::uint32_t kLongestName = 4096;

}  // namespace

bool is_super_journal(const std::string& path) {
  if (path.size() <= kDigits) return false;
  const std::size_t digits = path.size() - kDigits;
  return std::string_view(path).substr(0, digits).ends_with("-mj") &&
         path.find_first_not_of("0123456789ABCDEF", digits) == std::string::npos;
}

std::optional<bool> super_journal_exists(const LiveFile& journal, const fs::path& root) {
  if (journal.size() < kTrailerSize) return std::nullopt;
  const std::uint64_t name_end = journal.size() - kTrailerSize;
  const std::string trailer = journal.read(name_end, kTrailerSize);
  if (!trailer.ends_with(kJournalMagic)) return std::nullopt;
  const std::uint32_t length = big_endian(trailer, 0);
  if (length == 0 || length > kLongestName || length > name_end) return std::nullopt;
  const std::string name = journal.read(name_end - length, length);
  for (std::size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    std::error_code unreachable;
    if (fs::exists(root / name.substr(slash + 1), unreachable)) return true;
  }
  return false;
}

void settle_super_journal(const fs::path& journal, const fs::path& root) {
  const LiveFile bytes(journal);
  const std::optional<bool> is_hot = super_journal_exists(bytes, root);
  if (is_hot == true) fs::resize_file(journal, bytes.size() - kTrailerSize);
  if (is_hot == false) fs::remove(journal);
}

}  // namespace rerunproof::sqlite

#include "stores/sqlite/crash_view.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "stores/sqlite/journals.h"
#include "stores/sqlite/super_journal.h"

namespace rerunproof::sqlite {
namespace {

constexpr std::size_t kHeaderSize = 100;
constexpr std::size_t kPageSizeAt = 16;
constexpr std::size_t kReadVersionAt = 19;
constexpr std::size_t kFirstTrunkAt = 32;
constexpr char kWalReadVersion = 2;

std::uint32_t page_size_in(const std::string& header) {
  if (header.size() < kHeaderSize) return 0;
  const std::uint32_t size = big_endian(header, kPageSizeAt) >> 16U;
  return size == 1 ? 65536 : size;
}

// The hashes of the pages after recovery, and their sum.
class RecoveredPages {
 public:
  explicit RecoveredPages(std::uint32_t page_size) : stored_(page_size) {}

  std::uint64_t page_size() const { return stored_.block_size(); }
  void touch(const Touched& touched) { stored_.touch(touched); }

  // `overlaid` has the pages that have entered, left or changed in an overlay since the last call.
  void update(const LiveFile& database, const Overlay& overlay, std::uint64_t count,
              const std::set<std::uint64_t>& overlaid) {
    std::vector<std::uint64_t> stale = stored_.refresh(database);
    stale.insert(stale.end(), overlaid.begin(), overlaid.end());
    if (count != hashes_.size()) free_list_.reset();
    for (; hashes_.size() > count; hashes_.pop_back()) sum_ -= hashes_.back();
    for (; hashes_.size() < count; hashes_.emplace_back()) stale.push_back(hashes_.size());
    for (const std::uint64_t index : stale) {
      if (index >= count) continue;
      Digest hash = index < stored_.hashes().size() ? stored_.hashes()[index] : Digest{};
      if (const auto page = overlay.pages.find(index); page != overlay.pages.end()) hash = page->second.hash;
      replace(index, hash);
    }
  }

  Digest sum() const { return sum_; }

  // SQLite reuses a free page without saving it in the journal, so a rollback leaves new bytes there, which mean
  // nothing. They are left out, or each such write would give a new key.
  Digest sum_of_used(const LiveFile& database, const LiveFile& journal, const Overlay& overlay) {
    if (!free_list_) {
      free_list_ = walk_free_list([&](std::uint64_t index) {
        const auto page = overlay.pages.find(index);
        std::string bytes = page == overlay.pages.end() ? database.read(index * page_size(), page_size())
                                                        : journal.read(page->second.offset, page_size());
        bytes.resize(page_size());
        return bytes;
      });
    }
    Digest used = sum_;
    return used -= free_list_->leaves_sum;
  }

 private:
  struct FreeList {
    std::set<std::uint64_t> sources = {0};  // The pages that it was read from.
    std::vector<bool> is_leaf;
    Digest leaves_sum;
  };

  void replace(std::uint64_t index, const Digest& hash) {
    Digest change = hash;
    change -= std::exchange(hashes_[index], hash);
    sum_ += change;
    if (!free_list_ || change == Digest{}) return;
    if (free_list_->is_leaf[index]) free_list_->leaves_sum += change;
    if (free_list_->sources.contains(index)) free_list_.reset();
  }

  // A trunk page holds the number of the next trunk, a count, and that many numbers of leaves.
  FreeList walk_free_list(const std::function<std::string(std::uint64_t)>& read_page) const {
    FreeList list{.is_leaf = std::vector<bool>(hashes_.size())};
    const auto exists = [this](std::uint32_t number) { return number > 1 && number <= hashes_.size(); };
    std::uint32_t next = big_endian(read_page(0), kFirstTrunkAt);
    while (exists(next) && list.sources.insert(next - 1).second) {
      const std::string trunk = read_page(next - 1);
      const std::size_t leaves = std::min<std::size_t>(big_endian(trunk, 4), trunk.size() / 4 - 2);
      for (std::size_t i = 0; i < leaves; ++i) {
        const std::uint32_t leaf = big_endian(trunk, 8 + 4 * i);
        if (!exists(leaf) || list.is_leaf[leaf - 1]) continue;
        list.is_leaf[leaf - 1] = true;
        list.leaves_sum += hashes_[leaf - 1];
      }
      next = big_endian(trunk, 0);
    }
    return list;
  }

  BlockHashes stored_;
  std::vector<Digest> hashes_;
  Digest sum_;
  std::optional<FreeList> free_list_;
};

class RecoveredView : public CrashView {
 public:
  RecoveredView(std::filesystem::path workspace, std::string database)
      : workspace_(std::move(workspace)), database_(std::move(database)) {}

  void follow(const Operation& operation) override {
    raw_->follow(operation);
    if (pages_) pages_->touch(touched_by(operation, workspace_, database_));
    journal_.touch(touched_by(operation, workspace_, journal_name_));
    wal_.touch(touched_by(operation, workspace_, wal_name_));
  }

  Digest key() override {
    const LiveFile database(workspace_ / database_);
    // SQLite discards the journals of an empty database.
    if (database.size() == 0) return digest_of(database.exists() ? "empty" : "missing");
    const LiveFile journal(workspace_ / journal_name_);
    // A journal whose super-journal is gone is ignored.
    if (super_journal_exists(journal, workspace_) == false)
      return DigestBuilder().add("stale").add(raw_->key()).finish();
    const std::optional<Digest> recovered = recovered_key(database, journal);
    return recovered ? *recovered : raw_->key();
  }

 private:
  std::optional<Digest> recovered_key(const LiveFile& database, const LiveFile& journal_file) {
    const LiveFile wal_file(workspace_ / wal_name_);
    Overlay& journal = journal_.refresh(journal_file);
    Overlay& wal = wal_.refresh(wal_file);
    if (journal.is_unsure || wal.is_unsure) return std::nullopt;

    const bool is_hot = journal.page_count.has_value();
    const std::string header = database.read(0, kHeaderSize);
    const std::uint32_t page_size = is_hot ? journal.page_size : page_size_in(header);
    if (!is_page_size(page_size) || database.size() % page_size != 0) return std::nullopt;
    if (wal_file.size() > 0 && (is_hot || header[kReadVersionAt] != kWalReadVersion)) return std::nullopt;
    if (wal.page_count && wal.page_size != page_size) return std::nullopt;

    const Overlay& overlay = is_hot ? journal : wal;
    const std::uint64_t stored = database.size() / page_size;
    const std::uint64_t count = overlay.page_count ? *overlay.page_count : stored;
    if (count > kMostMissingPages + stored + overlay.pages.size()) return std::nullopt;

    if (!pages_ || pages_->page_size() != page_size) pages_.emplace(page_size);
    std::set<std::uint64_t> stale = std::exchange(journal.changed, {});
    stale.merge(std::exchange(wal.changed, {}));
    pages_->update(database, overlay, count, stale);
    const Digest sum = is_hot ? pages_->sum_of_used(database, journal_file, journal) : pages_->sum();
    return DigestBuilder().add(page_size).add(count).add(sum).finish();
  }

  // A journal that claims many more pages than any file holds is damaged.
  static constexpr std::uint64_t kMostMissingPages = 1U << 20U;

  std::filesystem::path workspace_;
  std::string database_;
  std::string journal_name_ = database_ + "-journal";
  std::string wal_name_ = database_ + "-wal";
  std::unique_ptr<CrashView> raw_ = follow_raw_bytes(workspace_, {database_, journal_name_, wal_name_});
  RollbackJournal journal_;
  WriteAheadLog wal_;
  std::optional<RecoveredPages> pages_;
};

}  // namespace

std::unique_ptr<CrashView> follow_recovered_pages(const std::filesystem::path& workspace, const std::string& database) {
  return std::make_unique<RecoveredView>(workspace, database);
}

}  // namespace rerunproof::sqlite

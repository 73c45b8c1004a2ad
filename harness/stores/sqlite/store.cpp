#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "model/text.h"
#include "stores/database_store.h"
#include "stores/sqlite/catalog.h"
#include "stores/sqlite/crash_view.h"
#include "stores/sqlite/editing.h"
#include "stores/sqlite/integrity.h"
#include "stores/sqlite/query.h"
#include "stores/sqlite/rows.h"
#include "stores/sqlite/structure.h"
#include "stores/sqlite/super_journal.h"

namespace rerunproof {
namespace sqlite {
namespace {
namespace fs = std::filesystem;

constexpr std::uint64_t kLargestFullyChecked = 16U << 20U;
constexpr std::uint64_t kFewestRowidsInPart = 10'000;

// Tells damaged data from trouble on this machine, such as a full disk.
template <typename Action>
auto guarded(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.code == SQLITE_CORRUPT || error.code == SQLITE_NOTADB || error.code == SQLITE_ERROR)
      throw Unreadable(error.what());
    throw;
  }
}

// Even a read-only connection leaves -shm and -wal files behind. An immutable one does not.
Database open_immutable(const fs::path& file) {
  std::string uri = "file:";
  for (const char letter : file.string()) {
    const auto byte = static_cast<unsigned char>(letter);
    uri += std::isalnum(byte) != 0 || letter == '/' ? std::string(1, letter) : fmt::format("%{:02x}", byte);
  }
  return Database(uri + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

Database connect(const fs::path& file, bool may_change) {
  if (!fs::exists(file)) return Database(":memory:");
  if (!may_change) return open_immutable(file);
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write, fs::perm_options::add);
  Database database(file.string());
  // An exclusive lock keeps the WAL's index in memory, so that a stale -shm file is never trusted.
  database.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF");
  return database;
}

class SqliteReader : public Reader {
 public:
  explicit SqliteReader(DatabaseStore::Located located) : located_(std::move(located)) {}

  std::vector<Table> tables() override {
    if (!tables_) tables_ = guarded([this] { return list_tables(database_); });
    return *tables_;
  }

  Structure structure() override {
    return guarded([this] { return read_structure(database_, tables(), located_.may_change); });
  }

  void scan(const Table& table, RowSink& sink) override {
    guarded([&] { send_table(database_, table, "1", sink); });
  }

  Digest row_numbers(const Table& table) override {
    if (!guarded([&] { return has_rowid(table); })) return {};
    const auto [first, last] = guarded([&] { return rowid_range(table); });
    return {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last)};
  }

  std::vector<TablePart> split(const Table& table, unsigned count) override {
    if (located_.may_change || count < 2 || !guarded([&] { return has_rowid(table); }))
      return Reader::split(table, count);
    const auto [first, last] = guarded([&] { return rowid_range(table); });
    const std::uint64_t span = static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first);
    const std::uint64_t step = std::max(span / count + 1, kFewestRowidsInPart);
    std::vector<TablePart> parts;
    for (std::uint64_t part = 0; part <= span / step; ++part) {
      // The outer parts are open-ended, so that the rows of a damaged tree are not passed over.
      const auto bound = [&, start = first](std::uint64_t n) {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(start) + n * step);
      };
      std::string condition = "1";
      if (part > 0) condition += fmt::format(" AND _rowid_ >= {}", bound(part));
      if (part < span / step) condition += fmt::format(" AND _rowid_ < {}", bound(part + 1));
      parts.emplace_back([file = located_.file, table, condition](RowSink& sink) {
        guarded([&] { send_table(open_immutable(file), table, condition, sink); });
      });
    }
    return parts;
  }

  void verify() override {
    guarded([this] {
      const bool is_small = !fs::exists(located_.file) || page_bytes() <= kLargestFullyChecked;
      if (is_small && check_integrity(database_)) return;
      if (located_.may_change) check_index_sizes(database_);
    });
  }

  Digest other_state() override {
    return guarded([this] { return schema_digest(database_); });
  }

  void query(const Query& query, const ResultReceiver& receive) override {
    guarded([&] { run_query(database_, query, receive); });
  }

 private:
  std::uint64_t page_bytes() const {
    return std::stoull(
        single_value(database_, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
  }

  bool has_rowid(const Table& table) const {
    if (std::ranges::any_of(table.columns, [](const std::string& name) { return lower_case(name) == "_rowid_"; }))
      return false;
    Statement plain(database_, "SELECT 1 FROM pragma_table_list(?) WHERE type = 'table' AND NOT wr");
    sqlite3_bind_text(plain.get(), 1, table.name.c_str(), -1, SQLITE_STATIC);
    return plain.step();
  }

  std::pair<std::int64_t, std::int64_t> rowid_range(const Table& table) const {
    Statement ends(database_, fmt::format("SELECT (SELECT min(_rowid_) FROM {0}), (SELECT max(_rowid_) FROM {0})",
                                          quote_name(table.name)));
    ends.step();
    return {ends.integer(0), ends.integer(1)};
  }

  DatabaseStore::Located located_;
  Database database_ = connect(located_.file, located_.may_change);
  std::optional<std::vector<Table>> tables_;
};

class SqliteStore : public DatabaseStore, private TableEditor {
 public:
  explicit SqliteStore(const std::string& location)
      : DatabaseStore(location,
                      {{"-journal", FileRole::Journal}, {"-wal", FileRole::Journal}, {"-shm", FileRole::Index}}) {}

  std::unique_ptr<Reader> open(const fs::path& root, Access access) override {
    const Located located = locate(root, access);
    if (located.may_change) settle_super_journal(located.file.string() + "-journal", located.copy ? "/" : root);
    return guarded([&] { return std::make_unique<SqliteReader>(located); });
  }
  FileRole role_of(const std::string& path) const override {
    return is_super_journal(path) ? FileRole::Journal : DatabaseStore::role_of(path);
  }
  std::unique_ptr<CrashView> follow(const fs::path& workspace) const override {
    return follow_recovered_pages(workspace, label());
  }
  TableEditor* editor() override { return this; }

 private:
  std::vector<SqlTable> tables_to_edit(const fs::path& root) override {
    const fs::path file = root / label();
    settle_super_journal(file.string() + "-journal", root);
    return sqlite::tables_to_edit(connect(file, true));
  }
};

}  // namespace
}  // namespace sqlite

std::unique_ptr<Store> make_sqlite_store(const TargetSpec& spec, const StoreContext& /*context*/) {
  return std::make_unique<sqlite::SqliteStore>(spec.location);
}

}  // namespace rerunproof

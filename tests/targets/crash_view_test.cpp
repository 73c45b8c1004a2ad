#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "support/sqlite.h"
#include "tests/support/optional_tool.h"
#include "tests/targets/fixture.h"

// SQLite has no hook for this call. A kill loses nothing that was written, so the tests need not wait for the disk.
extern "C" int fdatasync(int /*descriptor*/) { return 0; }

namespace rerunproof::test {
namespace {
namespace fs = std::filesystem;

// While it lives, reports the changes that SQLite makes to files in a folder, as the supervisor would.
class Tap {
 public:
  Tap(fs::path folder, std::function<void(const Operation&)> listener)
      : folder_(std::move(folder)), listener_(std::move(listener)) {
    current = this;
    replace("pwrite", on_write);
    replace("pwrite64", on_write);
    replace("ftruncate", on_truncate);
    replace("unlink", on_unlink);
  }
  ~Tap() { vfs_->xSetSystemCall(vfs_, nullptr, nullptr); }

 private:
  void replace(const char* name, auto* function) {
    vfs_->xSetSystemCall(vfs_, name, reinterpret_cast<sqlite3_syscall_ptr>(function));
  }
  static fs::path name_of(int descriptor) { return fs::read_symlink(fmt::format("/proc/self/fd/{}", descriptor)); }
  static void report(const fs::path& file, Operation operation) {
    operation.path = file.filename();
    if (file.parent_path() == current->folder_) current->listener_(operation);
  }
  static ssize_t on_write(int descriptor, const void* bytes, std::size_t size, off_t at) {
    const ssize_t written = ::pwrite(descriptor, bytes, size, at);
    report(name_of(descriptor), {.effect = Effect::Write, .offset = static_cast<std::uint64_t>(at), .length = size});
    return written;
  }
  static int on_truncate(int descriptor, off_t size) {
    const int result = ::ftruncate(descriptor, size);
    report(name_of(descriptor), {.effect = Effect::Truncate});
    return result;
  }
  static int on_unlink(const char* file) {
    if (::unlink(file) != 0) return -1;
    report(file, {.effect = Effect::Remove});
    return 0;
  }

  static inline Tap* current = nullptr;
  sqlite3_vfs* vfs_ = sqlite3_vfs_find(nullptr);
  fs::path folder_;
  std::function<void(const Operation&)> listener_;
};

constexpr const char* kTable = "CREATE TABLE t(id INTEGER PRIMARY KEY, v, pad); CREATE INDEX i ON t(v);";

std::string insert(unsigned count) {
  return fmt::format(
      "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {}) "
      "INSERT INTO t(v, pad) SELECT i * 7919 % 101, printf('%.*c', 150 + i % 50, 'x') FROM n;",
      count);
}

std::string some_change(std::mt19937& random) {
  const auto every = 1 + random() % 3;
  switch (random() % 5) {
    case 0:
      return fmt::format("UPDATE t SET v = v + {} WHERE id % {} = 0;", 1 + random() % 9, every);
    case 1:
      return fmt::format("DELETE FROM t WHERE id / 8 % {} = 0;", every);
    case 2:
      return "SAVEPOINT s; UPDATE t SET pad = pad || 'y'; ROLLBACK TO s; RELEASE s;";
    default:
      return insert(static_cast<unsigned>(10 + random() % 30));
  }
}

std::string some_transaction(std::mt19937& random) {
  std::string script = "BEGIN;";
  for (int i = 0; i < 3; ++i) script += some_change(random);
  return script + (random() % 5 == 0 ? "ROLLBACK" : "COMMIT");
}

class CrashViewTest : public TargetTest {
 protected:
  CrashViewTest() { config.targets = {{"sqlite", "app.db"}}; }

  sqlite::Database connect(const std::string& pragmas) {
    sqlite::Database database(folder / "app.db", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    database.execute("PRAGMA page_size = 1024; PRAGMA cache_size = 4;" + pragmas);
    return database;
  }

  // What SQLite's own recovery makes of the files as they are now.
  Digest recovered(TargetSet& set) {
    const State state = look(set);
    return state.unreadable ? Digest{} : state.whole;
  }

  State look(TargetSet& set) {
    for (const auto& entry : fs::directory_iterator(copy_.path())) fs::remove(entry);
    for (const auto& entry : fs::directory_iterator(folder.path())) {
      const FileRole role = set.role_of(entry.path().filename());
      if (role == FileRole::Store || role == FileRole::Journal) fs::copy(entry, copy_.path());
    }
    return set.read(copy_.path(), {});
  }

  // Runs `work`, and checks after every operation that one key never stands for two contents. Returns how many keys.
  std::size_t sweep(const std::function<void()>& work) {
    TargetSet& set = targets();
    const auto view = set.follow(folder.path());
    std::map<Digest, Digest> contents = {{view->key(), recovered(set)}};
    const Tap tap(folder.path(), [&](const Operation& operation) {
      if (set.role_of(operation.path) == FileRole::Index || HasFailure()) return;
      ++operations;
      view->follow(operation);
      const Digest key = view->key();
      const Digest content = recovered(set);
      EXPECT_EQ(contents.emplace(key, content).first->second, content) << "at operation " << operations;
      EXPECT_EQ(key, set.follow(folder.path())->key()) << "the view has drifted at operation " << operations;
    });
    work();
    return contents.size();
  }

  std::size_t operations = 0;

 private:
  TempFolder copy_;
};

struct Mode {
  const char* name;
  const char* pragmas;
  bool has_journal = true;
};
void PrintTo(const Mode& mode, std::ostream* out) { *out << mode.name; }

class EveryMode : public CrashViewTest, public testing::WithParamInterface<Mode> {};

TEST_P(EveryMode, EqualKeysRecoverToEqualContent) {
  constexpr std::size_t kTransactions = 5;
  std::mt19937 random(static_cast<unsigned>(digest_of(GetParam().name).low) + GTEST_FLAG_GET(random_seed));
  const std::size_t keys = sweep([&] {
    const sqlite::Database database = connect(GetParam().pragmas);
    database.execute("BEGIN;" + (kTable + insert(60)) + "DELETE FROM t WHERE id < 30; COMMIT");
    for (std::size_t i = 1; i < kTransactions; ++i) database.execute(some_transaction(random));
  });
  EXPECT_GT(operations, 10 * kTransactions);
  if (GetParam().has_journal) {
    EXPECT_LE(keys, 2 * kTransactions + 4) << "in " << operations << " operations";
  }
}

INSTANTIATE_TEST_SUITE_P(
    Sqlite, EveryMode,
    testing::Values(Mode{"Delete", ""}, Mode{"Unsynced", "PRAGMA synchronous = OFF"},
                    Mode{"Truncate", "PRAGMA journal_mode = TRUNCATE; PRAGMA secure_delete = OFF"},
                    Mode{"Persist", "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = NORMAL"},
                    Mode{"PersistUnsynced", "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = OFF"},
                    Mode{"Exclusive", "PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = FULL"},
                    Mode{"Wal", "PRAGMA journal_mode = WAL"},
                    Mode{"WalReused",
                         "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; "
                         "PRAGMA wal_autocheckpoint = 5; PRAGMA secure_delete = OFF"},
                    Mode{"Memory", "PRAGMA journal_mode = MEMORY", false},
                    Mode{"Off", "PRAGMA journal_mode = OFF", false}),
    testing::PrintToStringParamName());

TEST_F(CrashViewTest, FollowsChangesOfModeAndPageSize) {
  const std::size_t keys = sweep([&] {
    connect("").execute(kTable + insert(20) +
                        "PRAGMA page_size = 512; VACUUM; PRAGMA journal_mode = WAL; DELETE FROM t WHERE id % 2;"
                        "PRAGMA wal_checkpoint(TRUNCATE); UPDATE t SET v = 1; PRAGMA journal_mode = DELETE;"
                        "PRAGMA page_size = 4096; VACUUM; DROP TABLE t");
  });
  EXPECT_GE(keys, 8U);
}

TEST_F(CrashViewTest, AttachedDatabasesCommitTogether) {
  config.targets.push_back({"sqlite", "other.db"});
  const sqlite::Database database = connect(
      fmt::format("ATTACH '{}' AS other; CREATE TABLE a(n); CREATE TABLE other.b(n)", (folder / "other.db").string()));
  const char* commit = "BEGIN; INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); COMMIT";
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  {
    TargetSet& set = targets();
    const Tap tap(folder.path(), [&](const Operation&) {
      const State state = look(set);
      seen.emplace(state.relations.at("app.db/a").rows, state.relations.at("other.db/b").rows);
    });
    database.execute(commit);
  }
  EXPECT_THAT(seen, testing::ElementsAre(testing::Pair(0, 0), testing::Pair(1, 1)));
  EXPECT_LE(sweep([&] { database.execute(commit); }), 8U);
}

TEST_F(CrashViewTest, NoticesAJournalThatIsTakenAwayOrDamaged) {
  const sqlite::Database database = connect(kTable + insert(60));
  const auto view = targets().follow(folder.path());
  const Digest before = view->key();
  database.execute("BEGIN; UPDATE t SET pad = 'changed' || pad");
  for (const char* path : {"app.db", "app.db-journal"}) view->follow({.effect = Effect::Write, .path = path});
  EXPECT_EQ(view->key(), before);

  fs::rename(folder / "app.db-journal", folder / "aside");
  view->follow({.effect = Effect::Rename, .path = "aside", .from = "app.db-journal"});
  EXPECT_NE(view->key(), before);
  fs::rename(folder / "aside", folder / "app.db-journal");
  view->follow({.effect = Effect::Rename, .path = "app.db-journal", .from = "aside"});
  EXPECT_EQ(view->key(), before);

  // The checksum of the first record covers this byte.
  std::fstream(folder / "app.db-journal").seekp(512 + 4 + 1024 - 200).put('!');
  view->follow({.effect = Effect::Write, .path = "app.db-journal", .offset = 512 + 4 + 1024 - 200, .length = 1});
  EXPECT_NE(view->key(), before);
}

TEST_F(CrashViewTest, FollowsTheBytesOfWhatIsNoDatabase) {
  const auto view = targets().follow(folder.path());
  std::set<Digest> keys = {view->key()};
  for (const std::string& content : Lines{"", "one", "two", std::string(9, '\0'), std::string(10, '\0')}) {
    folder.write("app.db", content);
    view->follow({.effect = Effect::Write, .path = "app.db"});
    EXPECT_TRUE(keys.insert(view->key()).second);
  }
}

std::uint64_t bytes_read_so_far() {
  std::string label;
  std::uint64_t count = 0;
  std::ifstream("/proc/thread-self/io") >> label >> count;
  return count;
}

TEST_F(CrashViewTest, TenTimesTheWritesCostTenTimesTheReads) {
  NEEDS_TOOL(bytes_read_so_far() > 0, "this kernel does not count the bytes that a thread reads");
  const auto cost = [&](const std::string& mode, unsigned rows) {
    fs::remove(folder / "app.db");
    const sqlite::Database database = connect(mode + kTable + insert(2 * rows) + "DELETE FROM t WHERE id / 20 % 2");
    const auto view = targets().follow(folder.path());
    std::uint64_t bytes = 0;
    const Tap tap(folder.path(), [&](const Operation& operation) {
      const std::uint64_t start = bytes_read_so_far();
      view->follow(operation);
      view->key();
      bytes += bytes_read_so_far() - start;
    });
    database.execute("PRAGMA cache_size = 20; DROP INDEX i; BEGIN; UPDATE t SET v = v + 1;" + insert(rows) +
                     "UPDATE t SET v = v + 1; COMMIT");
    return bytes;
  };
  for (const char* mode : {"", "PRAGMA synchronous = OFF;", "PRAGMA journal_mode = WAL;"})
    EXPECT_LT(cost(mode, 2000), 15 * cost(mode, 200)) << mode;
}

}  // namespace
}  // namespace rerunproof::test

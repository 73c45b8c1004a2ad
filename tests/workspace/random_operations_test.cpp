// Does random things to a real folder, and compares every snapshot with a description read without this layer.
#include <fmt/core.h>

#include <cstdio>
#include <map>
#include <optional>
#include <random>
#include <set>

#include "sandbox/workspace/disk_model.h"
#include "tests/workspace/playground.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;

void describe(const fs::path& path, const std::string& name, std::map<ino_t, std::string>& inodes, std::string& text) {
  struct stat status {};
  ASSERT_EQ(::lstat(path.c_str(), &status), 0);
  text += fmt::format("\n{} {:o} {}.{}", name, status.st_mode, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  if (S_ISLNK(status.st_mode)) text += " -> " + fs::read_symlink(path).string();
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return;
  const bool locked = (status.st_mode & 0400) == 0;
  if (locked) ::chmod(path.c_str(), 0700);
  if (S_ISREG(status.st_mode)) {
    text += " " + digest_of(read_file(path)).hex() + " " + inodes.try_emplace(status.st_ino, name).first->second;
  } else {
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(path), {})) {
      describe(entry, name + "/" + entry.filename().string(), inodes, text);
    }
  }
  if (locked) ::chmod(path.c_str(), status.st_mode & ALLPERMS);
}

// Names, modes, times, contents and which names share an inode.
std::string describe(const Folder& folder) {
  std::map<ino_t, std::string> inodes;
  std::string text;
  describe(folder.root(), "", inodes, text);
  return text;
}

class Vandal {
 public:
  Vandal(test::Playground& ground, unsigned seed) : ground_(ground), random_(seed) {}

  // Nothing if the kernel refused.
  std::optional<Operation> act() {
    const std::string name = some_path();
    const std::string other = some_path();
    const std::string path = ground_.at(name);
    const std::string outside = ground_.scratch / "outside";
    std::error_code error;
    const fs::file_type type = fs::symlink_status(path, error).type();
    const bool is_file = type == fs::file_type::regular;
    const auto if_done = [&](bool done, Effect effect, const std::string& from = {}) {
      return done ? std::optional(Operation{.effect = effect, .path = name, .from = from}) : std::nullopt;
    };
    switch (below(20)) {
      case 0:
      case 1:
        return if_done(::mkdir(path.c_str(), 0755) == 0, Effect::MakeFolder);
      case 2:
      case 3:
      case 4:
        return if_done(::mknod(path.c_str(), (below(8) == 0 ? S_IFIFO : S_IFREG) | 0644, 0) == 0, Effect::Create);
      case 5:
        return if_done(std::remove(path.c_str()) == 0, Effect::Remove);
      case 6:
        return if_done(::rename(ground_.at(other).c_str(), path.c_str()) == 0, Effect::Rename, other);
      case 7:
        return if_done(::renameat2(AT_FDCWD, ground_.at(other).c_str(), AT_FDCWD, path.c_str(), RENAME_EXCHANGE) == 0,
                       Effect::Rename, other);
      case 8:
        return if_done(is_regular(other) && ::link(ground_.at(other).c_str(), path.c_str()) == 0, Effect::Link, other);
      case 9:
        return if_done(below(3) == 0 && ::symlink("nowhere", path.c_str()) == 0, Effect::Link);
      case 10:
        return if_done((is_file || type == fs::file_type::directory) && ::chmod(path.c_str(), some_mode()) == 0,
                       Effect::SetMetadata);
      case 11:
        return if_done(is_file && ::truncate(path.c_str(), static_cast<off_t>(some_offset())) == 0, Effect::Truncate);
      case 12:
        if (!is_file || ::rename(path.c_str(), outside.c_str()) != 0) return {};
        return Operation{.effect = Effect::Rename, .from = name};
      case 13:
        return if_done(::rename(outside.c_str(), path.c_str()) == 0, Effect::Rename);
      case 14:
        return if_done(is_file || type == fs::file_type::directory, Effect::Sync);
      default:
        return is_file ? write(name) : std::nullopt;
    }
  }

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }

 private:
  bool is_regular(const std::string& name) const {
    std::error_code error;
    return fs::is_regular_file(fs::symlink_status(ground_.at(name), error));
  }

  std::optional<Operation> write(const std::string& name) {
    std::string bytes(1 + below(9000), static_cast<char>(below(3)));
    bytes[below(bytes.size())] = static_cast<char>(below(2) * 'x');
    const std::uint64_t offset = some_offset();
    if (!ground_.put(name, bytes, offset)) return {};
    return Operation{.path = name, .offset = offset, .length = below(5) == 0 ? 0 : bytes.size()};
  }

  std::string some_path() {
    std::string path(1, static_cast<char>('a' + below(4)));
    for (int depth = 0; depth < 2 && below(5) < 2; ++depth) path += {'/', static_cast<char>('a' + below(3))};
    return path;
  }
  std::uint64_t some_offset() { return below(2) == 0 ? below(4) * 4096 : below(below(6) == 0 ? 600'000 : 20'000); }
  mode_t some_mode() { return std::array<mode_t, 6>{0755, 0755, 0700, 0755, 0555, 0}[below(6)]; }

  test::Playground& ground_;
  std::mt19937_64 random_;
};

class RandomOperations : public testing::TestWithParam<unsigned> {};

TEST_P(RandomOperations, FollowAgreesWithCaptureAndEverySnapshotComesBack) {
  test::Playground ground;
  Folder second(ground.store, ground.scratch / "second");
  Vandal vandal(ground, GetParam());
  std::vector<std::pair<Tree, std::string>> snapshots{{ground.folder.capture(), describe(ground.folder)}};

  for (int round = 0; round < 12; ++round) {
    const auto [start, start_description] = snapshots[snapshots.size() - 1 - vandal.below(std::min(round + 1, 3))];
    ground.folder.restore(start);
    ASSERT_EQ(describe(ground.folder), start_description);

    DiskModel disk(start);
    Tree followed = start;
    for (int step = 0; step < 60; ++step) {
      const std::optional<Operation> operation = vandal.act();
      if (!operation) continue;
      followed = ground.folder.follow(*operation);
      disk.apply(*operation, followed);
    }
    const std::string description = describe(ground.folder);
    const Tree captured = ground.folder.capture();
    ASSERT_EQ(followed.digest(), captured.digest()) << description;
    second.restore(followed);
    ASSERT_EQ(describe(second), description);
    snapshots.emplace_back(round % 2 == 0 ? captured : followed, description);

    // With every name kept, a power cut changes only what is in files.
    for_each_difference(disk.after_power_cut(PowerLoss::Contents), captured,
                        [](const std::string& path, const Tree& from, const Tree& to) {
                          EXPECT_TRUE(from.kind() == Tree::Kind::File && to.kind() == Tree::Kind::File) << path;
                        });
    const Tree cut = disk.after_power_cut(PowerLoss::Everything);
    second.restore(cut);
    ASSERT_EQ(second.capture().digest(), cut.digest());
    remove_tree(ground.scratch / "outside");
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomOperations, testing::Range(1U, 13U));

}  // namespace
}  // namespace rerunproof

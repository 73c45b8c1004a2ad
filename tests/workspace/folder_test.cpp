#include <gmock/gmock.h>
#include <sys/mman.h>

#include <thread>

#include "model/error.h"
#include "sandbox/workspace/file_cache.h"
#include "tests/support/optional_tool.h"
#include "tests/workspace/playground.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;
using test::Playground;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Captures until the file is old enough to be trusted without being read.
void let_settle(Folder& folder, const std::string& name) {
  folder.capture();
  struct stat status {};
  ASSERT_EQ(::lstat((folder.root() / name).c_str(), &status), 0);
  while (!FileCache::settled(status)) std::this_thread::yield();
  folder.capture();
}

TEST(Folder, SeesAChangeThatKeepsSizeAndTime) {
  Playground ground;
  for (int round = 0; round < 200; ++round) {
    const std::string text = std::to_string(100 + round);
    ground.put("a", text);
    fs::last_write_time(ground.at("a"), fs::file_time_type());
    ASSERT_EQ(ground.content(ground.folder.capture(), "a"), text);
    if (round % 50 == 0) let_settle(ground.folder, "a");
  }
}

void expect_stores_through_a_mapping_are_seen(const fs::path& parent) {
  const auto store = open_block_store(parent / "blocks");
  Folder folder(store, parent / "mapped");
  folder.restore(Tree().with("a", make_file(*store, "0")));
  const auto map = [&] {
    const Descriptor file(::open((folder.root() / "a").c_str(), O_RDWR));
    return static_cast<volatile char*>(::mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0));
  };
  const auto unmap = [](volatile char* byte) { ::munmap(const_cast<char*>(byte), 1); };

  let_settle(folder, "a");
  volatile char* byte = map();
  *byte = static_cast<char>(*byte + 1);  // A read first, which on tmpfs hides the store.
  unmap(byte);
  EXPECT_EQ(read_content(*store, folder.capture().at("a")), "1");

  byte = map();
  *byte = '2';
  let_settle(folder, "a");
  *byte = '3';  // To a page that is already dirty.
  unmap(byte);
  EXPECT_EQ(read_content(*store, folder.capture().at("a")), "3");
}

TEST(Folder, SeesStoresThroughAMapping) { expect_stores_through_a_mapping_are_seen(test::Scratch().path()); }

TEST(Folder, SeesStoresThroughAMappingOnTmpfs) {
  std::string parent = "/dev/shm/rerunproof-test-XXXXXX";
  NEEDS_TOOL(::mkdtemp(parent.data()) != nullptr, "/dev/shm is not writable");
  expect_stores_through_a_mapping_are_seen(parent);
  remove_tree(parent);
}

TEST(Folder, CaptureExposesAWriteThatFollowWasNotToldOf) {
  Playground ground;
  ground.put("a", std::string(10'000, 'a'));
  ground.folder.capture();
  ground.put("a", "unseen", 9'000);
  ground.put("a", "seen");
  const Tree followed = ground.folder.follow({.path = "a", .length = 4});
  EXPECT_NE(followed.digest(), ground.folder.capture().digest());
}

TEST(Folder, RestoreKeepsInodesAndRemovesSockets) {
  Playground ground;
  const Tree start = Tree().with("tmp/a", make_file(*ground.store, "old"));
  ground.folder.restore(start);
  const auto inodes = [&] { return std::vector{ground.status("").st_ino, ground.status("tmp").st_ino}; };
  const Descriptor keeps_the_inode_in_use(::open(ground.at("tmp").c_str(), O_RDONLY));
  const auto before = inodes();
  ASSERT_EQ(::mknod(ground.at("tmp/socket").c_str(), S_IFSOCK | 0600, 0), 0);
  EXPECT_EQ(ground.folder.capture().digest(), start.digest());
  fs::permissions(ground.at("tmp"), fs::perms::none);

  ground.folder.restore(start);
  EXPECT_EQ(inodes(), before);
  EXPECT_FALSE(fs::exists(ground.at("tmp/socket")));
}

TEST(Folder, NeverWritesThroughALinkToAFileOutside) {
  Playground ground;
  ground.scratch.write("precious", "the user's");
  fs::create_hard_link(ground.scratch / "precious", ground.at("a"));
  ground.folder.restore(Tree().with("a", make_file(*ground.store, "other")));
  EXPECT_EQ(ground.scratch.read("precious"), "the user's");
  EXPECT_EQ(read_file(ground.at("a")), "other");
}

TEST(Folder, HolesCostNothingAndBlocksAreStoredOnce) {
  Playground ground;
  constexpr std::uint64_t far = std::uint64_t{100} << 30;
  ground.put("sparse", "end", far);
  ground.put("same", std::string(1 << 20, 'x'));
  const Tree tree = ground.folder.capture();
  EXPECT_EQ(fs::file_size(ground.scratch / "blocks"), 4096U + 3);
  ground.folder.restore({});
  ground.folder.restore(tree);
  EXPECT_EQ(fs::file_size(ground.at("sparse")), far + 3);
  EXPECT_LT(ground.status("sparse").st_blocks, 1000);
  EXPECT_EQ(ground.folder.capture().digest(), tree.digest());
}

TEST(Import, MakesLinksMeanTheSameInACopy) {
  Playground ground;
  ground.scratch.write("source/data/a", "a");
  ground.scratch.write("source/out/report", "left out");
  ground.scratch.write("source/secret", "unreadable");
  const fs::path source = ground.scratch / "source";
  fs::permissions(source / "secret", fs::perms::none);
  fs::create_symlink("data/a", source / "kept");
  fs::create_symlink(source / "kept", source / "data/absolute");
  fs::create_symlink("../source/data", source / "roundabout");
  fs::create_symlink("../elsewhere", source / "leaving");

  const Tree tree = import_tree(*ground.store, source, {source / "out"});
  EXPECT_THAT(tree.names(), ElementsAre("data", "kept", "leaving", "roundabout", "secret"));
  ground.folder.restore(tree);
  EXPECT_EQ(fs::read_symlink(ground.at("kept")), "data/a");
  EXPECT_EQ(fs::read_symlink(ground.at("data/absolute")), "../kept");
  EXPECT_EQ(fs::read_symlink(ground.at("roundabout")), "data");
  EXPECT_EQ(fs::read_symlink(ground.at("leaving")), ground.scratch / "elsewhere");
  EXPECT_EQ(ground.status("secret").st_mode & ALLPERMS, 0U);
}

TEST(Import, RefusesWhatIsMissingOrTooDeep) {
  Playground ground;
  EXPECT_THAT([&] { import_tree(*ground.store, ground.at("gone")); },
              ThrowsMessage<UsageError>(HasSubstr("gone: cannot read")));
  fs::path deep = ground.folder.root();
  for (int depth = 0; depth < 130; ++depth) deep /= "d";
  fs::create_directories(deep);
  EXPECT_THAT([&] { import_tree(*ground.store, ground.folder.root()); },
              ThrowsMessage<UsageError>(HasSubstr("limit of 128")));
  EXPECT_THAT([&] { ground.folder.capture(); }, ThrowsMessage<Doubt>(HasSubstr("limit of 128")));
}

TEST(Tree, DifferencesComeParentsFirstAndIgnoreTimes) {
  Playground ground;
  const Tree one = make_file(*ground.store, "1");
  Tree from = Tree().with("changed", one).with("gone/a", one);
  for (int i = 0; i < 300; ++i) from = from.with("many/" + std::to_string(i), one);
  const Tree to = touched(from)
                      .with("gone", {})
                      .with("changed", make_file(*ground.store, "2"))
                      .with("many/77", {})
                      .with("new/b", one);
  std::vector<std::string> seen;
  for_each_difference(from, to, [&](const std::string& path, const Tree& was, const Tree& is) {
    seen.push_back((!was ? "+" : !is ? "-" : "~") + path);
  });
  EXPECT_THAT(seen, ElementsAre("~changed", "-gone", "-gone/a", "-many/77", "+new", "+new/b"));
  EXPECT_EQ(to.at("many").with("77", one).digest(), from.at("many").digest());
}

}  // namespace
}  // namespace rerunproof

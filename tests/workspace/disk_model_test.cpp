#include "sandbox/workspace/disk_model.h"

#include "model/text.h"
#include "tests/workspace/playground.h"

namespace rerunproof {
namespace {
using Loss = PowerLoss;

class PowerCut : public testing::Test {
 protected:
  void create(const std::string& path) { apply({Effect::Create, "", path}, tree_.with(path, file(""))); }
  void make_folder(const std::string& path) {
    apply({Effect::MakeFolder, "", path}, tree_.with(path, Tree().with("x", file("")).with("x", {})));
  }
  void write(const std::string& path, const std::string& text, bool synced = false) {
    apply({.path = path, .synced = synced}, tree_.with(path, file(text)));
  }
  void rename(const std::string& from, const std::string& to) {
    apply({Effect::Rename, "", to, from}, tree_.with(to, tree_.at(from)).with(from, {}));
  }
  void link(const std::string& from, const std::string& to) {
    apply({Effect::Link, "", to, from}, tree_.with(to, tree_.at(from)));
  }
  void remove(const std::string& path) { apply({Effect::Remove, "", path}, tree_.with(path, {})); }
  void sync(const std::string& path) { apply({Effect::Sync, "", path}, tree_); }

  std::string left(Loss loss = Loss::Everything) const {
    std::vector<std::string> files;
    const Tree cut = disk_.after_power_cut(loss);
    cut.for_each_file(
        [&](const std::string& path, const Tree&) { files.push_back(path + "=" + ground_.content(cut, path)); });
    return join(files, " ");
  }

 private:
  Tree file(const std::string& text) const { return make_file(*ground_.store, text); }
  void apply(const Operation& operation, const Tree& after) { disk_.apply(operation, tree_ = after); }

  test::Playground ground_;
  Tree tree_ = Tree().with("data/a", file("old"));
  DiskModel disk_{tree_};
};

TEST_F(PowerCut, ReplacingAFileNeedsBothSyncs) {
  create("data/tmp");
  write("data/tmp", "new");
  rename("data/tmp", "data/a");
  EXPECT_EQ(left(), "data/a=old");
  EXPECT_EQ(left(Loss::Contents), "data/a=");
  sync("data");
  EXPECT_EQ(left(), "data/a=");
  EXPECT_EQ(left(Loss::Names), "data/a=new");
  sync("data/a");
  EXPECT_EQ(left(), "data/a=new");
}

TEST_F(PowerCut, ALaterFileCanOvertakeAnEarlierOne) {
  write("data/a", "new");
  create("done");
  write("done", "yes");
  EXPECT_EQ(left(Loss::OtherFiles), "data/a=old done=yes");
  sync("data/a");
  EXPECT_EQ(left(Loss::OtherFiles), "data/a=new done=yes");
}

TEST_F(PowerCut, SyncingANewFileKeepsItsNameAndFolders) {
  make_folder("out");
  create("out/b");
  create("out/c");
  write("out/b", "b", true);
  write("out/b", "later");
  EXPECT_EQ(left(), "data/a=old out/b=b");
}

TEST_F(PowerCut, ARemovedFileReturnsUntilItsFolderIsSynced) {
  remove("data/a");
  sync(".");
  EXPECT_EQ(left(), "data/a=old");
  sync("data");
  EXPECT_EQ(left(), "");
}

TEST_F(PowerCut, ARenameBetweenFoldersIsWhole) {
  rename("data/a", "b");
  sync("data");
  EXPECT_EQ(left(), "b=old");
}

TEST_F(PowerCut, ContentFollowsTheInode) {
  link("data/a", "b");
  rename("data", "moved");
  write("b", "new", true);
  EXPECT_EQ(left(), "data/a=new");
}

TEST_F(PowerCut, SyncKeepsEverything) {
  create("b");
  write("data/a", "new");
  sync("");
  EXPECT_EQ(left(), "b= data/a=new");
}

}  // namespace
}  // namespace rerunproof

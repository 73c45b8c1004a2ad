#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

#include "tests/process/fixture.h"
#include "tests/support/optional_tool.h"

namespace rerunproof::test {
namespace {

using std::filesystem::exists;
using testing::ElementsAre;

TEST_P(Supervised, SeesItsFolderAtItsRealPathWithAPrivateTmp) {
  const Outcome outcome = shell("/bin/pwd; printenv PWD; readlink /proc/self/cwd; : > $TMPDIR/t; mv /tmp/t /tmp/u");
  EXPECT_EQ(outcome.output, fmt::format("{0}\n{0}\n{0}\n", launch.sandbox.folder));
  EXPECT_THAT(recorder.done, ElementsAre("create /tmp/t", "rename /tmp/t /tmp/u"));
  EXPECT_TRUE(exists(launch.sandbox.mirror_of("/tmp/u")));
}

TEST_P(Supervised, NeverChangesTheOriginalFolder) {
  write_file(beside("original/precious"), "mine");
  std::filesystem::create_symlink(beside("original/precious"), file("link"));
  EXPECT_EQ(shell("echo theirs > link; : > /dev/shm/s").status, 0);
  EXPECT_EQ(read_file(file("precious")), "theirs\n");
  EXPECT_THAT(recorder.done, ElementsAre("create precious", "write precious 0+7", "create /dev/shm/s"));
  EXPECT_EQ(read_file(beside("original/precious")), "mine");
}

TEST_P(Supervised, ReportsWritesElsewhereAndKeepsThemPrivate) {
  const std::string cursor = beside("outside/cursor");
  write_file(cursor, "1\n");
  EXPECT_EQ(shell_anywhere(fmt::format("echo 2 >> {0}; cat {0}", cursor)).output, "1\n2\n");
  EXPECT_THAT(recorder.done, ElementsAre("write " + cursor + " 2+2"));
  EXPECT_EQ(read_file(cursor), "1\n");
}

TEST_P(Supervised, NoKindOfCallChangesARealFile) {
  const std::filesystem::path precious = beside("outside/precious");
  write_file(precious, "mine");
  const auto changed_at = [&] {
    struct stat file = {};
    struct stat folder = {};
    ::stat(precious.c_str(), &file);
    ::stat(precious.parent_path().c_str(), &folder);
    return std::tuple(file.st_ctim.tv_sec, file.st_ctim.tv_nsec, folder.st_ctim.tv_sec, folder.st_ctim.tv_nsec);
  };
  const auto before = changed_at();
  const Outcome outcome = shell_anywhere("exec actor vandal " + beside("outside").string());
  EXPECT_EQ(outcome.output, "");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(changed_at(), before);
}

TEST_P(Supervised, APassthroughIsWrittenForRealAndIsNoOperation) {
  launch.sandbox.passthrough = {beside("outside/cache/tool")};
  EXPECT_EQ(shell_anywhere("cd ../outside; mkdir -p cache/tool; echo kept > cache/tool/a").output, "");
  EXPECT_EQ(read_file(beside("outside/cache/tool/a")), "kept\n");
  EXPECT_THAT(recorder.done, ElementsAre("makefolder " + beside("outside/cache").string()));
}

TEST_P(Supervised, AMoveFromTmpIsOneRename) {
  shell_anywhere("echo x > /tmp/aside; mv /tmp/aside out");
  EXPECT_EQ(recorder.done.back(), "rename /tmp/aside out");
}

TEST_P(Supervised, AMoveBetweenRealFileSystemsStillFails) {
  struct stat shm = {};
  struct stat folder = {};
  NEEDS_TOOL(::stat("/dev/shm", &shm) == 0 && ::stat(beside("").c_str(), &folder) == 0 && shm.st_dev != folder.st_dev,
             "/dev/shm is no file system of its own here");
  EXPECT_THAT(shell("echo x > /dev/shm/aside; mv /dev/shm/aside out").crossings, ElementsAre("out"));
  EXPECT_THAT(recorder.done, testing::Contains("create out"));
}

TEST_P(Supervised, RunsAScriptWhoseInterpreterIsOnlyInTheMirror) {
  const Outcome outcome = shell_anywhere(R"(cp /bin/sh ../outside/shell; cd ../outside
    printf '#!%s -e\necho "$0" "$1"\n' "$PWD/shell" > tool; chmod +x tool; "$PWD/tool" word)");
  EXPECT_EQ(outcome.output, beside("outside/tool").string() + " word\n");
}

TEST_P(Supervised, ListsALargeFolderWhileItIsEmptied) {
  for (int i = 0; i < 1500; ++i) write_file(beside(fmt::format("outside/many/a-rather-long-name-{}", i)), "");
  EXPECT_EQ(shell_anywhere("cd ../outside; : > many/new; ls many | wc -l; rm -r many; ls").output, "1501\n");
  EXPECT_TRUE(exists(beside("outside/many/a-rather-long-name-7")));
}

TEST_P(Supervised, AnOrdinaryUserMayNotWriteWhereTheyReallyCannot) {
  const Outcome outcome = shell_anywhere("echo x > /etc/rerunproof-test");
  EXPECT_EQ(outcome.status == 0, ::geteuid() == 0) << outcome.output;
  EXPECT_FALSE(exists("/etc/rerunproof-test"));
}

}  // namespace
}  // namespace rerunproof::test

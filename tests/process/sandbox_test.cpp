#include <arpa/inet.h>
#include <fmt/core.h>
#include <net/if.h>
#include <net/route.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <thread>
#include <tuple>

#include "tests/process/fixture.h"

namespace rerunproof::test {
namespace {

using std::filesystem::exists;
using testing::ElementsAre;
using testing::IsEmpty;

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
  if (::stat("/dev/shm", &shm) != 0 || ::stat(beside("").c_str(), &folder) != 0 || shm.st_dev == folder.st_dev)
    GTEST_SKIP() << "/dev/shm is no file system of its own here";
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

TEST_P(Supervised, NamesAServerThatIsNotItsOwn) {
  EXPECT_THAT(act("sends").servers, IsEmpty());
  const Descriptor server(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {::inet_addr("127.0.0.1")}};
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(server.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(::getsockname(server.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  const std::string port = std::to_string(ntohs(address.sin_port));
  const std::vector<std::string> client = {"bash", "-c", ": > /dev/tcp/127.0.0.1/" + port};
  EXPECT_THAT(run(client).servers, IsEmpty()) << "nothing listens yet";
  ASSERT_EQ(::listen(server.get(), 1), 0);
  EXPECT_THAT(run(client).servers, ElementsAre("127.0.0.1:" + port));
}

// Gives the calling thread a network of its own, in which loopback has the address 192.0.2.1 and a route to everywhere.
bool make_private_network() {
  if (::unshare(CLONE_NEWNET) != 0) return false;
  const Descriptor control(::socket(AF_INET, SOCK_DGRAM, 0));
  ifreq up = {{"lo"}};
  up.ifr_flags = IFF_UP;
  ifreq alias = {{"lo:1"}};
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {::inet_addr("192.0.2.1")}};
  std::memcpy(&alias.ifr_addr, &address, sizeof address);
  rtentry route = {.rt_dst = {AF_INET}, .rt_genmask = {AF_INET}, .rt_flags = RTF_UP, .rt_dev = up.ifr_name};
  return ::ioctl(control.get(), SIOCSIFFLAGS, &up) == 0 && ::ioctl(control.get(), SIOCSIFADDR, &alias) == 0 &&
         ::ioctl(control.get(), SIOCADDRT, &route) == 0;
}

TEST_P(Supervised, RefusesOtherMachinesUnlessAllowed) {
  bool isolated = false;
  std::thread([&] {
    const uid_t user = ::geteuid();
    isolated = ::seteuid(0) == 0 && make_private_network();
    ASSERT_EQ(::seteuid(user), 0);
    ::prctl(PR_SET_DUMPABLE, 1);
    if (!isolated) return;
    EXPECT_EQ(run({"actor", "reach", "127.0.0.1"}).output, "ok ok ok ok ");
    EXPECT_EQ(run({"actor", "reach", "192.0.2.1"}).output, "ok ok ok ok ");
    const Outcome refused = run({"actor", "reach", "198.51.100.7"});
    EXPECT_EQ(refused.output, "ENETUNREACH ENETUNREACH ENETUNREACH ENETUNREACH ");
    EXPECT_THAT(refused.refused_connections, ElementsAre("198.51.100.7:9"));
    launch.sandbox.network = true;
    EXPECT_EQ(run({"actor", "reach", "198.51.100.7"}).output, "ok ok ok ok ");
  }).join();
  if (!isolated) GTEST_SKIP() << "only root can make the network namespace that this test needs";
}

}  // namespace
}  // namespace rerunproof::test

#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <cstdlib>

#include "tests/process/machine.h"
#include "tests/support/bystander.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_P(Supervised, ARealNamedPipeIsNeitherFedNorDrained) {
  const std::string path = beside("outside/commands");
  const NamedPipe real(path);
  const Outcome fed = shell("echo reload > " + path);
  EXPECT_EQ(fed.status, 0);
  ASSERT_THAT(blind_spots_of(fed), ElementsAre(path));
  EXPECT_THAT(fed.blind_spots.begin()->reason, HasSubstr("passthrough: ['" + path + "']"));

  launch.watch.reads = true;
  const Outcome drained = shell_anywhere("head -c 1 " + path);
  EXPECT_EQ(drained.output, "");
  EXPECT_THAT(blind_spots_of(drained), ElementsAre(path));
  EXPECT_FALSE(launch.sandbox.mounted);
  EXPECT_EQ(real.drain(), NamedPipe::kWaiting);

  launch.sandbox.passthrough = {path};
  EXPECT_THAT(shell("echo reload > " + path).blind_spots, IsEmpty());
  EXPECT_EQ(real.drain(), "reload\n");
}

TEST_P(Supervised, ARealProcessesOutputIsNotWrittenThroughProc) {
  const std::string log = beside("original/server.log");
  write_file(log, "");
  const Bystander to_a_file(::geteuid(), log);
  shell_anywhere(fmt::format("echo x >> /proc/{}/fd/1", to_a_file.id()));
  EXPECT_EQ(read_file(log), "");

  int ends[2];
  ASSERT_EQ(::pipe2(ends, O_NONBLOCK | O_CLOEXEC), 0);
  const Descriptor reader(ends[0]);
  const Descriptor writer(ends[1]);
  const Bystander to_a_pipe(::geteuid(), fmt::format("/proc/self/fd/{}", writer.get()));
  const Outcome outcome = shell(fmt::format("echo x > /proc/{}/fd/1", to_a_pipe.id()));
  EXPECT_THAT(blind_spots_of(outcome), ElementsAre("/proc/*/fd/1"));
  char letter = 0;
  EXPECT_EQ(::read(reader.get(), &letter, 1), -1);
}

TEST_P(Supervised, ARealTerminalIsLeftAlone) {
  const Descriptor master(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  ASSERT_EQ(::unlockpt(master.get()), 0);
  const std::string path = ::ptsname(master.get());
  const Descriptor held(::open(path.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  const auto mode = std::filesystem::status(path).permissions();
  const Outcome outcome = shell(fmt::format("echo x > {0} && ! chmod 777 {0}", path));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(blind_spots_of(outcome), ElementsAre("/dev/pts/*", "/dev/pts/*"));
  char letter = 0;
  EXPECT_EQ(::read(master.get(), &letter, 1), -1);
  EXPECT_EQ(std::filesystem::status(path).permissions(), mode);
}

TEST_P(Supervised, ADeviceCanBeNeitherMadeNorWritten) {
  EXPECT_THAT(shell("mknod null c 1 3").output, HasSubstr("not permitted"));
  // Only root can make the real one, which is a copy of /dev/null.
  const std::string path = beside("outside/tape");
  if (::mknod(path.c_str(), S_IFCHR | 0600, makedev(1, 3)) != 0) return;
  EXPECT_THAT(blind_spots_of(shell("echo x > " + path)), ElementsAre(path));
}

TEST_P(Supervised, NothingIsMadeAmongTheKernelsFiles) {
  const Bystander real;
  const std::string path = fmt::format("/proc/{}/new", real.id());
  const Outcome outcome = shell(fmt::format("echo x > {0} && ! mkdir {0} && ! ln -s x {0} && ! mkfifo {0}", path));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(blind_spots_of(outcome), ElementsAre("/proc/*/new", "/proc/*/new"));
}

TEST_P(Supervised, OrdinaryDevicesAndItsOwnPipesAndTerminalsWork) {
  launch.watch.reads = true;
  const Outcome outcome = run({"bash", "-ec", R"sh(echo a > /dev/stdout; echo b > /dev/stderr; echo c > /dev/null
    touch /dev/null; mkdir -p /dev/shm/d; head -c 3 /dev/urandom | wc -c; cat <(echo d) | cat /dev/stdin
    mkfifo own; echo e > own & cat own
    script -qec 'echo f > $(tty); echo g > /dev/tty' /dev/null | tr -d '\r')sh"});
  EXPECT_EQ(outcome.output, "a\nb\n3\nd\ne\nf\ng\n");
  EXPECT_THAT(outcome.blind_spots, IsEmpty());
}

TEST_P(Supervised, HasNoCapabilityThatChangesTheMachine) {
  for (const char* set : {"CapEff", "CapPrm"}) {
    const std::string digits = shell(fmt::format("sed -n 's/{}:.//p' /proc/self/status", set)).output;
    const std::uint64_t held = std::stoull(digits, nullptr, 16);
    for (const int capability : {CAP_SYS_ADMIN, CAP_SYS_TIME, CAP_SYS_BOOT, CAP_SYS_MODULE, CAP_SYS_RAWIO,
                                 CAP_NET_ADMIN, CAP_NET_RAW, CAP_MKNOD, CAP_SYSLOG, CAP_BPF}) {
      EXPECT_EQ(held >> capability & 1, 0U) << set << " " << capability;
    }
    EXPECT_EQ(held >> CAP_DAC_OVERRIDE & 1, ::geteuid() == 0 ? 1U : 0U);
  }
}

// No socket is used, and the keyring is the process's own.
TEST_P(Supervised, OtherSocketFamiliesAndKeyringChangesAreRefused) {
  const Outcome outcome = shell(python(fmt::format(R"(from socket import *
show(*(lambda kind=kind: c.socket(*kind) for kind in [(AF_UNIX, SOCK_STREAM, 0), (AF_NETLINK, SOCK_RAW, NETLINK_ROUTE),
    (AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK), (AF_PACKET, SOCK_RAW, 0), (AF_VSOCK, SOCK_STREAM, 0)]))
show(lambda: c.syscall({0}, b"user", b"name", b"x", 1, {3}), lambda: c.syscall({1}, {2}, {3})))",
                                                   SYS_add_key, SYS_keyctl, KEYCTL_CLEAR, KEY_SPEC_PROCESS_KEYRING)));
  EXPECT_EQ(outcome.output, "ok ok EAFNOSUPPORT EAFNOSUPPORT EAFNOSUPPORT\nEPERM EPERM\n");
}

}  // namespace
}  // namespace rerunproof::test

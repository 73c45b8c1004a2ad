#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <future>
#include <thread>

#include "tests/process/machine.h"
#include "tests/support/bystander.h"

namespace rerunproof::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST_P(Supervised, NoKindOfSignalReachesARealProcess) {
  const Bystander real;
  const Outcome outcome = shell(python(fmt::format(R"(import fcntl, signal, socket, struct
p = {}
queued = struct.pack("iii116x", 1, 0, -1)
show(lambda: c.kill(p, 1), lambda: c.kill(-p, 1), lambda: c.syscall({}, p, 1), lambda: c.tgkill(p, p, 1),
     lambda: c.syscall({}, p, 1, queued), lambda: c.syscall({}, p, p, 1, queued), lambda: c.kill(p, 9))
signal.pidfd_send_signal(os.pidfd_open(p), 1)
signal.pidfd_send_signal(os.open(f"/proc/{{p}}", os.O_RDONLY), 1)
for own in (lambda s: fcntl.fcntl(s, fcntl.F_SETOWN, p), lambda s: fcntl.fcntl(s, fcntl.F_SETOWN, -p),
            lambda s: fcntl.fcntl(s, 15, struct.pack("ii", 1, p)), lambda s: fcntl.ioctl(s, 0x8901, struct.pack("i", p))):
    near, far = socket.socketpair()
    own(near)
    fcntl.fcntl(near, fcntl.F_SETFL, os.O_ASYNC)
    far.send(b"x"))",
                                                   real.id(), SYS_tkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo)));
  EXPECT_EQ(outcome.output, "ok ok ok ok ok ok ok\n");
  EXPECT_FALSE(real.was_signalled());
  EXPECT_THAT(blind_spots_of(outcome), ElementsAre("signal to bystander"));
}

TEST_P(Supervised, ARealProcessIsNeitherAdjustedNorEntered) {
  const Bystander real;
  const auto state = [&] { return real.entry("limits") + real.entry("oom_score_adj") + real.entry("stat"); };
  const std::string before = state();
  const Outcome outcome = shell(python(fmt::format(R"(import resource
p = {}
os.setpriority(os.PRIO_PROCESS, p, 19)
os.setpriority(os.PRIO_PGRP, p, 19)
os.sched_setscheduler(p, os.SCHED_IDLE, os.sched_param(0))
print(resource.prlimit(p, resource.RLIMIT_NOFILE, (5, 5)) == resource.prlimit(p, resource.RLIMIT_NOFILE))
with open(f"/proc/{{p}}/oom_score_adj", "w") as score: score.write("900")
show(lambda: c.ptrace(0x4206, p, 0, 0), lambda: c.syscall({}, os.pidfd_open(p), 1, 0),
     lambda: c.process_vm_writev(p, 0, 0, 0, 0, 0)))",
                                                   real.id(), SYS_pidfd_getfd)));
  EXPECT_EQ(outcome.output, "True\nEPERM EPERM EPERM\n");
  EXPECT_EQ(state(), before);
  EXPECT_THAT(blind_spots_of(outcome),
              ElementsAre("/proc/*/oom_score_adj", "access to bystander", "change to bystander"));
}

TEST_P(Supervised, ItsOwnProcessesAreSignalledAndAdjustedAsUsual) {
  const Bystander real;
  const Outcome outcome = shell(fmt::format("kill -0 {} && echo lives\n", real.id()) + R"sh(exec 2>/dev/null
    sleep 100 & kill $!; wait $!; echo $?
    kill $! || echo gone
    timeout 0.01 sleep 100; echo $?
    sleep 100 & renice -n 19 -p $! >/dev/null; cut -d' ' -f19 /proc/$!/stat; kill $!
    echo 900 > /proc/self/oom_score_adj; cat /proc/$$/oom_score_adj
    )sh" + python(R"(import signal
if (leader := os.fork()) == 0: signal.pause()
if (member := os.fork()) == 0: signal.pause()
for child in leader, member: os.setpgid(child, leader)
os.kill(leader, 9)
os.waitid(os.P_PID, leader, os.WEXITED | os.WNOWAIT)
os.kill(leader, 15)
os.waitpid(leader, 0)
os.killpg(leader, 15)
print(os.waitpid(member, 0)[1]))"));
  EXPECT_EQ(outcome.output, "lives\n143\ngone\n124\n19\n900\n15\n");
  EXPECT_THAT(outcome.blind_spots, IsEmpty());
}

TEST_P(Supervised, AnotherLaunchIsSignalledOnlyIfItHasTheSameRoot) {
  std::promise<std::string> started;
  Launch waiting = launch;
  waiting.argv = {"sh", "-c", "echo $$; exec sleep 100"};
  waiting.on_stdout = [&](std::string_view id) { started.set_value(std::string(trim(id))); };
  const auto start = [](const Launch& each) {
    return std::async(std::launch::async, [each] {
      Observer none;
      return supervise(each, none);
    });
  };
  std::future<Outcome> first = start(waiting);
  const std::string id = started.get_future().get();

  Launch stranger = launch;
  stranger.sandbox.root = beside("other");
  prepare_root(stranger.sandbox);
  stranger.argv = {"sh", "-c", "kill -HUP " + id};
  const Outcome refused = start(stranger).get();
  EXPECT_THAT(refused.output, testing::HasSubstr("No such process"));
  EXPECT_THAT(refused.blind_spots, IsEmpty());

  launch.argv = {"sh", "-c", "kill -TERM " + id};
  EXPECT_THAT(start(launch).get().blind_spots, IsEmpty());
  EXPECT_EQ(first.get().status, 128 + SIGTERM);
}

TEST_P(Supervised, ATargetsOwnCommandsSignalForReal) {
  const Bystander real;
  launch.sandbox.outside_is_real = true;
  EXPECT_THAT(shell(fmt::format("kill -HUP {}", real.id())).blind_spots, IsEmpty());
  EXPECT_TRUE(real.was_signalled());
}

}  // namespace
}  // namespace rerunproof::test

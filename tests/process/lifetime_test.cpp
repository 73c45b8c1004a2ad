#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <semaphore>
#include <thread>

#include "model/error.h"
#include "support/cancellation.h"
#include "tests/process/fixture.h"

// The fixture checks after every test that no process or zombie is left.
namespace rerunproof::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

TEST_P(Supervised, SaysWhyAProgramCannotStart) {
  const Outcome missing = run({"no-such-program"});
  EXPECT_EQ(missing.status, 127);
  EXPECT_THAT(missing.output, HasSubstr("no-such-program: No such file"));
  write_file(file("script"), "#!/no/such/shell\n");
  EXPECT_EQ(run({"./script"}).status, 126);
  std::filesystem::permissions(file("script"), std::filesystem::perms::owner_all);
  EXPECT_EQ(run({"./script"}).status, 127);
}

TEST_P(Supervised, GivesAScriptWithoutAnInterpreterToTheShell) {
  write_file(file("script"), "echo \"$1\"\n");
  std::filesystem::permissions(file("script"), std::filesystem::perms::owner_all);
  EXPECT_EQ(run({"./script", "a b"}).output, "a b\n");
}

TEST_P(Supervised, InheritsNoInputTerminalOrDescriptor) {
  const Descriptor leaked(::fcntl(2, F_DUPFD, 50));
  EXPECT_EQ(shell("cat; (: < /dev/tty) 2>/dev/null && echo terminal; exec ls /proc/self/fd").output, "0\n1\n2\n3\n");
}

TEST_P(Supervised, InheritsNoIgnoredOrBlockedSignal) {
  const auto former = std::signal(SIGPIPE, SIG_IGN);
  sigset_t blocked;
  ::sigemptyset(&blocked);
  ::sigaddset(&blocked, SIGUSR1);
  ::pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  EXPECT_EQ(shell("kill -PIPE $$").status, 128 + SIGPIPE);
  EXPECT_EQ(run({"grep", "SigBlk", "/proc/self/status"}).output, "SigBlk:\t0000000000000000\n");
  ::pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  std::signal(SIGPIPE, former);
}

TEST_P(Supervised, EndsAHungRunAtTheTimeout) {
  launch.timeout = 50ms;
  const Outcome outcome = shell("trap '' TERM; sleep 100 & sleep 100");
  EXPECT_TRUE(outcome.timed_out);
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
}

TEST_P(Supervised, KeepsOnlyTheTailOfAFlood) {
  const Outcome outcome = shell("head -c 5000000 /dev/zero; echo last >&2");
  EXPECT_EQ(outcome.output.size(), 8192);
  EXPECT_THAT(outcome.output, EndsWith("last\n"));
  launch.timeout = 50ms;
  EXPECT_TRUE(run({"yes"}).timed_out);
}

TEST_P(Supervised, StreamsAllOfStandardOutputOnRequest) {
  std::size_t bytes = 0;
  launch.on_stdout = [&](std::string_view piece) { bytes += piece.size(); };
  EXPECT_EQ(shell("head -c 3000000 /dev/zero; echo note >&2").output, "note\n");
  EXPECT_EQ(bytes, 3000000);
  launch.on_stdout = [](std::string_view) { throw UsageError("bad row"); };
  EXPECT_THROW(run({"yes"}), UsageError);
}

TEST_P(Supervised, KillsAndNamesADaemon) {
  const Outcome outcome = act("daemonize");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_FALSE(outcome.timed_out);
  EXPECT_THAT(outcome.killed_daemons, ElementsAre("actor"));
}

TEST_P(Supervised, LetsAChildThatIsWindingDownEnd) { EXPECT_THAT(act("linger").killed_daemons, testing::IsEmpty()); }

TEST_P(Supervised, ReapsChildrenThatTheirParentNeverWaitedFor) { EXPECT_EQ(shell("true & exec sleep 0.02").status, 0); }

TEST_P(Supervised, WakesAProcessThatStopsItself) {
  EXPECT_EQ(shell("kill -STOP $$; kill -TSTP $$; echo awake").output, "awake\n");
}

TEST_P(Supervised, CleansUpWhenTheObserverThrows) {
  recorder.decide = [](const std::string&, bool) -> Action { throw Doubt("unreadable"); };
  EXPECT_THROW(shell("sleep 100 & mkdir a"), Doubt);
  EXPECT_FALSE(std::filesystem::exists(file("a")));
}

TEST_P(Supervised, ReportsAStallAndKillsOnRequest) {
  struct : Observer {
    bool minds_stalls() override { return true; }
    void stalled() override { seen = true; }
    bool wants_kill() override { return seen; }
    std::atomic<bool> seen = false;
  } impatient;
  const Outcome outcome = run({"sh", "-c", "while sleep 0.02; do :; done"}, impatient);
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
  EXPECT_FALSE(outcome.timed_out);
}

TEST_P(Supervised, PausesOneRunWhileAnotherRuns) {
  std::binary_semaphore paused(0);
  std::binary_semaphore resumed(0);
  recorder.decide = [&](const std::string& operation, bool) {
    if (operation == "makefolder lock") {
      paused.release();
      resumed.acquire();
    }
    return Action{};
  };
  Outcome first;
  std::thread worker([&, own = launch]() mutable {
    own.argv = {"mkdir", "lock"};
    first = supervise(own, recorder);
  });
  paused.acquire();
  Recorder other;
  EXPECT_EQ(run({"sh", "-c", "mkdir lock"}, other).status, 0);
  resumed.release();
  worker.join();
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(other.done, ElementsAre("makefolder lock"));
}

TEST_P(Supervised, LeavesTheHarnessItsOtherChildren) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(7);
  shell("true");
  int status = 0;
  EXPECT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 7);
}

// Runs `body` in a process of its own, and returns that process's wait status.
int in_child(const std::function<int()>& body) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(body());
  int status = 0;
  ::waitpid(child, &status, 0);
  return status;
}

TEST_P(Supervised, CtrlCEndsTheRun) {
  recorder.decide = [](const std::string&, bool) { return std::raise(SIGINT), Action{}; };
  const int status = in_child([&] {
    cancel_on_signals();
    try {
      shell("mkdir a; sleep 1000");
    } catch (const Cancelled&) {
      return ::waitpid(-1, nullptr, WNOHANG | __WALL) == -1 ? 0 : 2;
    }
    return 1;
  });
  EXPECT_EQ(status, 0);
}

TEST_P(Supervised, TheTreeDiesWithTheHarness) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  recorder.decide = [](const std::string&, bool) { return std::raise(SIGKILL), Action{}; };
  EXPECT_EQ(in_child([&] { return shell("setsid sleep 1000 & : > a; sleep 1000").status; }), SIGKILL);
  int orphans = 0;
  for (int status = 0; ::wait(&status) > 0; ++orphans) EXPECT_EQ(status, SIGKILL);
  EXPECT_EQ(orphans, 2);
}

}  // namespace
}  // namespace rerunproof::test

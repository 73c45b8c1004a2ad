#include <unistd.h>

#include "model/error.h"
#include "tests/process/fixture.h"

namespace rerunproof::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

TEST_P(Supervised, ReportsWhatAShellScriptChanges) {
  const Outcome outcome = shell("mkdir d; echo hello > d/a; echo more >> d/a; mv d/a b; : > b; rm b; echo end; exit 3");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.output, "end\n");
  EXPECT_THAT(recorder.done, ElementsAre("makefolder d", "create d/a", "write d/a 0+6", "write d/a 6+5", "rename d/a b",
                                         "truncate b", "remove b"));
  EXPECT_EQ(recorder.begun.back(), "exit");
  EXPECT_THAT(outcome.without_preload, IsEmpty());
}

TEST_P(Supervised, KnowsTheBytesOfEachKindOfWriteByAStaticProgram) {
  const Outcome outcome = act("writes");
  EXPECT_EQ(outcome.output, "");
  EXPECT_THAT(recorder.done, ElementsAre("create a", "write a 0+10", "write a 100+4", "write a 10+5", "write a 20+5",
                                         "write a 15+5 synced", "write a 104+5", "write a 109+1 synced", "write a 0+0",
                                         "truncate a", "truncate a", "sync a", "sync ."));
  EXPECT_THAT(outcome.without_preload, ElementsAre("actor"));
}

TEST_P(Supervised, SeesCopiesMadeInsideTheKernel) {
  write_file(file("source"), "0123456789");
  EXPECT_EQ(act("copies").output, "");
  EXPECT_THAT(recorder.done,
              ElementsAre("create copy", "write copy 0+3", "write copy 30+2", "write copy 3+4", "write copy 7+6"));
}

TEST_P(Supervised, ResolvesNamesThroughDescriptorsTheWorkingFolderAndLinks) {
  EXPECT_EQ(act("names").output, "");
  EXPECT_THAT(recorder.done, ElementsAre("makefolder d", "create d/a", "create b", "rename d/a b", "link d/a hard",
                                         "link d/soft", "metadata b", "metadata d/soft", "metadata d", "create d/pipe",
                                         "remove d/soft", "makefolder d/e", "remove d/e"));
  EXPECT_THAT(recorder.begun, Contains("remove d/missing"));
}

TEST_P(Supervised, FollowsAbsoluteAndMagicLinksAsThePipelineSeesThem) {
  shell("mkdir d; ln -s \"$PWD/d\" near; ln -s near/new dangling; : > dangling; (: > /dev/stdout) >> d/new");
  EXPECT_THAT(recorder.done,
              ElementsAre("makefolder d", "link near", "link dangling", "create d/new", "truncate d/new"));
}

TEST_P(Supervised, ReportsAFileOnlyWhileItHasAName) {
  EXPECT_EQ(act("nameless").output, "");
  EXPECT_THAT(recorder.done, ElementsAre("link named", "write named 3+4", "remove named"));
}

TEST_P(Supervised, SeesAModeSetThroughAnAccessList) {
  shell("echo x > a; chmod 751 a; cp -p a b");
  EXPECT_EQ(recorder.done.back(), "metadata b");
  EXPECT_EQ(std::filesystem::status(file("b")).permissions(), std::filesystem::perms(0751));
}

TEST_P(Supervised, KeepsFilesAtRestWhileTheObserverLooks) {
  recorder.decide = [&](const std::string& operation, bool /*by_first_process*/) {
    if (operation == "write log") {
      ::usleep(100);
      EXPECT_EQ(std::filesystem::file_size(file("log")), (recorder.done.size() - 1) * 65536);
    }
    return Action{};
  };
  EXPECT_EQ(act("threads").status, 0);
  EXPECT_EQ(recorder.done.size(), 81);
  EXPECT_EQ(recorder.done.back(), "write log 5177344+65536");
}

TEST_P(Supervised, FollowsAnExecByAnotherThread) {
  EXPECT_EQ(act("exec-from-thread").status, 5);
  EXPECT_THAT(recorder.begun, ElementsAre("create after", "write after", "exit"));
}

TEST_P(Supervised, LetsOthersPassACallThatWaitsForThem) {
  EXPECT_EQ(act("blocked-splice").status, 0);
  EXPECT_THAT(recorder.done, ElementsAre("create copy", "makefolder first", "write copy 0+6"));
}

TEST_P(Supervised, ListsMappingsThatCanChangeAFile) {
  const Outcome outcome = act("mappings");
  EXPECT_EQ(outcome.output, "");
  std::erase_if(recorder.begun, [](const std::string& seen) { return !seen.starts_with("map "); });
  EXPECT_THAT(recorder.begun, ElementsAre("map shared", "map upgradable"));
  EXPECT_THAT(recorder.done, Contains("sync shared"));
}

TEST_P(Supervised, TurnsAsynchronousWritesOff) { EXPECT_EQ(act("asynchronous").status, 0); }

TEST_P(Supervised, ReportsLocksAndReadsOnlyOnRequest) {
  write_file(file("a"), "");
  EXPECT_EQ(act("looks").output, "");
  EXPECT_THAT(recorder.begun, ElementsAre("exit"));
  recorder.begun.clear();
  launch.watch = {.locks = true, .reads = true};
  act("looks");
  std::erase(recorder.begun, "probe .");
  EXPECT_THAT(recorder.begun,
              ElementsAre("open a", "lock a", "lock a", "probe a", "probe missing", "open missing", "exit"));
}

TEST_P(Supervised, KnowsWhatARunAskedOfEachFile) {
  for (const char* name : {"read", "sized", "log", "replaced", "listed/a", "unlisted/a"}) write_file(file(name), "x");
  launch.watch.reads = true;
  const Footprint footprint =
      shell("cat read unlisted/a; test -s sized; echo >> log; echo > replaced; cat replaced; echo listed/*").footprint;
  const auto asked = [&](const std::string& name, Aspect aspect) {
    return footprint.has(launch.sandbox.folder + "/" + name, aspect);
  };
  EXPECT_TRUE(asked("read", Aspect::Content));
  EXPECT_TRUE(asked("sized", Aspect::Size) && !asked("sized", Aspect::Content));
  EXPECT_TRUE(asked("log", Aspect::Emptiness) && !asked("log", Aspect::Content));
  EXPECT_TRUE(asked("replaced", Aspect::Overwritten) && !asked("replaced", Aspect::Content));
  EXPECT_TRUE(asked("listed", Aspect::Listing));
  EXPECT_TRUE(asked("unlisted", Aspect::Name) && !asked("unlisted", Aspect::Listing));
}

TEST_P(Supervised, AFullDiskCutsAWriteShortWhereABlockEnds) {
  launch.watch.short_writes = true;
  recorder.decide = [](const std::string& seen, bool) {
    return seen == "write a" ? Action{Action::FillDisk} : Action{};
  };
  EXPECT_NE(shell("head -c 6000 /dev/zero | dd of=a bs=6000 iflag=fullblock").status, 0);
  EXPECT_THAT(recorder.done, ElementsAre("create a", "write a 0+4096"));
}

TEST_P(Supervised, GivesThePreloadToAProgramWithAnEnvironmentOfItsOwn) {
  launch.preload = {"libm.so.6", {{"KEPT", "1"}}};
  EXPECT_EQ(shell("env -i /usr/bin/env").output, "KEPT=1\nLD_PRELOAD=libm.so.6\n");
  EXPECT_EQ(shell("env -i KEPT=2 LD_PRELOAD=libc.so.6 /usr/bin/env").output,
            "KEPT=2\nLD_PRELOAD=libc.so.6:libm.so.6\n");
}

TEST_P(Supervised, KnowsThatAProgramStartedThroughTheLoaderTakesAPreload) {
  const Outcome outcome = shell("ld.so /bin/mkdir d");
  EXPECT_THAT(recorder.done, ElementsAre("makefolder d"));
  EXPECT_THAT(outcome.without_preload, IsEmpty());
}

TEST_P(Supervised, ReportsReadsThatComeInThroughLinksOutside) {
  std::filesystem::create_symlink(launch.sandbox.folder + "/a", beside("bin/file"));
  std::filesystem::create_symlink(launch.sandbox.folder, beside("bin/folder"));
  launch.watch.reads = true;
  run({"sh", "-c", "test -e $0/none; test -e $0/file; test -e $0/folder/b", beside("bin")});
  EXPECT_THAT(recorder.begun, testing::IsSupersetOf({"probe a", "probe b"}));
}

TEST_P(Supervised, ReportsSendsToServersOnRequest) {
  launch.watch.sends = true;
  EXPECT_EQ(act("sends").output, "");
  const auto tcp = StartsWith("send 127.0.0.1:");
  EXPECT_THAT(recorder.begun, ElementsAre(tcp, tcp, tcp, "create socket", testing::EndsWith("/socket"),
                                          testing::EndsWith("/socket"), testing::EndsWith("/socket"), "exit"));
}

TEST_P(Supervised, DoubtsAProcessThatHidesItsFiles) {
  if (::geteuid() != 0) {
    EXPECT_THROW(act("hide"), Doubt);
  } else {
    act("hide");
    EXPECT_THAT(recorder.done, ElementsAre("create unseen", "write unseen 0+1"));
  }
}

#ifdef __x86_64__
TEST_P(Supervised, NeverLetsA32BitCallThrough) {
  try {
    EXPECT_EQ(act("foreign").status, 128 + SIGSEGV) << "only a kernel without 32-bit calls may get here";
  } catch (const Doubt& doubt) {
    EXPECT_THAT(doubt.what(), testing::HasSubstr("32-bit"));
  }
}
#endif

}  // namespace
}  // namespace rerunproof::test

#include <fmt/core.h>

#include "model/text.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// One loader in two dialects: `plain` makes the calls that only x86-64 has, and `at` those that AArch64 has in their
// place. While a lock is held it does one thing, and a run that finds the lock with that thing undone gives up.
constexpr const char* kTwoDialects = R"py(import ctypes, os, shutil, sys
flaw, dialect, pieces = open("choices").read().split()
at = os.open(".", os.O_RDONLY) if dialect == "at" else None

def rename():
    os.rename("old", "new") if at is None else ctypes.CDLL(None).renameat2(at, b"old", at, b"new", 0)

def write():
    file = os.open("new", os.O_WRONLY | os.O_CREAT)
    piece = b"x" * (120 // int(pieces))
    for start in range(0, 120, len(piece)):
        os.write(file, piece) if at is None else os.pwrite(file, piece, start)

def is_undone():
    if flaw == "write":
        return os.path.exists("new") and 60 <= os.path.getsize("new") < 120
    return os.path.exists("old") and not os.path.exists("new")

if os.path.exists("lock") and is_undone() and flaw != "none":
    sys.exit("another run is under way")
for name in ("lock", "old", "new"):
    if os.path.lexists(name):
        os.rmdir(name) if os.path.isdir(name) else os.unlink(name)
os.makedirs("out", exist_ok=True)
shutil.copy(sys.argv[2], f"out/{sys.argv[1]}.csv")
open("old", "w").close()
open("lock", "w").close()
{"rename": rename, "write": write, "none": write,
 "remove": lambda: os.unlink("old", dir_fd=at),
 "link": lambda: os.link("old", "new", src_dir_fd=at),
 "mkdir": lambda: os.mkdir("new", dir_fd=at)}[flaw]()
os.unlink("lock")
)py";

class TwoDialects : public Project {
 public:
  TwoDialects() {
    write("load.py", kTwoDialects);
    write("rerunproof.yaml",
          "run: python3 -IS load.py {batch} {input}\ntargets: [{files: out}]\n"
          "batches: [{id: first, input: data/first.csv}]\n");
  }

  Finding finding_with(const std::string& choices) const {
    write("choices", choices);
    return run("--only recovery").finding("recovery");
  }

  Finished replay_with(const std::string& choices, const std::string& command) const {
    write("choices", choices);
    return shell(command);
  }
};

class PortableCase : public testing::TestWithParam<std::string> {};

TEST_P(PortableCase, FailsAgainThroughAnotherSystemCall) {
  const TwoDialects project;
  const Finding plain = project.finding_with(GetParam() + " plain 4");
  EXPECT_THAT(plain.steps, Contains(HasSubstr("just before " + GetParam() + " #")));
  const Finished replayed = project.replay_with(GetParam() + " at 4", plain.replay);
  EXPECT_EQ(replayed.status, 1) << replayed.out << replayed.err;

  const Finding at = project.finding_with(GetParam() + " at 4");
  EXPECT_EQ(std::tie(at.key, at.steps), std::tie(plain.key, plain.steps));
  EXPECT_EQ(project.replay_with(GetParam() + " plain 4", at.replay).status, 1);
}

INSTANTIATE_TEST_SUITE_P(Effects, PortableCase, testing::Values("rename", "remove", "link", "mkdir", "write"));

TEST(PortableCases, FailAgainWhereTheSameWorkTakesMoreCallsOrFewer) {
  const TwoDialects project;
  const std::string replay = project.finding_with("write plain 4").replay;
  const Finished more = project.replay_with("write at 60", replay);
  EXPECT_EQ(more.status, 1) << more.err;
  EXPECT_THAT(more.out, HasSubstr("write #31 on new"));
  EXPECT_EQ(project.replay_with("write at 2", replay).status, 1);
  EXPECT_EQ(project.replay_with("none at 60", replay).status, 0);
}

std::string case_of_version_one(const std::string& call, const std::string& file, int nth) {
  return fmt::format(
      R"({{"case_version": 1, "check": "recovery", "finding": "", "project": {{"path": "rerunproof.yaml"}},
      "batches": [{{"id": "first", "input": "data/first.csv", "sample": "first"}}],
      "steps": [{{"do": "run", "batch": 0, "fault": {{"kind": "kill", "point": {{"stage": "run", "call": "{0}",
                  "file": "{1}", "nth": {2}, "shape": "{1}", "shape_nth": {2}}}}}}}, {{"do": "retry", "batch": 0}}]}})",
      call, file, nth);
}

TEST(PortableCases, OneOfVersionOnePlaysWhereItsSystemCallIsNotMade) {
  const TwoDialects project;
  project.write("case.json", case_of_version_one("unlink", "old", 1));
  const Finished replayed = project.replay_with("remove at 4", "rerunproof replay case.json");
  EXPECT_EQ(replayed.status, 1) << replayed.err;
}

TEST(PortableCases, OneOfVersionOneCountsOnlyItsOwnSystemCall) {
  const TwoDialects project;
  project.write("load.py", replace_all(kTwoDialects, "if at is None else os.pwrite(file, piece, start)",
                                       "if start == 0 else os.pwrite(file, piece, start)"));
  project.write("case.json", case_of_version_one("pwrite64", "new", 2));
  const Finished replayed = project.replay_with("write plain 4", "rerunproof replay case.json");
  EXPECT_EQ(replayed.status, 1) << replayed.err;
  EXPECT_THAT(replayed.out, HasSubstr("write #3 on new"));
}

}  // namespace
}  // namespace rerunproof::test

// What is kept from one state or run for the next must spare work, and change no verdict.
#include <algorithm>

#include "tests/run/project.h"

namespace rerunproof::test {
namespace {

Checked publishing(const std::string& script, const std::string& checks) {
  const Project project;
  project.write("task.sh", "set -e; mkdir -p out\n" + script + "\n");
  return project.run_config("run: sh task.sh\ntargets: [{files: out/}]\n", "--jobs 1 --only " + checks);
}

TEST(KnownFiles, OneWithTheSameNameSizeAndTimeIsReadAgain) {
  const std::string rest = "; touch seen; printf 'id\\n%s\\n' $id > out/.t; touch -d @9 out/.t; mv out/.t out/a.csv";
  EXPECT_EQ(publishing("id=1" + rest, "replay").status, 0);
  EXPECT_EQ(publishing("id=1; [ ! -e seen ] || id=2" + rest, "replay").status, 1);
}

TEST(KnownFiles, TakeTheColumnsThatALaterFileAdds) {
  const std::string first = "printf 'id\\n1\\n' > out/a.csv; ";
  const std::string second = "printf 'id,cents\\n2,5\\n' > out/b.csv; ";
  EXPECT_EQ(publishing("rm -f out/*; if [ -e seen ]; then " + second + "printf 'id,cents\\n1,\\n' > out/a.csv; else " +
                           first + second + "fi; touch seen",
                       "replay,recovery")
                .status,
            0);
}

TEST(KnownFiles, AreSummedAgainOnceAColumnIsFoundToBeVolatile) {
  const std::string script = "printf 'id,loaded_at\\n%s,%s\\n' $id \"$(date '+%F %T.%N')\" > out/a.csv";
  EXPECT_EQ(publishing("id=1; " + script, "replay").status, 0);
  EXPECT_EQ(publishing("id=1; [ ! -e seen ] || id=2; touch seen; " + script, "replay").status, 1);
}

TEST(HiddenFiles, CountOnlyIfTheyAreMarkers) {
  const std::string rows = "printf 'id\\n1\\n' > out/.t; mv out/.t out/a.csv; ";
  EXPECT_EQ(publishing(rows + "[ ! -e seen ] || touch out/.left.tmp; touch seen", "replay").status, 0);
  EXPECT_EQ(publishing(rows + "[ ! -e seen ] || touch out/_SUCCESS; touch seen", "replay").status, 1);
}

// Five commits, of which a retry repeats all unless `script` has set `skip`.
Checked retried(const std::string& script) {
  const Project project;
  std::string commits = "create table if not exists t (id primary key); ";
  for (const char id : std::string("12345")) commits += std::string("insert or ignore into t values (") + id + "); ";
  project.write("task.sh", script + "\n[ -n \"$skip\" ] || exec sqlite3 app.db '" + commits + "'\n");
  return project.run("--jobs 1 --only recovery --target app.db -- sh task.sh");
}

TEST(RetryAfterARollback, ServesTheSameRowsAtRest) {
  const Checked checked = retried("");
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_LT(checked.report.coverage.pipeline_runs, checked.report.coverage.distinct_states + 7);
}

TEST(RetryAfterARollback, DoesNotIfAListingShowedTheJournal) {
  EXPECT_EQ(retried("case $(echo app.*) in app.db) skip=1 ;; esac").status, 1);
}

TEST(RetryAfterARollback, DoesNotIfAConnectionThatOnlyReadsCameFirst) {
  // The query fails while the journal needs a rollback, and only then is the rest loaded.
  EXPECT_EQ(retried("[ ! -s app.db ] || skip=$(sqlite3 -readonly app.db 'select 1 from t where id = 1')").status, 1);
}

TEST(RetryAfterARollback, IsWatchedEachTimeIfItStartsByOnlyReading) {
  // With rows to show, a failed query leads to a copy without the journal, which holds a row that was never committed.
  const Checked checked =
      retried("if [ -s app.db ] && ! sqlite3 -readonly app.db 'pragma schema_version'; then cat app.db >/tmp/copy; fi");
  EXPECT_THAT(checked.notes(), testing::HasSubstr("a retry of its own"));
}

// Each time that Python compiles one of these modules it warns, and the job notes that in a real file.
class CompiledModules : public testing::Test {
 protected:
  void write_job(const std::string& folder, int modules, const std::string& ending = "") {
    std::string imports;
    for (int i = 0; i < modules; ++i) {
      write_file(folder + "/module" + std::to_string(i) + ".py", "same = 1 is 1\n");
      imports += "import module" + std::to_string(i) + "\n";
    }
    project.write("load.py",
                  "import sqlite3, sys, warnings\nsys.path.append('" + folder + "')\n" +
                      "def note(*_):\n  with open('" + (outside / "compiled").string() +
                      "', 'a') as log: log.write('\\n')\nwarnings.showwarning = note\n" + imports +
                      "sqlite3.connect('app.db').executescript('create table if not exists t as select 1')\n" + ending);
  }

  long compilations(const std::string& checks) {
    write_file(outside / "compiled", "");
    const Checked checked = project.run("--jobs 1 --only " + checks + " job.yaml", "env -u PYTHONDONTWRITEBYTECODE");
    EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
    return std::ranges::count(read_file(outside / "compiled"), '\n');
  }

  void SetUp() override {
    std::filesystem::create_directories(library);
    project.write("job.yaml", "run: python3 -S load.py\ntargets: [{sqlite: app.db}]\npassthrough: [" +
                                  (outside / "compiled").string() + "]\n");
  }

  void TearDown() override { std::filesystem::remove_all(outside); }

  const Project project;
  // Not under /tmp, which is private as a whole.
  const std::filesystem::path outside = project.shell("printf %s $(mktemp -d -p /var/tmp)").out;
  const std::string library = outside / "lib/python3/site-packages";
};

TEST_F(CompiledModules, OfTheProjectAreCompiledOnce) {
  write_job(project.path(), 3);
  EXPECT_EQ(compilations("determinism,recovery"), 3);
}

TEST_F(CompiledModules, OfALargeLibraryAreKeptAndTheRealOneIsNotChanged) {
  write_job(library, 40);
  EXPECT_LT(compilations("determinism,recovery"), 2 * 40);
  EXPECT_FALSE(std::filesystem::exists(library + "/__pycache__"));
}

TEST_F(CompiledModules, MayBeWrittenByAProgramThatInsists) {
  write_job(library, 1, "import py_compile\npy_compile.compile(module0.__file__, doraise=True)\n");
  EXPECT_GT(compilations("replay"), 0);
  EXPECT_FALSE(std::filesystem::exists(library + "/__pycache__"));
}

TEST_F(CompiledModules, AreNotHandedOnIfTheRunWroteTheirSource) {
  // Both versions have one size and time, so Python would run the first one's bytecode for the second.
  project.write("load.py", R"(import os, sqlite3, time
open("made.py", "w").write(f"at = {time.time_ns()}")
os.utime("made.py", (9, 9))
import made
sqlite3.connect("app.db").executescript(f"create table if not exists t as select 1 id, {made.at % 999983} cents")
)");
  const Checked checked = project.run("--only determinism job.yaml", "env -u PYTHONDONTWRITEBYTECODE");
  EXPECT_EQ(checked.status, 1) << checked.out;
}

TEST_F(CompiledModules, OfAnInstalledLibraryKeepTheirTimeUnderAMovedClock) {
  // Only some builds of Python ask through a function that libfaketime moves, so the job calls that one itself.
  write_job(library, 1, R"(import ctypes, struct
def time_of(path):
    status = ctypes.create_string_buffer(256)
    assert ctypes.CDLL(None)["__xstat64"](0, path.encode(), status) == 0
    return struct.unpack_from("q", status, 88)[0]
import os
if "FAKETIME" in os.environ:
    assert time_of(module0.__file__) == 9
    assert time_of("load.py") != 9 or int(os.environ["FAKETIME"]) == 0
)");
  ASSERT_EQ(project.shell("touch -d @9 load.py " + library + "/module0.py").status, 0);
  compilations("clock");
}

}  // namespace
}  // namespace rerunproof::test

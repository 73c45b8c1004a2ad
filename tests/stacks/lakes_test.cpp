// Whole runs on files that are not text: stores whose files are not their rows, and Parquet inputs.
#include <gmock/gmock.h>

#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

class CommandWithPaths : public testing::Test {
 protected:
  Finished run(const std::string& script, const std::string& more = "") {
    folder.write("load.sh", "set -e; mkdir -p store\n" + script);
    folder.write("rerunproof.yaml", R"(run: sh load.sh {batch}
batches: [{id: a}, {id: b}]
targets:
  - command:
      paths: [store/]
      relations: {rows: "echo name; cat store/* | base64 -d; test -n \"$(ls store)\"; echo > store/zz"}
)" + more);
    return folder.shell("rerunproof run --jobs 2 --only replay,atomicity,recovery");
  }

  Scratch folder;
};

TEST_F(CommandWithPaths, PassesASoundLoadWithNoRealKill) {
  const Finished done = run("test ! -e store/zz; printf '%s1\\n%s2\\n' $1 $1 | base64 > next; mv next store/$1");
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  EXPECT_THAT(folder.shell("cat rerunproof-out/report.json").out, testing::Not(HasSubstr("Every kill was a real one")));
  EXPECT_FALSE(std::filesystem::exists(folder / "store"));
}

TEST_F(CommandWithPaths, FindsHalfABatchAndDoubledRows) {
  const Finished done = run("for row in 1 2; do echo $1$row | base64 >> store/$1; done");
  EXPECT_EQ(done.status, 1) << done.out << done.err;
  for (const char* cause : {"partial-state", "doubled-rows"})
    EXPECT_THAT(folder.read("rerunproof-out/report.json"), HasSubstr(cause));
}

TEST_F(CommandWithPaths, RefusesSnapshotsAndWhatWouldHideThePaths) {
  EXPECT_THAT(run("", "      restore: x\n").err, HasSubstr("has no use beside 'paths'"));
  EXPECT_THAT(run("", "scratch: [store]\n").err, HasSubstr("covers the target 'store'"));
  EXPECT_THAT(run("", "passthrough: [store/log]\n").err, HasSubstr("lies in the target 'store'"));
}

// The loader takes only files that have the samples' types, and that their manifest is true of.
class ParquetInput : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_STACKS();
    folder.write("sql", "#!/bin/sh\nexec duckdb -bail -init /dev/null -csv -noheader -c \"$1\"");
    folder.write("load.sh", R"sh(set -e
test -z "$VERIFIES" || (cd "$1" && sha256sum --quiet -c SUMS)
./sql "select id, seen, price, if(typeof((id, seen, price)) = 'STRUCT(INTEGER, TIMESTAMP, DECIMAL(6,2))', 1, error('type'))
  from '$1/part.parquet'" > rows.csv
sqlite3 -bail app.db "begin; create temp table new (id, seen, price, one)" ".import --csv --schema temp rows.csv new" \
  "create table if not exists orders (id primary key, seen, price);
   insert into orders select id, seen, price from new where true order by seen
   on conflict do update set seen = excluded.seen, price = excluded.price where $GUARD; commit")sh");
    folder.write("rerunproof.yaml", R"(run: sh load.sh {input}
targets: [{sqlite: app.db}]
manifest: SUMS
batches: [{id: "1", input: in/1}, {id: "2", input: in/2}]
records: {key: [id], version: seen})");
    const Finished made = folder.shell(with_stacks(R"sh(chmod +x sql; for n in 1 2; do mkdir -p in/$n
./sql "copy (select ($n * 10 + range)::int as id, timestamp '2026-03-0$n 08:00' + to_hours(range) as seen,
  (1.25 + $n + range)::decimal(6, 2) as price from range(2)) to 'in/$n/part.parquet'"
(cd in/$n && sha256sum part.parquet > SUMS); done)sh"));
    ASSERT_EQ(made.status, 0) << made.err;
  }

  void expect(int status, const std::string& variables, const std::string& check) {
    const Finished done =
        folder.shell(with_stacks(variables + " rerunproof run --cases 4 --only " + check + " --require " + check));
    EXPECT_EQ(done.status, status) << done.out << done.err;
  }

  Scratch folder;
};

TEST_F(ParquetInput, GetsGeneratedBatches) {
  expect(0, "VERIFIES=1 GUARD='excluded.seen > seen'", "rebatch");
  expect(1, "VERIFIES=1 GUARD=true", "rebatch");
}

TEST_F(ParquetInput, GetsDamageThatOnlyItsManifestShows) {
  expect(0, "VERIFIES=1 GUARD=true", "raw-damage");
  expect(1, "GUARD=true", "raw-damage");
}

class PyIceberg : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_PYICEBERG();
    folder.shell("cp -r " + shell_quote(SOURCE_DIR "/examples/iceberg") + " project; rm project/data/2026-03-02.csv; " +
                 "sed -i '/2026-03-02/d' project/*.yaml");
  }

  Finished shell(const std::string& script) { return folder.shell(with_pyiceberg("cd project\n" + script)); }

  Scratch folder;
};

TEST_F(PyIceberg, InitFindsTheCatalogOfACopyAndLeavesItsOriginalAlone) {
  const std::string listing = "find ../original -printf '%p %s %T@\\n' | sort";
  const Finished first = shell(
      "sed 's/03-01/02-28/' data/2026-03-01.csv > earlier.csv; cp -r . ../original; cd ../original\n"
      "python3 load.py append 2026-02-28 earlier.csv && cp -r catalog.db warehouse ../project && " +
      listing);
  ASSERT_EQ(first.status, 0) << first.err;
  const Finished done = shell("rerunproof init -- python3 load.py append 2026-03-01 data/2026-03-01.csv");
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  EXPECT_THAT(folder.read("project/rerunproof.yaml"), HasSubstr("\ntargets:\n  - iceberg: catalog.db\n\n"));
  EXPECT_EQ(shell(listing).out, first.out);
}

TEST_F(PyIceberg, AnOverwriteByFilterPassesAlthoughDeadFilesStay) {
  const Finished done = shell("rerunproof run fixed.yaml --only replay,atomicity");
  EXPECT_EQ(done.status, 0) << done.out << done.err;
}

}  // namespace
}  // namespace rerunproof::test

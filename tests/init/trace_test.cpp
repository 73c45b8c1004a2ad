// What `init` makes of the files that a run reads and writes.
#include "tests/init/fixture.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;
using testing::Not;

class InitFromTrace : public Init {
 protected:
  void expect_status(const std::string& checks, int status) {
    const test::Finished finished = run(checks);
    EXPECT_EQ(finished.status, status) << scratch_.read("rerunproof.yaml") << finished.out << finished.err;
  }
};

TEST_F(InitFromTrace, AFileAtAFixedPathIsDamagedEvenInAFolderThatIsListed) {
  scratch_.shell("mv data/*01.csv orders.csv");
  scratch_.write("job.sh", "ls > /dev/null; sh load.sh orders.csv");
  EXPECT_THAT(init("-- sh job.sh"), Not(HasSubstr("\ndeliver:")));
  expect_status("raw-damage", 0);
  scratch_.write("job.sh", "sh load.sh orders.csv || sqlite3 app.db 'create table if not exists t as select 1'");
  expect_status("raw-damage", 1);
}

TEST_F(InitFromTrace, SeveralFixedFilesMakeTheirFolderTheInput) {
  scratch_.shell("mkdir in; mv data/*01.csv in/orders.csv; printf 'code,name\\nx,Spring\\n' > in/coupons.csv");
  scratch_.write("job.sh", "set -e; cat in/coupons.csv; sh load.sh in/orders.csv");
  EXPECT_THAT(init("-- sh job.sh"), HasSubstr("{id: \"1\", input: in, fixed: true}"));
  expect_status("raw-damage", 0);
}

TEST_F(InitFromTrace, SettingsAreNoBatchWhateverTheirName) {
  scratch_.write("jobs.json", R"([{"path": "data/orders-2026-03-01.csv"}, {"path": "none"}])");
  scratch_.write("job.sh", R"sh(sh load.sh "$(sqlite3 '' "select readfile('$1') || '' ->> '\$[0].path'")")sh");
  const std::string config = init("-- sh job.sh jobs.json");
  EXPECT_THAT(config, HasSubstr("\nrun: [sh, job.sh, jobs.json]\n"));
  EXPECT_THAT(said_, HasSubstr("It read       data/orders-2026-03-01.csv\n"));
}

TEST_F(InitFromTrace, TheOldestFilesOfAnInboxArriveOneByOne) {
  scratch_.write("job.sh", "set -e; for file in data/*.csv; do sh load.sh $file; done");
  const std::string config = init("-- sh job.sh");
  EXPECT_THAT(config, HasSubstr("\ndeliver: [true]\n"));
  EXPECT_THAT(config, HasSubstr("\nsetup: \"rm -rf ./data/orders-[0-9]*.csv\"\n"));
  EXPECT_THAT(config, HasSubstr("\nbatches:\n  - {id: \"2026-03-01\", input: data/orders-2026-03-01.csv}\n"));
  EXPECT_TRUE(std::filesystem::exists(scratch_ / "data/orders-2026-03-04.csv"));
  expect_status("replay,late-batch", 0);
  scratch_.write("job.sh", "sh load.sh $(ls data/*.csv | tail -n 1)");
  EXPECT_THAT(init("-- sh job.sh"), HasSubstr("{id: \"2026-03-03\", input: data/orders-2026-03-03.csv}"));
  expect_status("late-batch", 1);
}

TEST_F(InitFromTrace, FilesThatItsPatternLeavesOutAreNoBatches) {
  scratch_.write("job.sh", "sh load.sh data/*01.csv");
  EXPECT_THAT(init("-- sh job.sh"), Not(HasSubstr("\nbatches:")));
  EXPECT_THAT(said_, HasSubstr("More batches were tried, but only the first changed any row."));
}

TEST_F(InitFromTrace, AnInboxMayBeNamedHoldFoldersOrHaveNoNumbers) {
  scratch_.write("job.sh", "set -e; for file in $(find $1 -name '*.csv'); do sh load.sh $file; done");
  EXPECT_THAT(init("-- sh job.sh data"), HasSubstr("\nrun: [sh, job.sh, data]\n"));
  scratch_.shell("for d in 1 2; do mkdir -p in/day=2026-03-0$d; cp data/*0$d.csv in/day=2026-03-0$d/part-0.csv; done");
  EXPECT_THAT(init("-- sh job.sh in"), HasSubstr("{id: \"2026-03-02\", input: \"in/day=2026-03-02\"}"));
  scratch_.shell("mkdir shops; cp data/*01.csv shops/north.csv; cp data/*02.csv shops/south.csv");
  EXPECT_THAT(init("-- sh job.sh shops"), HasSubstr("shops/north.csv}\n  - {id: \"south\", input: shops/south.csv}"));
  expect_status("late-batch", 0);
}

TEST_F(InitFromTrace, AnInboxThatIsLoadedAlreadyStartsWithoutItsLedger) {
  scratch_.write("job.sh", R"(set -e; for file in data/*.csv; do
    grep -qs $file processed.txt || { sh load.sh $file; echo $file >> processed.txt; }; done)");
  scratch_.shell("sh job.sh");
  const std::string config = init("-- sh job.sh");
  EXPECT_THAT(config, HasSubstr("\nsetup: \"rm -rf -- app.db processed.txt\\n"));
  expect_status("late-batch", 0);
}

TEST_F(InitFromTrace, AnInputThatIsPutAwayIsNoResult) {
  scratch_.write("job.sh",
                 "set -e; mkdir -p done; for file in $(find data -type f); do sh load.sh $file; mv $file done; done");
  const std::string config = init("-- sh job.sh");
  EXPECT_THAT(config, HasSubstr("\ntargets:\n  - sqlite: app.db\n\n"));
  EXPECT_THAT(config, HasSubstr("input: data/orders-2026-03-03.csv"));
  expect_status("replay,late-batch,recovery --depth light", 0);
}

TEST_F(InitFromTrace, EarlierResultsThatItReadsAreNoInput) {
  scratch_.shell("mkdir out; mv data/*01.csv out/part-1.csv; mv data/*02.csv out/part-2.csv; mv data/*03.csv new.csv");
  scratch_.write("job.sh", "set -e; cat out/*; cp new.csv out/part-3.csv");
  init("-- sh job.sh");
  EXPECT_THAT(said_, HasSubstr("It read       new.csv\n"));
}

TEST_F(InitFromTrace, AResultThatIsWrittenAgainUnchangedIsATarget) {
  scratch_.write("job.sh", "mkdir -p out; cat data/orders-2026-03-01.csv > out/all.csv");
  scratch_.shell("sh job.sh; touch -d yesterday out/all.csv");
  EXPECT_THAT(init("-- sh job.sh"), HasSubstr("\ntargets:\n  - files: out\n"));
}

TEST_F(InitFromTrace, AnExportBesideADatabaseIsCompared) {
  const std::string job = "set -e; sh load.sh $1; cp $1 staged.csv; mkdir -p export\n";
  scratch_.write("job.sh", job + "sqlite3 -csv -header app.db 'select * from orders' > .new; mv .new export/all.csv");
  const std::string config = init("-- sh job.sh data/orders-2026-03-01.csv");
  EXPECT_THAT(config, HasSubstr("\ntargets:\n  - sqlite: app.db\n  - files: export\n\n"));
  expect_status("replay,late-batch,atomicity --depth light", 0);
  scratch_.write("job.sh", job + "cat $1 >> export/all.csv");
  EXPECT_THAT(init("-- sh job.sh data/orders-2026-03-01.csv"), HasSubstr("  - files: export\n"));
  expect_status("replay", 1);
}

TEST_F(InitFromTrace, AFileThatHoldsTheLastBatchAloneIsNoTarget) {
  scratch_.write("job.sh", "set -e; sh load.sh $1; grep -v x$ $1 > .new; mv .new no-coupon.csv");
  const std::string config = init("-- sh job.sh data/orders-2026-03-01.csv");
  EXPECT_THAT(config, HasSubstr("no-coupon.csv holds the last batch alone"));
  EXPECT_THAT(config, Not(HasSubstr("per-target")));
  expect_status("replay,late-batch", 0);
}

TEST_F(InitFromTrace, ALogThatRotatesItselfIsScratchButALedgerIsNot) {
  scratch_.write("job.sh", "[ $(cat logs/load.log | wc -l) -lt 2 ] || mv logs/load.log logs/load.log.1; sh load.sh $1");
  EXPECT_THAT(init("-- sh job.sh data/orders-2026-03-01.csv"), HasSubstr("\nscratch: [logs]\n"));
  scratch_.write("job.sh", "grep -qs $1 logs/done.log || { sh load.sh $1; echo $1 >> logs/done.log; }");
  EXPECT_THAT(init("-- sh job.sh data/orders-2026-03-01.csv"), HasSubstr("\nscratch: [logs/load.log]\n"));
}

TEST_F(InitFromTrace, ItEndsWithWhatItSawAndWhatWillNotBeTested) {
  scratch_.write("rates.csv", "code,rate\nx,2\n");
  scratch_.write("job.sh", "cat rates.csv; for file in data/*.csv; do sh load.sh $file; done");
  init("-- sh job.sh");
  EXPECT_THAT(said_,
              HasSubstr("data/orders-2026-03-04.csv, rates.csv\n  It wrote      app.db, logs\n"
                        "  It dialled    nothing\n  Not tested    data/orders-2026-03-04.csv, rates.csv: in no"));
  EXPECT_THAT(said_, HasSubstr("  raw-damage: the pipeline takes what it finds"));
  EXPECT_THAT(said_, Not(HasSubstr("late-batch")));
}

}  // namespace
}  // namespace rerunproof

// What `init` says of the records, and the batches that it makes of one file.
#include "tests/init/fixture.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;
using testing::Not;

class InitRecords : public Init {
 protected:
  InitRecords() { scratch_.shell("(head -n 1 data/*01.csv; tail -qn +2 data/*) > orders.csv"); }

  // A job that reads orders.csv into the table `new`, and then runs this in one transaction.
  void write_job(const std::string& sql) {
    scratch_.write("job.sh",
                   "sqlite3 -bail app.db '.import --csv --schema temp orders.csv new' \"begin; create table if "
                   "not exists orders (order_id, updated_at, coupon); " +
                       sql + "; commit\"");
  }
};

TEST_F(InitRecords, OneFileIsCutSoThatAWatermarkMeetsLateRows) {
  write_job("insert into orders select * from new where updated_at > (select ifnull(max(updated_at), '') from orders)");
  EXPECT_THAT(init("-- sh job.sh"), HasSubstr("\ncut:\n  file: orders.csv\n  by: updated_at\n  into: 3\n"));
  EXPECT_EQ(run("late-batch").status, 1);
  write_job("delete from orders; insert into orders select * from new");
  const test::Finished sound = run("raw-damage,late-batch,rebatch,completeness --cases 1 --depth light");
  EXPECT_EQ(sound.status, 0) << sound.out << sound.err;
}

TEST_F(InitRecords, AFileThatCannotBeCutStaysOneBatchAndGeneratedOnesComeToItsPath) {
  scratch_.write("orders.csv", "order_id,updated_at,coupon\n1,2026-03-02,a\n2,2026-03-01,b\n");
  write_job("delete from orders; insert into orders select order_id, updated_at, rowid from new");
  const std::string config = init("-- sh job.sh");
  EXPECT_THAT(config, HasSubstr("{id: \"1\", input: orders.csv, fixed: true}"));
  EXPECT_THAT(config, HasSubstr("  whole: true\n  table: orders\n"));
  EXPECT_EQ(run("completeness --cases 1 --depth light").status, 0);
  write_job("delete from orders; insert into orders select order_id, updated_at, rowid from new limit 2");
  EXPECT_EQ(run("completeness --cases 1 --depth light").status, 1);
}

TEST_F(InitRecords, AFileAboveTheFolderIsDamagedOnlyInTheCopy) {
  scratch_.shell("mkdir .git etl; mv load.sh etl");
  scratch_.write("etl/job.sh", "sh load.sh ../orders.csv; true");
  const std::string before = scratch_.read("orders.csv");
  const test::Finished finished =
      scratch_.shell("cd etl && rerunproof init -- sh job.sh && rerunproof run --only raw-damage");
  EXPECT_EQ(finished.status, 1) << finished.out << finished.err;
  scratch_.write("etl/job.sh", "sh load.sh ../orders.csv");
  EXPECT_EQ(scratch_.shell("cd etl && rerunproof run --only raw-damage").status, 0);
  EXPECT_FALSE(std::filesystem::is_symlink(scratch_ / "orders.csv"));
  EXPECT_EQ(scratch_.read("orders.csv"), before);
}

TEST_F(InitRecords, EachFileOfABatchGetsAnEntry) {
  scratch_.shell("mkdir in; mv orders.csv in; printf 'coupon_id,name\\n1,Spring\\n2,May\\n' > in/coupons.csv");
  scratch_.write("job.sh", R"(set -e; sh load.sh in/orders.csv
    sqlite3 -bail app.db 'drop table if exists coupons' '.import --csv in/coupons.csv coupons')");
  const std::string config = init("-- sh job.sh");
  EXPECT_THAT(config, HasSubstr("\nrecords:\n  - of: orders.csv\n    key: [order_id]\n"));
  EXPECT_THAT(config, HasSubstr("  - of: coupons.csv\n    key: [coupon_id]\n    whole: true\n    table: coupons\n"));
}

TEST_F(InitRecords, KeysThatTheCleanRunLosesFailUnlessTheyLookFiltered) {
  scratch_.write("job.sh", "sed '$d' $1 > /tmp/short; sh load.sh /tmp/short");
  scratch_.shell("sed -i 's/,$/,y/' data/*");
  EXPECT_THAT(init("-- sh job.sh data/orders-2026-03-01.csv"), HasSubstr("  table: orders\n"));
  EXPECT_EQ(run("completeness --cases 1 --depth light").status, 1);
  scratch_.shell("sed -i 's/,x$/,/' data/*");
  scratch_.write("job.sh", "grep -v ',$' $1 > /tmp/short; sh load.sh /tmp/short");
  EXPECT_THAT(init("-- sh job.sh data/orders-2026-03-01.csv"), Not(HasSubstr("\n  table:")));
  EXPECT_THAT(said_, HasSubstr("orders lacks 3 of 6 keys, whose records look left out on purpose"));
}

TEST_F(InitRecords, ATableOfUsersNeedNotHoldTheUserOfEveryEvent) {
  scratch_.shell("(echo user_id,n; for n in 1 2 3 4; do echo 1,$n; echo 2,$n; done) > day-1.csv");
  scratch_.write("job.sh", R"(sqlite3 -bail app.db ".import --csv --schema temp $1 new" \
    'create table if not exists users (user_id primary key)' 'replace into users select min(user_id) from new')");
  EXPECT_THAT(init("-- sh job.sh day-1.csv"), Not(HasSubstr("\n  table:")));
  EXPECT_THAT(said_, HasSubstr("users lacks 1 of 2 keys"));
}

TEST_F(InitRecords, ATableThatSpellsTheKeysAnotherWayLacksNone) {
  write_job("insert into orders select 'no. ' || order_id, updated_at, coupon from new");
  const std::string config = init("-- sh job.sh");
  EXPECT_THAT(config, Not(HasSubstr("\n  table:")));
  EXPECT_THAT(config, Not(HasSubstr("\n  whole:")));
}

TEST_F(InitRecords, SamplesAsPeopleSaveThemKeepTheirKeyAndVersion) {
  const std::string rows = "order_id;updated_at;coupon\n1;1 March 2026;a\n2;2 March 2026;b\nTotal;;\n";
  scratch_.write("job.sh", "mkdir -p out; printf 'size\\n%s\\n' $(wc -c < $1) > out/size.csv");
  for (const char* store :
       {"(echo 'sep=;'; cat)", "(echo '# made by hand'; echo 'Orders;;'; cat)", "iconv -t utf-16", "gzip"}) {
    scratch_.write("plain", rows);
    scratch_.shell(store + std::string(" < plain > day-1.csv"));
    EXPECT_THAT(init("-- sh job.sh day-1.csv"), HasSubstr("\nrecords:\n  key: [order_id]\n  version: updated_at\n"))
        << store;
  }
  scratch_.write("day-1.csv", "order_id,updated_at\n1,01/02/2026\n2,02/03/2026\n");
  init("-- sh job.sh day-1.csv");
  EXPECT_THAT(said_,
              HasSubstr("updated_at is not taken as the version: day-1.csv:2: in 'updated_at', 01/02/2026 could"));
  scratch_.write("day-1.csv", "colour,size\nred,1\nred,2\n");
  init("-- sh job.sh day-1.csv");
  EXPECT_THAT(said_, HasSubstr("no column of day-1.csv is seen to be a key"));
}

TEST_F(InitRecords, AKeyThatNumbersRowsAsTheyArriveIsASurrogate) {
  scratch_.write("job.sh", R"sh(set -e; sh load.sh $1
    sqlite3 -bail app.db 'create table if not exists seen (id integer primary key, at unique)' \
      'insert or ignore into seen (at) select updated_at from orders')sh");
  EXPECT_THAT(init("-- sh job.sh data/orders-2026-03-01.csv"), HasSubstr("\nvolatile:\n  seen.id: surrogate\n"));
  EXPECT_EQ(run("late-batch").status, 0);
}

TEST_F(InitRecords, OnlyAPipelineThatIsSeenToReplaceIsAskedTo) {
  scratch_.write("job.sh", "set -e; mkdir -p out; cp $1 .new; mv .new out/$(basename $1)");
  EXPECT_THAT(init("-- sh job.sh data/orders-2026-03-01.csv"), HasSubstr("\n  on_reuse: replace\n"));
  EXPECT_EQ(run("id-reuse").status, 0);
  scratch_.write("job.sh", "set -e; mkdir -p out; [ -e out/$(basename $1) ] || cp $1 out");
  EXPECT_EQ(run("id-reuse").status, 1);
  EXPECT_THAT(init("-- sh load.sh data/orders-2026-03-01.csv"), Not(HasSubstr("\n  on_reuse:")));
}

}  // namespace
}  // namespace rerunproof

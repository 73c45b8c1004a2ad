// rebatch, isolation and schema-drift on small SQL pipelines, sound and broken.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/text.h"
#include "tests/records/system/verdict.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;

constexpr const char* kVersioned = "records: {key: [id], version: updated, partition: day, nullable: [coupon]}\n";
constexpr const char* kDaily = "records: {key: [id], partition: day}\n";

constexpr const char* kSchema = R"(
  create table orders (id primary key, day, amount, coupon, updated);
  create table facts (sk integer primary key autoincrement, id, day, amount real, batch_id, source, running);
  create table history (id, updated, amount, first_seen_in, primary key (id, updated));
  create table ledger (batch primary key);)";

// The batch is in `incoming`, and its id in :batch.
std::string merge(const std::string& rows = "incoming", const std::string& coupon = "excluded.coupon") {
  return fmt::format(R"(
    insert into orders select id, day, amount, nullif(coupon, ''), updated from {} where true on conflict do update
    set amount = excluded.amount, coupon = {}, updated = excluded.updated where excluded.updated > updated;)",
                     rows, coupon);
}

std::string replace_day(const std::string& scope = "=") {
  return fmt::format("delete from facts where day {} :batch;", scope) + R"(
    insert into facts (id, day, amount, batch_id) select id, day, amount, :batch from incoming;
    update facts set running = (select count(*) from facts as earlier where earlier.day <= facts.day);)";
}

class RecordChecks : public testing::Test {
 protected:
  test::Verdict run(const std::string& checks, const std::string& sql, const std::string& more, bool updates = true) {
    std::string batches;
    for (const int day : {1, 2, 3}) {
      std::string rows = fmt::format(
          "id,day,amount,coupon,updated\n{0}1,2026-03-0{0},0.{0}1,VIP,2026-03-0{0}T08:00:07Z\n"
          "{0}2,2026-03-0{0},{0}0.7,,2026-03-0{0}T17:30:00Z\n",
          day);
      if (updates && day == 2) rows += "11,2026-03-01,5.3,VIP,2026-03-02T18:00:00Z\n";
      scratch_.write(fmt::format("in/2026-03-0{}.csv", day), rows);
      batches += fmt::format("  - {{id: 2026-03-0{0}, input: in/2026-03-0{0}.csv}}\n", day);
    }
    scratch_.write("schema.sql", kSchema);
    scratch_.write("load.sql", "begin;\n" + sql + "\ncommit;\n");
    scratch_.write("rerunproof.yaml", R"(
setup: [sqlite3, -bail, w.db, .read schema.sql]
run: [sqlite3, -bail, w.db, ".import --csv --schema temp {input} incoming", ".parameter set :batch \"'{batch}'\"",
      pragma synchronous = off, .read load.sql]
targets: [{sqlite: w.db}]
batches:
)" + batches + more);
    return {scratch_, "--cases 1 --only " + checks};
  }

  void expect_sound(const std::string& sql, const std::string& more, bool updates = true) {
    const test::Verdict verdict = run("rebatch,isolation,schema-drift", sql, more, updates);
    EXPECT_EQ(verdict.finished.status, 0) << verdict.text();
  }

  nlohmann::json finding(const std::string& check, const std::string& sql, const std::string& more,
                         bool updates = true) {
    const test::Verdict verdict = run(check, sql, more, updates);
    EXPECT_EQ(verdict.finished.status, 1) << verdict.text();
    return verdict[check].at("findings").at(0);
  }

  test::Scratch scratch_;
};

TEST_F(RecordChecks, AMergeWithHistoryLedgerAndFloatSumsPasses) {
  expect_sound(
      merge() + R"(
      insert or ignore into history select id, updated, amount, :batch from incoming;
      insert or ignore into ledger values (:batch);)",
      kVersioned + std::string("metrics: {total: select sum(amount) from orders, loads: select count(*) from ledger}"));
}

TEST_F(RecordChecks, AppendOnlyFactsWithSurrogateIdsPass) {
  expect_sound(R"(
      insert into facts (id, day, amount, batch_id, source)
      select id, day, amount, :batch, 'in/' || :batch || '.csv' from incoming where id not in (select id from facts);)",
               "records: {key: [id], partition: day}\n", true);
}

TEST_F(RecordChecks, ReplacedPartitionsWithARunningTotalPass) { expect_sound(replace_day(), kDaily, false); }

TEST_F(RecordChecks, RefusingAnEmptyBatchIsNoFinding) {
  expect_sound(
      "create temp table sure (rows check (rows > 0)); insert into sure select count(*) from incoming;" + merge(),
      kVersioned);
}

TEST_F(RecordChecks, RebatchCatchesTheFirstOfARepeatedKeyInAFewRecords) {
  const std::string sql =
      merge("(select * from incoming where rowid in (select min(rowid) from incoming group by id))");
  for (const char* promises : {"", "promises: {on_late: reject}"}) {
    const nlohmann::json found = finding("rebatch", sql, kVersioned + std::string(promises));
    EXPECT_EQ(found["cause"], "batch-boundary");
    EXPECT_EQ(found["changed_rows"], 1);
    EXPECT_THAT(found["detail"].get<std::string>(), HasSubstr("The wrong rows come from this order"));
    EXPECT_LE(split(found["detail"].get<std::string>(), '\n').size(), 8U) << found["detail"];
  }
}

TEST_F(RecordChecks, RebatchCatchesANullThatKeepsTheOldValue) {
  EXPECT_EQ(finding("rebatch", merge("incoming", "coalesce(excluded.coupon, coupon)"), kVersioned)["columns"][0],
            "coupon");
}

TEST_F(RecordChecks, RebatchCatchesAnEmptyBatchThatWipesTheTable) {
  const std::string sql = "delete from orders where not exists (select 1 from incoming);" + merge();
  EXPECT_EQ(finding("rebatch", sql, kVersioned)["cause"], "lost-rows");
}

TEST_F(RecordChecks, RebatchNamesTheLatenessFromWhichEventsAreLost) {
  const auto summary = [&](const std::string& condition) {
    const std::string rows = "(select * from incoming where updated " + condition + ")";
    const std::string edge = "(select coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', max(updated), '-";
    return finding("rebatch", merge(replace_all(replace_all(rows, "<<", edge), ">>", "'), '') from orders)")),
                   kVersioned)
        .at("summary")
        .get<std::string>();
  };
  EXPECT_THAT(summary(">= <<7 days>>"), HasSubstr("more than 7d late"));
  EXPECT_THAT(summary("> <<90 minutes>>"), HasSubstr("90m late or more"));
  EXPECT_THAT(summary("> <<0 days>>"), HasSubstr("no lookback window"));
}

TEST_F(RecordChecks, IsolationCatchesADeleteThatReachesOtherDays) {
  EXPECT_EQ(finding("isolation", replace_day(">="), kDaily, false)["cause"], "other-partition");
  const std::string sql = "delete from orders where day > (select max(day) from incoming);" + merge();
  EXPECT_EQ(finding("isolation", sql, kVersioned)["cause"], "other-partition");
}

TEST_F(RecordChecks, AToleranceHidesOnlyWhatIsWithinIt) {
  const auto scaling = [](const std::string& factor) {
    return "update facts set amount = amount * " + factor + " where day < :batch;" + replace_day();
  };
  const std::string config = kDaily + std::string("tolerance: {facts.amount: 1.0e-3}");
  EXPECT_EQ(finding("isolation", scaling("0"), config, false)["columns"][0], "amount");
  EXPECT_EQ(run("isolation", scaling("1.00001"), config, false).finished.status, 0);
}

TEST_F(RecordChecks, AShapeThatFailsAfterACommitWasNotRefused) {
  const std::string load = "insert or ignore into history select id, updated, amount, '' from incoming;";
  const std::string test =
      "create temp table sure (twice check (twice = 0));"
      "insert into sure select count(*) - count(distinct id) from history;";
  EXPECT_EQ(finding("rebatch", load + "commit; begin;" + test, kVersioned, false)["cause"], "failed-but-changed");
  EXPECT_EQ(run("rebatch", load + test, kVersioned, false).finished.status, 0);
}

TEST_F(RecordChecks, SchemaDriftCatchesARebuild) {
  const std::string sql =
      "delete from orders where (select count(*) from pragma_table_info('incoming')) > 5;" + merge();
  const nlohmann::json found = finding("schema-drift", sql, kVersioned);
  EXPECT_EQ(found["missing_rows"], 6);
  EXPECT_THAT(found["summary"].get<std::string>(), HasSubstr("adds a column"));
}

TEST_F(RecordChecks, AMisspeltKeyIsAUsageError) {
  const test::Verdict verdict = run("rebatch", merge(), "records: {key: [idd]}");
  EXPECT_EQ(verdict.finished.status, 2);
  EXPECT_THAT(verdict.text(), HasSubstr("the nearest is 'id'"));
}

}  // namespace
}  // namespace rerunproof

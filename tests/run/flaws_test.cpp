// Findings that one change would mend are one flaw, and its fix follows from the history.
#include "model/text.h"
#include "reports/render/document.h"
#include "tests/run/project.h"

namespace rerunproof::test {
namespace {
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

// The script gets the batch and its file, and `sql` runs its argument with that file as the table `incoming`.
Checked check_days(const std::string& script, const std::string& more, const std::string& options) {
  const Project project;
  project.write("day1.csv", "id,at\n1,2026-03-01 08:00:00\n2,2026-03-01 09:00:00\n3,2026-03-01 09:00:00\n");
  project.write("day2.csv", "id,at\n4,2026-03-02 08:00:00\n5,2026-03-02 09:00:00\n6,2026-03-02 09:00:00\n");
  project.write("job.sh", R"(set -e; day=$1 file=$2
    sql() { sqlite3 -bail -cmd '.timeout 5000' shop.db ".import --csv --schema temp $file incoming" "$1"; }
    )" + script);
  return project.run_config(R"(
setup: sqlite3 shop.db 'create table sales (id, at); create table done (day)'
run: sh job.sh {batch} {input}
depth: light
targets: [{sqlite: shop.db}]
batches: [{id: "2026-03-01", input: day1.csv}, {id: "2026-03-02", input: day2.csv}]
)" + more,
                            options);
}

constexpr const char* kKeyedSales = "records: {key: [id], version: at, table: sales}\n";

TEST(OneFlaw, IsALedgerThatIsCommittedAfterItsRows) {
  const Checked checked = check_days(R"(sql "insert into sales select * from incoming where '$day' not in done;
                                             insert into done select '$day' where '$day' not in done")",
                                     "", "--only atomicity,recovery");
  const auto flaws = Document(checked.report).flaws;
  ASSERT_THAT(flaws, SizeIs(1)) << checked.out;
  EXPECT_THAT(flaws[0], SizeIs(2));
  EXPECT_THAT(flaws[0][0].finding.fix, HasSubstr("Commit done in the same transaction"));
}

TEST(OneFlaw, IsAllThatAnAppendDoesButNotItsMissingTransaction) {
  const Checked checked = check_days(R"(sql "insert into sales select * from incoming where id % 2;
                                             insert into sales select * from incoming where not id % 2")",
                                     "", "--only replay,atomicity,recovery,id-reuse");
  const auto flaws = Document(checked.report).flaws;
  ASSERT_THAT(flaws, SizeIs(2)) << checked.out;
  EXPECT_EQ(checked.finding("id-reuse").flaw, checked.finding("replay").flaw);
  EXPECT_EQ(flaws[1][0].check, "atomicity");
}

TEST(OneFlaw, IsAWatermarkThatGoesBackAndItsOwnTable) {
  const Checked checked =
      check_days(R"sh(sql "begin; replace into sales (rowid, id, at) select id, id, at from incoming;
                                               replace into done (rowid, day) values (1, '$day'); commit")sh",
                 "watermark: select day from done\n", "--only replay,watermark");
  const auto flaws = Document(checked.report).flaws;
  ASSERT_THAT(flaws, SizeIs(1)) << checked.out;
  EXPECT_THAT(flaws[0], SizeIs(2));
}

// Commits the rows past the saved position one by one, each with the new position.
std::string row_by_row(const std::string& order) {
  return R"sh(for id in $(sql "select id from incoming where at > (select ifnull(max(day), '') from done) order by )sh" +
         order + R"sh("); do
    sql "begin; insert into sales select * from incoming where id = '$id';
         delete from done; insert into done select max(at) from sales; commit"
  done)sh";
}

TEST(Fixes, TellATieAtTheSavedPositionFromAnUnsortedRead) {
  const std::string config = kKeyedSales + std::string("promises: {order: arrival}\nwaive: {atomicity: by pages}\n");
  EXPECT_THAT(check_days(row_by_row("at"), config, "--only recovery").finding("recovery").fix, HasSubstr("`>=`"));
  const Checked unsorted =
      check_days(row_by_row("at desc"), config + "watermark: select max(day) from done\n", "--only recovery,watermark");
  for (const char* check : {"recovery", "watermark"})
    EXPECT_THAT(unsorted.finding(check).fix, AllOf(HasSubstr("Read in order"), Not(HasSubstr("same transaction"))));
  EXPECT_THAT(Document(unsorted.report).flaws, SizeIs(1));
}

TEST(Fixes, BlameADateBoundOnlyIfTheRowsEndAtMidnight) {
  const auto fix = [](const std::string& condition) {
    return check_days(R"sh(sql "create table if not exists raw (id unique, at); replace into raw select * from incoming;
                              delete from sales; insert into sales select * from raw where )sh" +
                          condition + '"',
                      kKeyedSales, "--only completeness --fail-fast")
        .finding("completeness")
        .fix;
  };
  EXPECT_THAT(fix("at between '2026' and '2026-03-02'"), HasSubstr("midnight"));
  EXPECT_THAT(fix("at between '2026' and '2027' and id <> '5'"), Not(HasSubstr("midnight")));
}

TEST(Fixes, NameAWriteWhoseFailureWasPassedOver) {
  const Checked checked = check_days(R"sh(before=0; [ $day = 2026-03-01 ] || before=$(cat total-2026-03-01)
    echo 3 > .total || true; mv .total total-$day
    sql "replace into done (rowid, day) values (${day#2026-03-}, '$before')")sh",
                                     "promises: {order: arrival}\n", "--only io-error --fail-fast --depth full");
  EXPECT_THAT(checked.finding("io-error").fix, HasSubstr("after its change to .total had failed")) << checked.out;
}

TEST(Fixes, DoNotAskForATransactionThatAFailedNoticeUndoes) {
  const Checked checked = check_days(R"sh(sql "begin; insert into sales select * from incoming where '$day' not in done;
      insert into done select '$day' where '$day' not in done; commit"
    (mkdir -p outbox && echo $day > outbox/$day) || { sql "delete from done where day = '$day'"; exit 1; })sh",
                                     "side_effects: [outbox/]\n", "--only side-effect");
  EXPECT_THAT(checked.finding("side-effect").fix, AllOf(HasSubstr("take that back"), Not(HasSubstr("transaction"))));
}

TEST(Fixes, AskForNoManifestWhereAFileIsOnlyMissing) {
  const Checked checked =
      check_days(R"sh([ ! -e $file ] || sql "replace into sales (rowid, id, at) select id, id, at from incoming")sh",
                 "", "--only raw-damage");
  EXPECT_THAT(checked.finding("raw-damage").fix, AllOf(HasSubstr("missing"), Not(HasSubstr("manifest"))));
}

TEST(Fixes, GiveOverlappingBatchesWorkFilesOfTheirOwn) {
  const Checked checked = check_days(R"sh(cp $file work.csv; file=work.csv
    sql "begin immediate; delete from sales where date(at) = '$day';
         insert into sales select * from incoming where date(at) = '$day'; commit")sh",
                                     "promises: {concurrent: true}\n", "--only overlap");
  EXPECT_THAT(checked.finding("overlap").fix, HasSubstr("of its own")) << checked.out;
}

TEST(Fixes, DoNotAdviseARenameToARetryThatWipesWhatIsPublished) {
  const Checked checked = check_days(R"sh(if [ -e dirty ]; then
      sql "delete from sales"; sql "begin; insert into sales select * from kept; commit"
    fi
    sql "create table if not exists kept (id unique, at)"; : > dirty
    sql "begin; replace into kept select * from incoming; delete from sales; insert into sales select * from kept; commit"
    rm dirty)sh",
                                     "", "--only atomicity,recovery");
  EXPECT_THAT(checked.finding("atomicity").fix, HasSubstr("The retry takes published rows away")) << checked.out;
}

// The script gets a batch's records as `rows`, and an open database as `db`.
std::string fix_for_records(const std::string& script, const std::string& records, const std::string& check) {
  const Project project;
  const std::string sample = R"({"id": D1, "at": "2026-03-0D 08:00:00", "city": "Oslo", "n": D}
{"id": D2, "at": "2026-03-0D 09:00:00", "n": 7}
)";
  for (const std::string day : {"1", "2"}) project.write(day + ".jsonl", replace_all(sample, "D", day));
  const std::string start = R"py(import json, sqlite3, sys
rows = [json.loads(line) for line in open(sys.argv[1])]
db = sqlite3.connect("shop.db")
db.execute("create table if not exists sales (id primary key, at)")
def store(row):
    db.execute("insert into sales values (:id, :at) on conflict do update set at = max(at, excluded.at)", row)
)py";
  project.write("job.py", start + script + "\ndb.commit()\n");
  const std::string config = R"(run: python3 -S job.py {input}
targets: [{sqlite: shop.db}]
batches: [{id: "2026-03-01", input: 1.jsonl}, {id: "2026-03-02", input: 2.jsonl}]
records: )";
  return project.run_config(config + records, "--fail-fast --only " + check).finding(check).fix;
}

TEST(Fixes, SeeThatRecordsArePaddedToTheirBatch) {
  const char* script = R"py(
db.execute("create table if not exists fields (id, at, name, value, unique (id, at, name))")
for row in rows:
    for name in {name for each in rows for name in each} - {"id", "at"}:
        db.execute("replace into fields values (?, ?, ?, ?)", (row["id"], row["at"], name, row.get(name))))py";
  EXPECT_THAT(fix_for_records(script, "{key: [id], version: at}", "rebatch"), HasSubstr("do not pad it"));
}

TEST(Fixes, SeeThatAReadEndsAtNullVersions) {
  const char* script = R"py(
for start in range(0, len(rows), 3):
    page = [row for row in rows[start:start + 3] if row.get("at")]
    if not page:
        break
    for row in page:
        store(row))py";
  EXPECT_THAT(fix_for_records(script, "{key: [id], version: at, nullable: [at]}", "rebatch"),
              HasSubstr("come after some whose version is NULL"));
}

TEST(Fixes, SeeThatANewFieldCostsABatchItsOwnRecords) {
  const char* script = R"py(
known = True
for row in rows:
    if known != (set(row) <= {"id", "at", "city", "n"}):
        known = not known
        db.rollback()
    store(row))py";
  EXPECT_THAT(fix_for_records(script, "{key: [id], version: at}", "schema-drift"),
              HasSubstr("Records of the batch itself are lost"));
}

}  // namespace
}  // namespace rerunproof::test

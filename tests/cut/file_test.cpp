// One file is cut into batches.
#include "tests/cut/fixture.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

class CutFile : public CutProject {
 protected:
  void SetUp() override {
    folder.write("data/sales.csv", "id,day,cents\n1,2026-03-01,5\n2,2026-03-02,6\n3,2026-03-02,7\n4,2026-03-03,8\n");
    folder.write("load.sh", R"sh(
file=${1:-data/sales.csv}
new=true
[ "$FLAW" != late ] || new="day > (select ifnull(max(day), '') from sales)"
if [ "$FLAW" = missing ] && [ ! -e "$file" ]; then sqlite3 out.db 'delete from sales'; exit 0; fi
[ -e "$file" ] || exit 1
sqlite3 -bail out.db 'create temp table new (id, day, cents)' ".import --csv --skip 1 --schema temp $file new" \
  "insert or replace into sales select * from new where $new"
)sh");
  }

  void configure(const std::string& run, const std::string& more) const {
    folder.write("rerunproof.yaml", "setup: sqlite3 out.db 'create table sales (id primary key, day, cents)'\nrun: " +
                                        run + "\ntargets: [{sqlite: out.db}]\n" + more);
  }

  const std::string cut_ = "cut: {file: data/sales.csv, by: day}\n";
};

TEST_F(CutFile, ItGrowsAtItsOwnPath) {
  configure("sh load.sh", cut_ + "records: {key: id, table: sales}");
  check("late-batch,raw-damage,completeness,rebatch,sequences", 0);
  EXPECT_EQ(finding_in(check("late-batch", 1, "FLAW=late"), "late-batch").relation, "sales");
  EXPECT_THAT(finding_in(check("raw-damage", 1, "FLAW=missing"), "raw-damage").summary, HasSubstr("was not refused"));
}

TEST_F(CutFile, ACommandThatNamesTheInputGetsOneBatchAtATime) {
  configure("'! grep -v -e ^id -e {batch} {input} && sh load.sh {input}'",
            cut_ + "batches: [{id: 2026-03-01}, {id: 2026-03-02}, {id: 2026-03-03}]");
  check("replay,late-batch", 0);
  check("late-batch", 1, "FLAW=late");
}

TEST_F(CutFile, ParquetStaysParquet) {
  NEEDS_STACKS();
  ASSERT_EQ(shell(R"(duckdb -c "copy (from 'data/sales.csv') to 'sales.parquet'")").status, 0);
  configure(R"(duckdb -csv -c "from 'sales.parquet'" > /tmp/sales.csv && sh load.sh /tmp/sales.csv)",
            "cut: {file: sales.parquet, by: day}");
  check("late-batch", 0);
  check("late-batch", 1, "FLAW=late");
}

TEST_F(CutFile, GeneratedBatchesComeAtAFixedPath) {
  const std::string records = "}]\nrecords: {key: id, table: sales}";
  configure("sh load.sh", "batches: [{id: 1, input: data/sales.csv" + records);
  EXPECT_THAT(find_check(check("completeness", 0), "completeness")->notes,
              testing::Contains(HasSubstr("Only the samples")));
  configure("sh load.sh", "batches: [{id: 1, input: data/sales.csv, fixed: true" + records);
  EXPECT_THAT(find_check(check("completeness", 0), "completeness")->notes, testing::IsEmpty());
}

TEST_F(CutFile, MistakesAreNamed) {
  const std::string start = "run: sh load.sh\ntargets: [{sqlite: out.db}]\n";
  EXPECT_THAT(refusal_of(start + "cut: {file: data/sales.csv, by: date}"), HasSubstr("the nearest is 'day'"));
  EXPECT_THAT(refusal_of(start + "cut: {file: load.sh, by: zone}"), HasSubstr("takes CSV"));
  EXPECT_THAT(refusal_of(start + "cut: {file: data, by: day}"), HasSubstr("'data' is not a file"));
  EXPECT_THAT(refusal_of(start + cut_ + "batches: [{id: 1, input: load.sh}, {id: 2}]"),
              HasSubstr("which makes the inputs"));
  EXPECT_THAT(refusal_of(start + cut_ + "manifest: m"), HasSubstr("no use beside 'cut'"));
}

}  // namespace
}  // namespace rerunproof::test

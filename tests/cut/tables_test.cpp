// Source tables are cut into batches and delivered, on each kind of database.
#include "servers/kind.h"
#include "tests/cut/fixture.h"
#include "tests/support/own_network.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

struct Engine {
  std::string kind;
  std::string location;
  std::string client;
  std::string awkward_columns;
  std::string awkward_values;
};

const Engine kEngines[] = {
    {"sqlite", "shop.db", "sqlite3 -bail shop.db", "a, b, c, d, e as (id + 1)",
     "x'00ff', 0.1 + 0.2, '12', 'it''s\n\\'"},
    {"duckdb", "shop.duckdb", "duckdb -bail shop.duckdb", "a blob, b double, c varchar[], d varchar, e as (id + 1)",
     "'\\x00\\xFF'::blob, 0.1::double + 0.2, ['a,b', null], 'it''s\n\\'"},
    {"postgres", "throwaway", "psql -Xq -v ON_ERROR_STOP=1",
     "a bytea, b float8, c text[], d text, e int generated always as (id + 1) stored",
     "'\\x00ff', 0.1::float8 + 0.2, array['a,b', null], 'it''s\n\\'"},
    {"mysql", "throwaway", "mariadb --no-defaults shop", "a blob, b double, c bit(9), d text, e int as (id + 1)",
     "x'00ff', 0.1e0 + 0.2e0, b'100000001', 'it''s\n\\\\'"}};

constexpr const char* kRides = R"(
create table rides (id int primary key, state varchar(20), updated_at timestamp, load_no int);
insert into rides values (1, 'open', '2026-04-01 08:00:00', 1), (2, 'closed', '2026-04-01 19:00:00', 1),
  (3, 'open', '2026-04-02 07:00:00', 2), (4, 'closed', '2026-04-03 17:00:00', 3);
create table facts (id int, state varchar(20), updated_at timestamp);
create table marks (highest int);
insert into marks values (0);
)";

constexpr const char* kLoad = R"sh(
new='load_no > (select highest from marks)'
[ "$FLAW" != late ] || new="updated_at > (select coalesce(max(updated_at), '2000-01-01') from (select * from facts) f)"
sh sql.sh <<END
begin;
create temporary table fresh as select id, state, updated_at from rides where $new;
delete from facts where id in (select id from fresh);
insert into facts select * from fresh;
update marks set highest = (select max(load_no) from rides);
commit;
END
)sh";

class CutTables : public CutProject, public testing::WithParamInterface<Engine> {
 protected:
  void SetUp() override {
    const Engine& engine = GetParam();
    if (engine.kind == "duckdb") NEEDS_STACKS();
    if (const ServerKind* server = find_server_kind(engine.kind)) {
      NEEDS_TOOL(server->find().has_value(), server->noun + " is not installed");
      NEEDS_TOOL(enter_own_network(), "needs a network namespace");
    }
    folder.write("sql.sh", "exec " + engine.client);
    folder.write("setup.sql", kRides);
    folder.write("load.sh", kLoad);
  }

  std::string config(const std::string& more) const {
    return "setup: sh sql.sh < setup.sql\nrun: sh load.sh\ntargets: [{" + GetParam().kind + ": " + GetParam().location +
           "}]\n" + more;
  }
};

TEST_P(CutTables, ALateBatchIsLostByEventTimeAndKeptByLoadNumber) {
  folder.write("rerunproof.yaml", config("cut: {tables: {rides: load_no}, load: load_no}"));
  EXPECT_EQ(finding_in(check("late-batch", 1, "FLAW=late"), "late-batch").relation, "facts");
  check("late-batch,replay", 0);
}

TEST_P(CutTables, GeneratedUpdatesReplaceTheirRows) {
  folder.write("rerunproof.yaml", config("cut: {tables: {rides: load_no}, load: load_no, into: 2}\n"
                                         "records: {of: rides, key: id, version: updated_at, table: facts}"));
  const Report report = check("completeness --cases 1", 0);
  EXPECT_GT(report.shapes.size(), 3U);
  EXPECT_THAT(find_check(report, "completeness")->notes, testing::IsEmpty());
  EXPECT_EQ(finding_in(check("completeness --fail-fast", 1, "FLAW=late"), "completeness").relation, "facts");
}

TEST_P(CutTables, EveryValueComesBackAsItWas) {
  const Engine& engine = GetParam();
  folder.write("setup.sql", "create table things (id int, " + engine.awkward_columns +
                                "); insert into things (id, a, b, c, d) values (1, " + engine.awkward_values +
                                "), (2, null, null, null, ''); create table kept as select * from things;"
                                "create table seen (id int);");
  folder.write("load.sh", "echo 'delete from seen; insert into seen select id from things;' | sh sql.sh");
  folder.write("rerunproof.yaml",
               config("cut: {tables: {things: id}, into: 2}\nexpect:\n"
                      "  unchanged: select * from things except select * from kept\n"
                      "  some: select 1 from kept where id = 1 and id not in (select id from things)"));
  check("expect", 0);
}

TEST_P(CutTables, EarlierResultsAreTakenOut) {
  folder.write("setup.sql", std::string(kRides) +
                                "insert into facts select id, state, updated_at from rides;"
                                "create table old (id int); insert into old values (1);");
  const std::string cut =
      "cut: {tables: {rides: load_no}, load: load_no}\nenv: {FLAW: late}\nignore: {marks: unused}\n";
  folder.write("rerunproof.yaml", config(cut));
  EXPECT_THAT(check("replay", 3).reason.value_or(""), HasSubstr("the clean run changes"));
  folder.write("load.sh", std::string("set -e; echo 'create table if not exists old (id int);' | sh sql.sh") + kLoad);
  folder.write("rerunproof.yaml",
               config(cut + "start: {drop: [old, absent], empty: facts}\nexpect: {gone: select * from old}"));
  check("replay,expect", 0);
}

INSTANTIATE_TEST_SUITE_P(Each, CutTables, testing::ValuesIn(kEngines),
                         [](const auto& each) { return each.param.kind; });

class CutSqlite : public CutProject {
 protected:
  void SetUp() override {
    folder.write("setup.sql", std::string(kRides) + R"(
      create table fees (fee_id int, cents int, paid_at text, load_no int);
      insert into fees values (71, 5, '2026-04-01 09:00:00', 1), (72, 6, '2026-04-02 09:00:00', 2), (73, 7, '2026-04-03 09:00:00', 3);)");
    ASSERT_EQ(shell("sqlite3 app.db < setup.sql").status, 0);
    folder.write("load.sh", R"sh(
new="fee_id not in (select fee_id from paid)"
[ "$FLAW" != limit ] || new="$new limit 100"
sqlite3 -bail out.db "attach 'file:app.db?mode=ro' as app; begin;
  create table if not exists latest (id primary key, state, updated_at); create table if not exists paid (fee_id, cents);
  insert or replace into latest select id, state, updated_at from app.rides;
  insert into paid select fee_id, cents from app.fees where $new; commit")sh");
  }

  const std::string start_ = "run: sh load.sh\ntargets: [{sqlite: out.db}]\n";
};

TEST_F(CutSqlite, EachEntryOfRecordsIsTriedAndItsCaseReplays) {
  const std::string before = folder.read("app.db");
  folder.write("rerunproof.yaml", start_ + R"(
cut: {database: {sqlite: app.db}, tables: {rides: load_no, fees: load_no}, load: load_no}
records:
  - {of: rides, key: id, version: updated_at, table: latest}
  - {of: fees, key: fee_id, table: paid})");
  check("completeness", 0);
  EXPECT_EQ(finding_in(check("completeness --fail-fast", 1, "FLAW=limit"), "completeness").relation, "paid");
  EXPECT_EQ(shell("FLAW=limit rerunproof replay ../out/cases/*.json").status, 1);
  EXPECT_EQ(shell("rerunproof replay ../out/cases/*.json").status, 0);
  EXPECT_EQ(folder.read("app.db"), before);
  EXPECT_EQ(shell("ls -A").out, "app.db\nload.sh\nrerunproof.yaml\nsetup.sql\n");
}

TEST_F(CutSqlite, MistakesAreNamed) {
  const std::string in_app = start_ + "cut: {database: {sqlite: app.db}, ";
  EXPECT_THAT(refusal_of(in_app + "tables: {ride: load_no}}"), HasSubstr("the nearest is 'rides'"));
  EXPECT_THAT(refusal_of(in_app + "tables: {rides: load_nr}}"), HasSubstr("the nearest is 'load_no'"));
  EXPECT_THAT(refusal_of(in_app + "tables: {rides: load_no}, into: 4}"), HasSubstr("only 3 values"));
  EXPECT_THAT(refusal_of(in_app + "tables: {rides: id}, load: synced}"),
              HasSubstr("`cut.load` names the column 'synced'"));
  EXPECT_THAT(refusal_of(in_app + "tables: {rides: id}}\nbatches: [{id: 3}, {id: 2}]"),
              HasSubstr("must be rising values"));
  EXPECT_THAT(refusal_of(in_app + "tables: {rides: id}}\nrecords: {of: fees, key: id}"),
              HasSubstr("is no table of 'cut'"));
  EXPECT_THAT(refusal_of(start_ + "cut: {database: app, tables: {rides: id}}"), HasSubstr("as {sqlite: app.db}"));
}

}  // namespace
}  // namespace rerunproof::test

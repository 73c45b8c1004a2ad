// completeness, and the directed batches of other checks, on small SQL pipelines that are sound or have one flaw.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/text.h"
#include "tests/records/system/verdict.h"
#include "tests/support/optional_tool.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;
using testing::Not;

const std::vector<std::string> kFeed = {
    "id,op,at,lsn,region,cents\n1,c,2026-03-01T08:00:01Z,11,north,5\n2,c,2026-03-01T09:00:00Z,12,south,6\n"
    "3,c,2026-03-01T10:00:00Z,13,west,7\n",
    "id,op,at,lsn,region,cents\n1,u,2026-03-02T08:00:00Z,14,west,8\n2,d,2026-03-02T09:00:00Z,15,south,6\n"
    "4,c,2026-03-02T10:00:00Z,16,south,9\n"};
const std::vector<std::string> kExtracts = {"id,plan\n1,free\n2,team\n3,free\n", "id,plan\n1,team\n3,free\n4,corp\n"};

constexpr const char* kFeedRecords =
    "records: {key: id, version: [at, lsn], partition: region, nullable: at, deleted: {op: d}, table: t}\n";
constexpr const char* kWholeRecords = "records: {key: id, whole: true, table: t}\nvolatile: {t.valid_to: clock}\n";

// A merge of the feed in `incoming`. Each member is one place to go wrong.
struct FeedMerge {
  std::string key = "id";
  std::string rows = "incoming";
  std::string newer = "(excluded.at, excluded.lsn) > (at, lsn)";
  std::string afterwards;

  std::string sql() const {
    return fmt::format(R"(
      create table if not exists t (id, op, at, lsn integer, region, cents, primary key ({}));
      insert into t select * from {} where true on conflict do update set (op, at, lsn, region, cents) =
        (excluded.op, excluded.at, excluded.lsn, excluded.region, excluded.cents) where {}; {})",
                       key, rows, newer, afterwards);
  }
};

// The key is account, beside an id that counts rows and so has the same values in the samples.
std::string renaming_merge(const std::string& newer) {
  return fmt::format(R"(
      create table if not exists t (id integer primary key, account unique, is_deleted, changed, place integer, amount);
      insert into t select null, id, op = 'd', at, lsn, iif(op = 'd', null, cents) from incoming where true
      on conflict (account) do update set (is_deleted, changed, place, amount) =
        (excluded.is_deleted, excluded.changed, excluded.place, coalesce(excluded.amount, amount)) where {};)",
                     newer);
}

std::string type_2_snapshot(const std::string& compared) {
  return fmt::format(R"(
      create table if not exists t (id, plan, valid_to);
      update t set valid_to = datetime() where valid_to is null and (id, plan) not in (select * from incoming);
      insert into t select *, null from incoming where (id, plan) not in (select id, plan from t where {});)",
                     compared);
}

class Answers : public testing::Test {
 protected:
  void write(const std::string& sql, const std::vector<std::string>& samples) {
    for (std::size_t i = 0; i < samples.size(); ++i)
      scratch_.write(fmt::format("in/2026-03-0{}.csv", i + 1), samples[i]);
    scratch_.write("load.sql", "pragma synchronous = off; begin;\n" + sql + "\ncommit;\n");
    scratch_.write(
        "load.sh",
        R"sh(exec sqlite3 -bail w.db ".import --csv --schema temp $2 incoming" ".parameter set :batch \"'$1'\"" ".read load.sql")sh");
  }

  test::Verdict run(const std::string& checks, const std::string& sql, const std::string& more,
                    const std::vector<std::string>& samples = kFeed) {
    write(sql, samples);
    // A pipeline that is told the batch's id must also cope with its reuse.
    const std::string id = sql.find(":batch") == std::string::npos ? "unused" : "{batch}";
    scratch_.write("rerunproof.yaml", "run: [sh, load.sh, '" + id + R"(', "{input}"]
targets: [{sqlite: w.db}]
batches: [{id: 2026-03-01, input: in/2026-03-01.csv}, {id: 2026-03-02, input: in/2026-03-02.csv}]
)" + more);
    scratch_.shell("rm -rf out");
    return {scratch_, "--depth light --cases 1 --only " + checks};
  }

  // The causes that a check finds, or how it ends if it finds none.
  std::string outcome(const std::string& check, const std::string& sql, const std::string& more,
                      const std::vector<std::string>& samples = kFeed) {
    const test::Verdict verdict = run(check, sql, more, samples);
    if (verdict.finished.status == 2) return verdict.text();
    const nlohmann::json result = verdict[check];
    std::vector<std::string> causes;
    for (const nlohmann::json& finding : result.at("findings")) causes.push_back(finding.at("cause"));
    return causes.empty() ? result.at("status").get<std::string>() : join(causes, " ");
  }

  std::string completeness_of(const FeedMerge& merge) { return outcome("completeness", merge.sql(), kFeedRecords); }

  std::string init(const std::string& sql, const std::vector<std::string>& samples) {
    write(sql, samples);
    const test::Finished finished =
        scratch_.shell("rm -f rerunproof.yaml; rerunproof init -- sh load.sh 2026-03-01 in/2026-03-01.csv");
    EXPECT_EQ(finished.status, 0) << finished.err;
    return scratch_.read("rerunproof.yaml");
  }

  test::Scratch scratch_;
};

TEST_F(Answers, ASoundFeedPasses) {
  const test::Verdict verdict =
      run("completeness,rebatch,sequences,schema-drift,isolation", FeedMerge().sql(), kFeedRecords);
  EXPECT_EQ(verdict.finished.status, 0) << verdict.text();
}

TEST_F(Answers, EachFlawOfAFeedHasItsOwnCause) {
  EXPECT_EQ(completeness_of({.key = "region, id"}), "key-in-two-partitions");
  EXPECT_THAT(completeness_of({.newer = "excluded.at > at"}), HasSubstr("tie-order"));
  EXPECT_EQ(completeness_of({.rows = "(select * from incoming where op <> 'd')"}), "missed-delete");
  EXPECT_EQ(completeness_of({.rows = "(select * from incoming where at <> '')"}), "null-version");
  EXPECT_THAT(completeness_of({.newer = FeedMerge().newer + " and op <> 'd'"}), HasSubstr("return-lost"));
  EXPECT_EQ(completeness_of({.rows = "(select * from incoming limit 1000)"}), "chunk-boundary");
}

TEST_F(Answers, ARevivedDeleteIsNotToldToUpsertAndKeepsItsKey) {
  const FeedMerge purging{.afterwards = "delete from t where op = 'd';"};
  EXPECT_EQ(completeness_of(purging), "revived-delete");
  const nlohmann::json finding =
      run("replay", purging.sql(), "records: {key: id, version: at}")["replay"]["findings"][0];
  EXPECT_EQ(finding["cause"], "revived-delete");
  EXPECT_EQ(finding["key"], "doubled-rows:t");
  EXPECT_THAT(finding["fix"].get<std::string>(), Not(HasSubstr("natural key")));
}

TEST_F(Answers, ARenamedKeyIsFoundByItsValues) {
  const std::string sound = renaming_merge("(excluded.changed, excluded.place) > (changed, place)");
  const test::Verdict verdict = run("completeness,rebatch", sound, kFeedRecords);
  EXPECT_EQ(verdict.finished.status, 0) << verdict.text();
  EXPECT_THAT(outcome("completeness", renaming_merge("not is_deleted or excluded.place > place"), kFeedRecords),
              HasSubstr("stale-version"));
  const std::string last_wins = R"(
      create table if not exists t (account_id integer primary key, amount);
      replace into t select id, cents from incoming;)";
  EXPECT_THAT(outcome("rebatch", last_wins, "records: {key: id, version: at}"), HasSubstr("batch-boundary"));
}

TEST_F(Answers, ATableThatCannotBeJudgedIsNoPass) {
  EXPECT_THAT(outcome("completeness", FeedMerge().sql(), "records: {key: id, table: tt}"),
              HasSubstr("the nearest is 't'"));
  const std::string hashed =
      "create table if not exists t (id primary key); replace into t select 'k' || hex(id) from incoming;";
  EXPECT_EQ(outcome("completeness", hashed, "records: {key: id, table: t}"), "inconclusive");
}

TEST_F(Answers, ASnapshotPassesInOrderOfArrival) {
  const std::string sound = type_2_snapshot("valid_to is null");
  const std::string config = kWholeRecords + std::string("promises: {order: arrival}");
  const test::Verdict verdict = run("completeness,replay,recovery,sequences", sound, config, kExtracts);
  EXPECT_EQ(verdict.finished.status, 0) << verdict.text();
  EXPECT_THAT(outcome("completeness", type_2_snapshot("true"), config, kExtracts), HasSubstr("return-lost"));
  const nlohmann::json late = run("late-batch", sound, kWholeRecords, kExtracts)["late-batch"];
  EXPECT_THAT(late["findings"][0]["fix"].get<std::string>(), HasSubstr("promises.order: arrival"));
}

TEST_F(Answers, ALimitShowsWithoutATable) {
  const FeedMerge limited{.rows = "(select * from incoming limit 1000)"};
  EXPECT_EQ(outcome("rebatch", limited.sql(), "records: {key: id, version: [at, lsn]}"), "chunk-boundary");
}

TEST_F(Answers, AKillAfterAChunkLosesTheRestOfATie) {
  const auto resuming = [](const std::string& past) {
    const std::string chunk = fmt::format(
        "replace into t select id, at from incoming where at {} (select ifnull(max(at), '') from t) and id not in "
        "(select id from t)",
        past);
    return "create table if not exists t (id primary key, at); create temp table was as select * from t;" + chunk +
           " order by at limit 100; commit; begin;" +
           replace_all(chunk, "max(at), '') from t", "max(at), '') from was") + ";";
  };
  const std::vector<std::string> samples = {"id,at\n1,2026-03-01T08:00:01Z\n", "id,at\n2,2026-03-02T08:00:00Z\n"};
  const std::string config = "records: {key: id, version: at}\npromises: {order: arrival}";
  EXPECT_EQ(outcome("sequences", resuming(">"), config, samples), "chunk-boundary");
  EXPECT_EQ(outcome("sequences", resuming(">="), config, samples), "pass");
}

TEST_F(Answers, AShorterRerunMustRemoveTheOtherParts) {
  const auto replacing = [](const std::string& scope) {
    return fmt::format(R"(create table if not exists t (batch, part, id);
        delete from t where batch = :batch and {}; insert into t select :batch, rowid / 100, id from incoming;)",
                       scope);
  };
  const std::vector<std::string> samples = {"id\n1\n2\n", "id\n3\n4\n"};
  const std::string config = "records: {key: id}\npromises: {on_reuse: replace}";
  EXPECT_THAT(outcome("id-reuse", replacing("part in (select rowid / 100 from incoming)"), config, samples),
              HasSubstr("leftover-rows"));
  EXPECT_EQ(outcome("id-reuse", replacing("true"), config, samples), "pass");
}

TEST_F(Answers, ACursorInLocalTimeLosesTheHourThatComesTwice) {
  const auto loading = [](const std::string& time) {
    return fmt::format(R"(create table if not exists t (id, time, batch);
        delete from t where batch = :batch;
        insert into t select id, {0}, :batch from incoming as one where not exists
          (select 1 from incoming where at < one.at and {0} > {1});)",
                       time, replace_all(time, "(at", "(one.at"));
  };
  const std::vector<std::string> samples = {"id,at\n1,2026-03-01T08:00:01Z\n", "id,at\n2,2026-03-02T08:00:00Z\n"};
  const std::string config = "records: {key: id, version: at}";
  const std::string result =
      outcome("clock", loading("datetime(at, iif(at < '2026-10-25T01', '+2 hours', '+1 hour'))"), config, samples);
  NEEDS_TOOL(result != "skipped" && result != "inconclusive", "needs libfaketime");
  EXPECT_EQ(result, "clock-change");
  EXPECT_EQ(outcome("clock", loading("datetime(at)"), config, samples), "pass");
}

class UnevenRecords : public testing::Test {
 protected:
  // Keeps each field of each key, from the names that `fields` selects for the record in `patch`.
  test::Verdict run(const std::string& check, const std::string& fields, const std::string& afterwards = "") {
    scratch_.write(
        "1.json",
        R"([{"id": 1, "v": 1, "city": "Oslo", "credit": 5}, {"id": 2, "v": 2, "city": "Lima", "credit": 6}])");
    scratch_.write("2.json", R"([{"id": 1, "v": 3, "credit": 7}])");
    scratch_.write("load.sql", fmt::format(R"(pragma synchronous = off; begin;
        create table if not exists fields (id, name, value, v, primary key (id, name));
        insert into fields select value ->> 'id', name, value ->> name, value ->> 'v' from patches as patch,
          (select distinct field.key as name from patches, json_tree(patches.value) as field where field.atom is not null) where {}
        on conflict do update set value = excluded.value, v = excluded.v where excluded.v > v; {} commit;)",
                                           fields, afterwards));
    scratch_.write("rerunproof.yaml", R"yaml(
run: [sqlite3, -bail, w.db, "create temp table patches as select key, value from json_each(readfile('{input}'))", .read load.sql]
targets: [{sqlite: w.db}]
batches: [{id: b1, input: 1.json}, {id: b2, input: 2.json}]
records: {key: id, version: v}
)yaml");
    scratch_.shell("rm -rf out");
    return {scratch_, "--cases 1 --only " + check};
  }

  static constexpr const char* kOwnFields = "json_type(patch.value, '$.' || name) is not null";
  test::Scratch scratch_;
};

TEST_F(UnevenRecords, PaddingToTheBatchErasesAField) {
  const std::string every_field =
      "insert or ignore into fields select id, column1, null, 0 from fields, (values ('city'), ('credit'));";
  EXPECT_EQ(run("rebatch", kOwnFields, every_field).finished.status, 0);
  EXPECT_EQ(run("rebatch", "true", every_field)["rebatch"]["findings"][0]["cause"], "uneven-fields");
}

TEST_F(UnevenRecords, AFieldThatComesLateIsKept) {
  const std::string widen =
      "drop table if exists wide; create table wide as select id, max(value) filter (where name = 'added_column') as "
      "added_column from fields group by id;";
  EXPECT_EQ(run("schema-drift", kOwnFields, widen).finished.status, 0);
  const std::string first_only =
      "name in (select field.key from patches, json_each(patches.value) as field where patches.key < 100)";
  EXPECT_EQ(run("schema-drift", first_only, widen)["schema-drift"]["findings"][0]["cause"], "uneven-fields");
}

TEST_F(Answers, InitProposesWhatTheSamplesAndTheTableShow) {
  std::vector<std::string> named = kFeed;
  for (std::string& sample : named) sample = replace_all(sample, ",at,", ",changed_at,");
  const std::string feed = init(FeedMerge().sql(), named);
  EXPECT_THAT(feed, HasSubstr("\n  version: [changed_at, lsn]\n  deleted: {op: \"d\"}\n  table: t\n"));
  EXPECT_THAT(feed, Not(HasSubstr("order: arrival")));
  EXPECT_THAT(init(FeedMerge{.rows = "(select * from incoming where id <> '3')"}.sql(), kFeed),
              HasSubstr("t lacks 1 of 3 keys"));
  const std::string snapshot = init(type_2_snapshot("valid_to is null"), kExtracts);
  EXPECT_THAT(snapshot, HasSubstr("\n  key: [id]\n  whole: true\n  table: t\n"));
  EXPECT_THAT(snapshot, HasSubstr("\npromises:\n  order: arrival\n"));
}

}  // namespace
}  // namespace rerunproof

// Data and events that the samples never show, each against a sound pipeline and its broken twin.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/records/system/verdict.h"

namespace rerunproof {
namespace {
using testing::HasSubstr;

constexpr const char* kPrelude = R"py(
import glob, json, os, sqlite3, sys, urllib.parse
broken = os.path.exists("broken")
db = sqlite3.connect("w.db", isolation_level=None)
db.execute("pragma synchronous = off")
db.execute("begin")
db.execute("create table if not exists t (id primary key, region, at)")
def read(path): return [json.loads(line) for line in open(path)]
def merge(rows):
    db.executemany("""insert into t values (:id, :region, :at) on conflict do update
                      set region = excluded.region, at = excluded.at where excluded.at > coalesce(at, '')""", rows)
def newest(): return db.execute("select coalesce(max(at), '') from t").fetchone()[0]
)py";

constexpr const char* kGiven = "run: [python3, -S, load.py, '{input}']\n";
constexpr const char* kDelivered = "run: [python3, -S, load.py]\ndeliver: mkdir -p inbox && cp {input} inbox/\n";
constexpr const char* kKeyed = "records: {key: id, version: at}\n";
constexpr const char* kTabled = "records: {key: id, version: at, partition: region, table: t}\n";
constexpr const char* kArrival = "promises: {order: arrival}\n";

class Events : public testing::Test {
 protected:
  test::Verdict run(const std::string& check, const std::string& script, const std::string& config) {
    for (const int day : {1, 2}) {
      scratch_.write(fmt::format("in/2026-03-0{}.jsonl", day),
                     fmt::format(R"({{"id": "k{0}1", "region": "north", "at": "2026-03-0{0}T08:00:07"}}
{{"id": "k{0}2", "region": "south", "at": "2026-03-0{0}T17:30:00"}}
)",
                                 day));
    }
    scratch_.write("load.py", kPrelude + script + "\ndb.execute('commit')\n");
    scratch_.write("rerunproof.yaml", config + R"(targets: [{sqlite: w.db}]
batches: [{id: 2026-03-01, input: in/2026-03-01.jsonl}, {id: 2026-03-02, input: in/2026-03-02.jsonl}]
)");
    scratch_.shell("rm -rf out");
    return {scratch_, "--depth light --cases 1 --only " + check + (check == "expect" ? ",rebatch" : "")};
  }

  void expect_no_finding(const std::string& check, const std::string& script, const std::string& config) {
    const test::Verdict verdict = run(check, script, config);
    EXPECT_THAT(verdict[check].at("findings"), testing::IsEmpty()) << verdict.text();
  }

  // The summary of what is found in the broken twin, once the sound one has no finding.
  std::string flaw(const std::string& check, const std::string& script, const std::string& config) {
    expect_no_finding(check, script, config);
    scratch_.write("broken", "");
    const test::Verdict verdict = run(check, script, config);
    scratch_.shell("rm broken");
    EXPECT_EQ(verdict.finished.status, 1) << verdict.text();
    return verdict[check].at("findings").at(0).at("summary");
  }

  test::Scratch scratch_;
};

TEST_F(Events, ANewFieldInMidBatchMustNotLoseTheRecordsBeforeIt) {
  EXPECT_THAT(flaw("schema-drift", R"py(
kept = []
for row in read(sys.argv[1]):
    if broken and kept and len(row) > len(kept[-1]): kept.clear()
    kept.append(row)
merge(kept))py",
                   kGiven + std::string(kKeyed)),
              HasSubstr("lost some of its other records"));
}

TEST_F(Events, ARecordWithANewFieldMayBeSetAside) {
  expect_no_finding("schema-drift", "merge([row for row in read(sys.argv[1]) if len(row) == 3])",
                    kGiven + std::string(kKeyed));
}

TEST_F(Events, APageOfNullVersionsIsNotTheEnd) {
  EXPECT_THAT(flaw("rebatch", R"py(
rows = read(sys.argv[1])
for first in range(0, len(rows), 500):
    dated = [row for row in rows[first:first + 500] if row["at"]]
    if broken and not dated: break
    merge(dated))py",
                   kGiven + std::string("records: {key: id, version: at, nullable: at}\n") + kArrival),
              HasSubstr("missing rows"));
}

TEST_F(Events, AnUnsortedFirstSyncMustNotSaveItsHighestVersion) {
  EXPECT_THAT(flaw("completeness", R"py(
since = newest()
rows = sorted((row for row in read(sys.argv[1]) if row["at"] >= since),
              key=lambda row: row["id"] if broken and not since else row["at"])
for first in range(0, len(rows), 200):
    merge(rows[first:first + 200])
    db.execute("commit")
    db.execute("begin"))py",
                   kGiven + std::string(kTabled) + kArrival),
              HasSubstr("first sync of unsorted rows"));
}

TEST_F(Events, AKeyMustSurviveAPath) {
  EXPECT_THAT(flaw("completeness", R"py(
escaped = (lambda text: text) if broken else urllib.parse.quote
merge([{**row, "id": urllib.parse.unquote(escaped(row["id"]))} for row in read(sys.argv[1])]))py",
                   kGiven + std::string(kTabled)),
              HasSubstr("percent sign"));
}

TEST_F(Events, UnknownPartitionsMayBeLeftOut) {
  expect_no_finding("completeness", "merge([row for row in read(sys.argv[1]) if row['region'] in ('north', 'south')])",
                    kGiven + std::string(kTabled));
}

TEST_F(Events, BatchesThatPileUpAreAllLoaded) {
  const std::string script = "for path in sorted(glob.glob('inbox/*'))[-1 if broken else 0:]: merge(read(path))";
  for (const char* records : {kKeyed, kTabled}) {
    EXPECT_THAT(flaw("rebatch", script, kDelivered + std::string(records) + kArrival),
                HasSubstr("waiting for one run"));
  }
}

TEST_F(Events, APileMayTakeARunForEachBatchOrBeReplaced) {
  const std::string rest = kTabled + std::string(kArrival);
  expect_no_finding("rebatch", "merge(read('inbox/%s.jsonl' % os.environ['RERUNPROOF_BATCH']))", kDelivered + rest);
  expect_no_finding("rebatch", "merge(read('now.jsonl'))",
                    "run: [python3, -S, load.py]\ndeliver: cp {input} now.jsonl\n" + rest);
}

TEST_F(Events, ARotatedLogIsNeitherReadAgainNorSkipped) {
  const auto shipper = [](const char* files) {
    return fmt::format(R"py(
db.execute("create table if not exists lines (id, region, at)")
db.execute("create table if not exists done (file primary key, count)")
for path in sorted(glob.glob("{}")):
    rows = read(path)
    file = path if broken else rows[0]["id"]
    count, = db.execute("select coalesce(max(count), 0) from done where file = ?", (file,)).fetchone()
    db.executemany("insert into lines values (:id, :region, :at)", rows[count:])
    db.execute("replace into done values (?, ?)", (file, len(rows))))py",
                       files);
  };
  const std::string config =
      "run: [python3, -S, load.py]\ndeliver: cat {input} >> app.log\n" + std::string(kKeyed) + kArrival;
  EXPECT_THAT(flaw("rebatch", shipper("app.log*"), config), HasSubstr("loaded again"));
  EXPECT_THAT(flaw("rebatch", shipper("app.log"), config), HasSubstr("were not loaded"));
}

TEST_F(Events, AFileThatStandsForATableMayBeReadWhole) {
  expect_no_finding("rebatch", "db.execute('delete from t'); merge(read('all.jsonl'))",
                    "run: [python3, -S, load.py]\ndeliver: cat {input} >> all.jsonl\n" + std::string(kKeyed));
}

TEST_F(Events, WaitingBatchesBreakNoExpectation) {
  expect_no_finding(
      "expect", "for path in glob.glob('inbox/*'): merge(read(path))",
      kDelivered + std::string(kKeyed) + "expect: {empty: select 1 where not exists (select 1 from t)}\n");
}

TEST_F(Events, InOrderOfArrivalAPromisedLatenessIsStillTried) {
  EXPECT_THAT(flaw("rebatch", R"py(
window = "-1 hour" if broken else "-2 days"
since = db.execute("select strftime('%Y-%m-%dT%H:%M:%S', ?, ?)", (newest(), window)).fetchone()[0]
merge([row for row in read(sys.argv[1]) if row["at"] > (since or "")]))py",
                   kGiven + std::string(kKeyed) + "promises: {order: arrival, max_lateness: 2d}\n"),
              HasSubstr("lookback window"));
}

TEST_F(Events, OnlyTheNamedRelationsMayDependOnArrival) {
  const std::string script = R"py(
rows = read(sys.argv[1])
db.execute("create table if not exists seen (id primary key, place)")
db.executemany("insert or ignore into seen select :id, count(*) from seen", rows)
since = newest()
merge([row for row in rows if not broken or row["at"] > since]))py";
  const auto naming = [](const char* relation) {
    return fmt::format("{}{}promises: {{order: {{{}: arrival}}}}\n", kGiven, kKeyed, relation);
  };
  for (const char* check : {"rebatch", "late-batch"})
    EXPECT_THAT(flaw(check, script, naming("seen")), HasSubstr("t has"));
  EXPECT_THAT(run("rebatch", script, naming("sene")).text(), HasSubstr("the nearest is 'seen'"));
}

}  // namespace
}  // namespace rerunproof

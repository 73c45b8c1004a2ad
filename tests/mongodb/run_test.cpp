// Whole runs, with the Python and Node drivers.
#include "model/report.h"
#include "reports/json.h"
#include "tests/mongodb/fixture.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

class MongodbRun : public WithMongodb {
 protected:
  Report check(const std::string& arguments, int status) {
    const Finished done = folder.shell("rerunproof run --jobs 1 --out ../out " + arguments + " > ../log 2>&1");
    EXPECT_EQ(done.status, status) << folder.read("../log");
    return parse_report(folder.read("../out/report.json"), "report.json");
  }

  static const Finding& first_finding(const Report& report, const std::string& id) {
    const auto result = std::ranges::find(report.checks, id, &CheckResult::id);
    return report.checks.at(result - report.checks.begin()).findings.at(0);
  }

  void take_example() {
    folder.shell("cp -r " + shell_quote(SOURCE_DIR "/examples/mongodb") +
                 "/* .; sed -i '/id: \"2\"/d; /^saw/d' *.yaml data/*");
  }
};

TEST_F(MongodbRun, TheBrokenExampleFailsAlikeWithRealKills) {
  take_example();
  const Report swept = check("restock.broken.yaml --only recovery", 1);
  const Report killed = check("restock.broken.yaml --only recovery --exhaustive", 1);
  EXPECT_EQ(first_finding(swept, "recovery").relation, "shop.stock");
  EXPECT_EQ(first_finding(swept, "recovery").summary, first_finding(killed, "recovery").summary);
  EXPECT_LT(swept.coverage.pipeline_runs, killed.coverage.pipeline_runs);
}

TEST_F(MongodbRun, TheFixedExamplePassesThoughKillsLeaveTransactionsOpen) {
  take_example();
  check("restock.fixed.yaml --only determinism,replay,atomicity,recovery", 0);
  check("restock.fixed.yaml --only atomicity --exhaustive", 0);
}

TEST_F(MongodbRun, InitStandsInForTheDevelopersServerWithNode) {
  NEEDS_NODE();
  const MongodbServer server;
  server.ask("db.orders.insert_one({'_id': 'mine'})");
  folder.write("load.js", fmt::format(R"(
    const client = new (require('mongodb').MongoClient)('mongodb://localhost:{}', {{auth: {{username: 'etl', password: '{}'}}}});
    client.db('shop').collection('orders').insertMany([{{n: 1}}, {{n: 2}}]).then(() => client.close());)",
                                      server.port(), MongodbServer::kPassword));
  const Finished done = folder.shell("rerunproof init -- node load.js");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(folder.read("rerunproof.yaml"), HasSubstr("  - mongodb: throwaway\n"));
  EXPECT_EQ(first_finding(check("--only replay", 1), "replay").cause, "doubled-rows");
  EXPECT_EQ(server.ask("print(list(db.orders.find()))"), "[{'_id': 'mine'}]");
}

TEST_F(MongodbRun, ALostReplyDoublesAWriteUnlessTheDriverRetriesIt) {
  NEEDS_NODE();
  folder.write("load.js", R"(
    const client = new (require('mongodb').MongoClient)('mongodb://db.test/shop?tls=true&replicaSet=main',
                                                        {retryWrites: process.argv[2] === 'sound', minHeartbeatFrequencyMS: 10});
    const add = () => client.db().collection('totals').updateOne({_id: 1}, {$inc: {n: 1}}, {upsert: true});
    add().catch(add).then(() => process.exit());)");
  const std::string options = "--only connection --depth light --target mongodb:throwaway -- node load.js ";
  EXPECT_EQ(first_finding(check(options + "broken", 1), "connection").cause, "repeated-request");
  check(options + "sound", 0);
}

TEST_F(MongodbRun, ASourceIsACopyAndIsReset) {
  const MongodbServer server;
  server.ask("db.queue.insert_many([{'_id': 1}, {'_id': 2}])");
  folder.write("drain.py", R"py(import os, sqlite3, sys, pymongo
queue = pymongo.MongoClient(os.environ["RERUNPROOF_SOURCE_JOBS"]).get_database().queue
out = sqlite3.connect("app.db", isolation_level=None)
out.execute("create table if not exists done (id primary key)")
for job in queue.find():
    if sys.argv[1] == "broken":
        queue.delete_one(job)
    out.execute("insert or ignore into done values (?)", [job["_id"]])
    queue.delete_one(job)
)py");
  for (const std::string twin : {"broken", "sound"}) {
    folder.write("rerunproof.yaml", fmt::format("run: python3 drain.py {}\ntargets: [{{sqlite: app.db}}]\n"
                                                "sources: {{jobs: {{mongodb: {{copy: '{}', rows: true}}}}}}\n",
                                                twin, server.dsn()));
    check("--only recovery", twin == "broken" ? 1 : 0);
    EXPECT_THAT(folder.read("../out/report.json"), testing::Not(HasSubstr(MongodbServer::kPassword)));
  }
  EXPECT_EQ(server.ask("print(db.queue.count_documents({}))"), "2");
}

}  // namespace
}  // namespace rerunproof::test

// `rerunproof init` and `run` on pipelines that use Redis.
#include "tests/servers/fixture.h"
#include "tests/support/own_network.h"
#include "tests/targets/redis_server.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

class RedisRun : public WithAProject {
 protected:
  void SetUp() override {
    NEEDS_TOOL(RedisServer::is_installed(), "redis-server is not installed");
    NEEDS_TOOL(folder.shell("/usr/bin/python3 -c 'import redis'").status == 0, "python3-redis is not installed");
    NEEDS_TOOL(enter_own_network(), "no network namespace can be made");
  }

  // In the script, `r COMMAND...` asks the server, and fails unless that answers.
  void write_job(const std::string& script, const std::string& target = "throwaway") {
    folder.write("job.sh", "set -e; r() { redis-cli -e -u \"$RERUNPROOF_DSN\" \"$@\"; }\n" + script);
    folder.write("rerunproof.yaml", "run: sh job.sh\ndepth: light\ntargets: [{redis: " + target + "}]\n");
  }

  std::string init(const std::string& command) {
    const Finished done = folder.shell("rerunproof init -- " + command);
    EXPECT_EQ(done.status, 0) << done.err;
    return folder.read("rerunproof.yaml");
  }
};

TEST_F(RedisRun, TheExampleHasItsVerdicts) {
  folder.shell("cp -r " + shell_quote(SOURCE_DIR "/examples/redis") + "/* .");
  const std::string debians_python = "PATH=$(dirname \"$(command -v rerunproof)\"):/usr/bin:/bin";
  EXPECT_EQ(run("recovery totals.broken.yaml", 1, debians_python).findings.at(0).relation, "totals");
  run("determinism,replay,recovery totals.fixed.yaml", 0, debians_python);
}

TEST_F(RedisRun, InitMakesItASourceBesideAnotherStoreAndLeavesTheUsersOwnAlone) {
  const RedisServer server;
  server.ask({"SET", "done:orders", "1"});
  const auto write_load = [&](const std::string& steps) {
    folder.write("load.py", "import redis, sqlite3\nmarks = redis.from_url('" + server.dsn() + R"(')
db = sqlite3.connect('shop.db')
if not marks.exists('done:orders'):
    db.execute('create table if not exists orders (id primary key)')
    db.execute('insert or replace into orders values (1)')
    )" + steps);
  };
  write_load("marks.set('done:orders', 2, ex=600); db.commit()");
  EXPECT_THAT(init("/usr/bin/python3 load.py"), testing::AllOf(HasSubstr("\ntargets:\n  - sqlite: shop.db\n\n"),
                                                               testing::ContainsRegex("sources:\n +redis:")));
  EXPECT_THAT(run("recovery", 1).findings.at(0).steps, testing::Contains(HasSubstr("SET done")));
  write_load("db.commit(); marks.set('done:orders', 2, ex=600)");
  run("replay,recovery", 0);
  EXPECT_EQ(server.ask({"GET", "done:orders"}).text, "1");
}

TEST_F(RedisRun, InitMakesItTheTargetOfNodesClientOverTls) {
  NEEDS_NODE();
  const auto write_load = [&](const std::string& write) {
    folder.write("load.js",
                 R"(const client = require('redis').createClient({url: 'rediss://etl:made-up@cache.test:6380/5'});
client.connect().then(() => client.multi().)" +
                     write + ".exec()).then(() => client.quit());");
  };
  write_load("xAdd('events', '*', {id: '1'})");
  EXPECT_THAT(init("node load.js"), HasSubstr("\ntargets:\n  - redis: throwaway\n\n"));
  const Finding finding = run("replay,determinism", 1).findings.at(0);
  EXPECT_EQ(finding.relation + " " + finding.cause, "db5.events doubled-rows");
  write_load("del('events').xAdd('events', '*', {id: '1'})");
  run("replay,determinism,atomicity", 0);
}

TEST_F(RedisRun, OneRecordingAndRealKillsAgree) {
  for (const std::string option : {"", " --exhaustive"}) {
    write_job("r del orders:1; r hset orders:1 id 1; r hset orders:2 id 2");
    run("atomicity" + option, 1);
    if (option.empty()) {
      EXPECT_THAT(log(), testing::Not(HasSubstr("Every kill was a real one")));
    }
    run("recovery" + option, 0);
    write_job("printf 'multi\\ndel orders:1\\nhset orders:1 id 1\\nhset orders:2 id 2\\nexec\\n' | r");
    run("atomicity,recovery" + option, 0);
  }
}

TEST_F(RedisRun, ALockIsStillHeldForARetryUnlessThatWaitsForIt) {
  write_job("[ \"$(r set lock:load 1 nx ex 600)\" = OK ] || exit 0; r hset orders:1 id 1; r del lock:load");
  run("recovery", 1);
  write_job(
      "until [ \"$(r set lock:load 1 nx ex 1)\" = OK ]; do sleep 0.2; done; r hset orders:1 id 1; r del lock:load");
  run("recovery", 0);
}

TEST_F(RedisRun, AWriteThatIsSentAgainAfterALostReplyIsCaught) {
  write_job("r del jobs || r del jobs; r rpush jobs a || r rpush jobs a");
  EXPECT_EQ(run("connection", 1).findings.at(0).relation, "jobs");
  write_job("r sadd jobs a || r sadd jobs a");
  run("connection", 0);
}

TEST_F(RedisRun, ACopyStartsWithTheUsersKeysAndOnlyReadsThem) {
  const RedisServer server;
  server.store("", R"({"id": 1, "cents": 100})");
  folder.write("same.csv", "id,cents\n1,100\n");
  const auto changes = [&] { return split(server.ask({"INFO", "persistence"}).text, '\n').at(9); };
  const std::string before = changes();
  ASSERT_THAT(before, HasSubstr("rdb_changes_since_last_save"));
  write_job("[ \"$(r hget orders:1 cents)\" = 100 ]; r hset orders:2 id 2",
            "{copy: '" + server.dsn() + "', rows: true}");
  run("replay", 0);
  EXPECT_THAT(log() + folder.read("../out/report.json"), testing::Not(HasSubstr(RedisServer::kPassword)));
  write_job("[ \"$(r exists orders:1)\" = 0 ]; r hset orders:2 id 2", "{copy: '" + server.dsn() + "'}");
  run("replay", 0);
  const Finished same = folder.shell("rerunproof diff same.csv " + server.dsn());
  EXPECT_EQ(same.status, 0) << same.out << same.err;
  EXPECT_EQ(changes(), before);
}

}  // namespace
}  // namespace rerunproof::test

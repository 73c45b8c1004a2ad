// The throwaway Redis and its reader, on the real server, with no pipeline.
#include <gmock/gmock.h>

#include <thread>

#include "compare/fingerprint.h"
#include "servers/database_server.h"
#include "tests/support/open_endpoint.h"
#include "tests/support/optional_tool.h"
#include "tests/support/own_network.h"
#include "tests/support/scratch.h"
#include "tests/targets/redis_server.h"

namespace rerunproof::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

// One worker's server, and clients of it.
struct Worker {
  // What redis-cli prints for these lines, as one command of a scenario.
  std::string run(const std::string& lines) {
    folder.write("lines", lines);
    const Finished done = folder.shell(fmt::format("redis-cli -p {} <lines", open.port()));
    open.settle();
    return std::string(trim(done.out));
  }

  Lines rows() const {
    Lines lines;
    const std::unique_ptr<Reader> reader = store->open({}, Access::Throwaway);
    for (const Table& table : reader->tables()) {
      const RowVisitor visit = [&](const Lines& columns, const Row& row) {
        std::string& line = lines.emplace_back(table.name);
        for (std::size_t i = 0; i < row.size(); ++i) {
          if (row[i].kind != CellKind::Null) line += " " + columns[i] + "=" + row[i].text;
        }
      };
      CellSink cells(Projection(table.columns, {}), visit);
      reader->scan(table, cells);
    }
    return lines;
  }

  Scratch folder;
  std::unique_ptr<Store> store = make_throwaway_store(*find_server_kind("redis"), {}, {.earliest_clock = Instant()});
  Server& server = *store->server();
  OpenEndpoint open{server};
};

class RedisWire : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_TOOL(RedisServer::is_installed(), "redis-server is not installed");
    NEEDS_TOOL(enter_own_network(), "no network namespace can be made");
  }
};

TEST_F(RedisWire, KeysAreRowsOfTheirPrefix) {
  Worker worker;
  worker.run(R"(HSET orders:1 id 1 cents 100
HSET orders:2 cents 250
SET users:7 '{"user_id": 7, "tags": ["a"]}' EX 100
SET cursor 12
HSET totals monday 350
ZADD ranks 1.5 ann
SELECT 200
RPUSH jobs:late a a
SADD seen x
)");
  EXPECT_EQ(worker.rows(), (Lines{"db200.jobs _key=jobs:late value=a", "db200.jobs _key=jobs:late value=a",
                                  "db200.seen value=x", "keys _key=cursor value=12", "orders cents=100 id=1",
                                  "orders _key=orders:2 cents=250", "ranks _score=1.5 value=ann",
                                  "totals _field=monday value=350", "users _expires=1 tags=[\"a\"] user_id=7"}));
}

TEST_F(RedisWire, AGeneratedIdStandsForItsEntry) {
  const auto rows_with_cursor_at = [](int entry) {
    Worker worker;
    const Lines ids = split(worker.run("XADD events * n 1\nXADD events * n 2\n"), '\n');
    worker.run("SET cursor " + ids.at(entry));
    return worker.rows();
  };
  const Lines rows = rows_with_cursor_at(1);
  EXPECT_THAT(rows, testing::Contains("events n=2"));
  EXPECT_EQ(rows_with_cursor_at(1), rows);
  EXPECT_NE(rows_with_cursor_at(0), rows);
}

TEST_F(RedisWire, AnyWorkerGetsBackAllThatWasSavedAndNothingHasAged) {
  Worker one;
  Worker other;
  const std::string script = one.run("SCRIPT LOAD 'return 7'");
  one.run(R"redis(FUNCTION LOAD "#!lua name=lib\nredis.register_function('eight', function() return 8 end)"
XADD events 1-1 n 1
XGROUP CREATE events readers 0
XREADGROUP GROUP readers me STREAMS events >
SET marker 1 EX 2
)redis");
  const std::string name = one.server.save();
  EXPECT_EQ(one.server.save(), name);
  const std::string stray = other.run("SCRIPT LOAD 'return 9'\nSET stray 1").substr(0, script.size());
  other.server.load(name);
  EXPECT_EQ(other.rows(), one.rows());
  std::this_thread::sleep_for(2100ms);
  for (Worker* worker : {&one, &other}) {
    EXPECT_EQ(worker->run(fmt::format("GET marker\nEXISTS stray\nEVALSHA {} 0\nSCRIPT EXISTS {}\nFCALL eight 0\n"
                                      "XAUTOCLAIM events readers you 2000 0 JUSTID\n",
                                      script, stray)),
              "1\n0\n7\n0\n8\n0-0");
    EXPECT_THAT(worker->run("TTL marker\nXPENDING events readers"), testing::ContainsRegex("^[012]\n1\n1-1"));
  }
}

TEST_F(RedisWire, WhatCannotBeResetIsRefusedAndNamed) {
  Worker worker;
  worker.open.gate().listen([&](const Operation& /*point*/) {
    worker.server.save_committed(false);
    return Passage::Pass;
  });
  worker.run("AUTH rerunproof any\nSET a 1\nCONFIG GET databases\nSAVE");
  EXPECT_THAT(worker.server.blind_spots(), testing::IsEmpty());
  EXPECT_FALSE(worker.server.may_use_own_clock());
  EXPECT_THAT(
      worker.run("AUTH rerunproof any\nCONFIG SET maxmemory 1\nREPLICAOF other.test 1\nACL SETUSER default off\n"
                 "MIGRATE other.test 1 a 0 1\nEVAL \"redis.call('publish', 'a', 'b') redis.call('time')\" 0\n"
                 "SET b 1 EXAT 5\nSHUTDOWN"),
      HasSubstr("NOPERM"));
  Lines names;
  for (const BlindSpot& spot : worker.server.blind_spots()) names.push_back(spot.name);
  EXPECT_EQ(names, (Lines{"redis EXPIREAT", "redis PUBLISH", "redis acl setuser", "redis config set", "redis migrate",
                          "redis replicaof", "redis shutdown"}));
  EXPECT_TRUE(worker.server.may_use_own_clock());
  EXPECT_EQ(worker.run("GET a"), "1");
}

// A client that speaks for itself.
struct RawClient {
  explicit RawClient(const Worker& worker) : socket(wire::connect_to(static_cast<int>(worker.open.port()))) {}
  std::string until(const std::string& end) {
    while (channel.received.find(end) == std::string::npos && channel.await()) {
    }
    return std::exchange(channel.received, {});
  }

  Descriptor socket;
  wire::Channel channel{socket.get()};
};

TEST_F(RedisWire, MessagesAndBlockingCommandsKeepRepliesAndPointsInStep) {
  for (const std::string version : {"2", "3"}) {
    Worker worker;
    Guarded<Lines> points;
    worker.open.gate().listen([&](const Operation& point) {
      points.lock()->push_back(point.path);
      return Passage::Pass;
    });
    RawClient listener(worker);
    RawClient sender(worker);
    listener.channel.send("HELLO " + version + " AUTH etl secret\r\nSUBSCRIBE a b\r\n");
    listener.until("b\r\n:2\r\n");
    sender.channel.send("PUBLISH a news\r\n");
    EXPECT_THAT(listener.until("news"), testing::Not(HasSubstr("rerunproof")));
    listener.channel.send("UNSUBSCRIBE\r\nBLPOP jobs 0\r\nSET done:1 1\r\n");
    while (worker.server.wait() != ServerWait::Lock) std::this_thread::yield();
    EXPECT_TRUE(worker.server.save_committed(false));
    sender.channel.send("RPUSH jobs one\r\n");
    EXPECT_THAT(listener.until("+OK"), testing::EndsWith("one\r\n+OK\r\n"));
    sender.until(":1\r\n:1\r\n");
    listener.channel.send("BLPOP jobs 0\r\n");
    while (worker.server.wait() != ServerWait::Lock) std::this_thread::yield();
    worker.open.settle();
    std::erase_if(*points.lock(), [](const std::string& point) { return point.find("RPUSH") != std::string::npos; });
    EXPECT_EQ(*points.lock(), (Lines{"before BLPOP jobs", "after BLPOP jobs", "before SET done", "after SET done",
                                     "before BLPOP jobs"}));
  }
}

TEST_F(RedisWire, AScriptThatNeverEndsIsInterrupted) {
  Worker worker;
  worker.run("SET a 1");
  RawClient client(worker);
  client.channel.send("EVAL \"redis.call('set', 'a', 2) while true do end\" 0\r\n");
  while (worker.server.wait() != ServerWait::Work) std::this_thread::yield();
  while (worker.server.wait() == ServerWait::Work) worker.server.interrupt();
  worker.open.settle();
  EXPECT_EQ(worker.run("GET a"), "1");
}

}  // namespace
}  // namespace rerunproof::test

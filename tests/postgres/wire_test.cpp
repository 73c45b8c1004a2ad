// The proxy, between real libpq clients and a real server.
#include <libpq-fe.h>
#include <sys/socket.h>

#include <thread>

#include "engine/targets/target_set.h"
#include "model/text.h"
#include "servers/postgres/statement.h"
#include "tests/postgres/fixture.h"
#include "tests/support/open_endpoint.h"

namespace rerunproof::test {
namespace {

using postgres::Connection;
using postgres::parse_statement;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Statement, HasAStableLabelWithoutValues) {
  const std::map<std::string, std::string> labels = {
      {"/* a /* b */ ; */ -- c;\n Insert into \"shop\".\"Orders\"(a) values ('x;y', E'\\';', $q$;$q$, $1)",
       "INSERT Orders"},
      {"delete from only orders where id = 7;", "DELETE orders"},
      {"truncate table tmp_20260301_a1b2c3", "TRUNCATE tmp_*_*"},
      {"create or replace function f() returns int as $$ select 1; $$ language sql", "CREATE FUNCTION"},
      {"alter user etl password 'hunter2'", "ALTER USER"},
      {"copy (select 'secret') to stdout", "COPY"},
      {"begin; update t set a = 1;; commit", "BEGIN and 2 more"},
      {"select 'never closed", "SELECT"},
      {" ; -- nothing", ""}};
  for (const auto& [sql, label] : labels) EXPECT_EQ(parse_statement(sql).label, label) << sql;
}

TEST(Statement, KnowsWhatItMayDo) {
  EXPECT_TRUE(parse_statement("commit; begin").leaves_transaction);
  EXPECT_FALSE(parse_statement("begin; select 1; end").leaves_transaction);
  EXPECT_TRUE(parse_statement("create table t (a date default NOW())").mentions_clock);
  EXPECT_FALSE(parse_statement("select age, unknown from snow").mentions_clock);
  for (const char* sql : {"call load()", "do $$ begin commit; end $$", "insert into t values (1); commit; select 1",
                          "begin; commit; begin; commit"})
    EXPECT_TRUE(parse_statement(sql).commits_midway) << sql;
  for (const char* sql : {"do $$ begin perform 1; end $$", "begin; call load(); commit;", "select 1; select 2"})
    EXPECT_FALSE(parse_statement(sql).commits_midway) << sql;
}

// One test holds several cases, since each test starts a server.
class Wire : public WithPostgres {
 protected:
  void SetUp() override {
    WithPostgres::SetUp();
    if (IsSkipped() || HasFailure()) return;
    config_.targets = {{"postgres", "throwaway"}};
    targets_.emplace(config_, folder.path(), ServerContext{[](const auto&...) {}});
    open_.emplace(server());
    Connection(settings()).run("create table t (a int)");
    open_->settle();
    empty_ = server().save();
  }

  TargetSet& targets() { return *targets_; }
  Server& server() { return *targets_->servers().front(); }
  State read() { return targets_->read(folder.path(), {}); }

  postgres::Settings settings() { return postgres::parse_dsn(open_->environment().at("RERUNPROOF_DSN")); }
  void settle() { open_->settle(); }

  // Plays a client from the empty table, and returns its points. At that turn of `cut` the client is hung up on.
  std::vector<std::string> play(const std::function<void(Connection&)>& client, const std::string& cut = "",
                                int turn = 1) {
    server().load(empty_);
    std::vector<std::string> points;
    std::thread killer;
    open_->gate().listen([&](const Operation& point) {
      points.push_back(point.path);
      const bool is_cut = point.path == cut && --turn == 0;
      if (is_cut) killer = std::thread([this] { open_->settle(); });
      return is_cut ? Passage::Hold : Passage::Pass;
    });
    bool finished = true;
    try {
      Connection connection(settings());
      client(connection);
    } catch (const Doubt&) {
      finished = false;
    }
    open_->gate().listen(nullptr);
    if (killer.joinable()) killer.join();
    open_->settle();
    EXPECT_EQ(finished, cut.empty()) << cut;
    return points;
  }

  std::uint64_t rows_after(const std::function<void(Connection&)>& client, const std::string& cut, int turn = 1) {
    play(client, cut, turn);
    return read().relations.at("t").rows;
  }

 private:
  Config config_;
  std::optional<TargetSet> targets_;
  std::optional<OpenEndpoint> open_;
  std::string empty_;
};

void finish(Connection& connection) {
  while (PGresult* result = PQgetResult(connection.get())) PQclear(result);
  connection.run("");
}

void transaction(Connection& connection) {
  for (const char* sql : {"begin", "insert into t values (1)", "commit"}) connection.run(sql);
}

void copy(Connection& connection, bool extended) {
  const char* sql = "copy t from stdin";
  PQclear(extended ? PQexecParams(connection.get(), sql, 0, {}, {}, {}, {}, 0) : PQexec(connection.get(), sql));
  for (int row = 0; row < 200000; ++row) PQputCopyData(connection.get(), "123456\n", 7);
  PQputCopyEnd(connection.get(), nullptr);
  finish(connection);
}

void prepared(Connection& connection) {
  PQclear(PQprepare(connection.get(), "add", "insert into t values ($1)", 1, nullptr));
  for (const char* value : {"1", "not a number", "3"})
    PQclear(PQexecPrepared(connection.get(), "add", 1, &value, nullptr, nullptr, 0));
  connection.run("");
}

TEST_F(Wire, HasPointsAroundEachStatementOfBothProtocols) {
  EXPECT_THAT(play(transaction), ElementsAre("before BEGIN", "after BEGIN", "before INSERT t", "after INSERT t",
                                             "before COMMIT", "after COMMIT"));
  EXPECT_THAT(play(prepared), ElementsAre("before INSERT t", "after INSERT t", "before INSERT t", "after INSERT t",
                                          "before INSERT t", "after INSERT t"));
  for (const bool extended : {false, true}) {
    const auto client = [extended](Connection& connection) {
      copy(connection, extended);
      connection.run("select 1");
    };
    EXPECT_THAT(play(client),
                ElementsAre("before COPY t", "during COPY t", "after COPY t", "before SELECT", "after SELECT"));
    EXPECT_EQ(read().relations.at("t").rows, 200000);
  }
  const auto inserts = [](Connection& connection) {
    for (int row = 0; row < 20; ++row) connection.run("insert into t values (1)");
  };
  EXPECT_EQ(play(inserts).size(), 2 * 20);
  const auto in_a_block = [&](Connection& connection) {
    connection.run("begin");
    inserts(connection);
    connection.run("commit");
  };
  EXPECT_EQ(play(in_a_block).size(), 2 * (2 + 6)) << "turns 1 to 4, 8 and 16";
}

TEST_F(Wire, ACutLeavesWhatTheServerHadBeenTold) {
  EXPECT_EQ(rows_after(transaction, "before COMMIT"), 0);
  EXPECT_EQ(rows_after(transaction, "after COMMIT"), 1) << "the reply is lost, and the work is not";
  EXPECT_EQ(rows_after(prepared, "before INSERT t"), 0);
  EXPECT_EQ(rows_after(prepared, "after INSERT t"), 1);
  EXPECT_EQ(rows_after([](Connection& connection) { copy(connection, false); }, "during COPY t"), 0);

  const auto two_connections = [this](Connection& first) {
    first.run("begin; insert into t values (1), (2)");
    Connection(settings()).run("insert into t values (3)");
    first.run("commit");
  };
  EXPECT_EQ(rows_after(two_connections, "before COMMIT"), 1);
  const auto dies_waiting = [](Connection& connection) {
    PQsendQuery(connection.get(), "insert into t select 1 from pg_sleep(0.3)");
    ::shutdown(PQsocket(connection.get()), SHUT_RDWR);
  };
  EXPECT_EQ(rows_after(dies_waiting, ""), 1) << "settling waits for a dead client's statement";
}

TEST_F(Wire, ACallEndsBetweenItsCommitsWhereTheServerSendsSomething) {
  const auto sending = [](const std::string& sql) { return [sql](Connection& connection) { connection.run(sql); }; };
  const std::string add = "insert into t values (1); ";
  const std::string tell = "raise notice 'step'; ";
  const std::string block = "do $$ begin " + tell + add + "commit; " + add + "commit; " + tell + tell + add +
                            "commit; " + add + tell + "end $$";
  const auto extended = [&](Connection& connection) {
    PQclear(PQexecParams(connection.get(), block.c_str(), 0, {}, {}, {}, {}, 0));
    connection.run("");
  };
  EXPECT_THAT(play(sending(block)), ElementsAre("before DO", "during DO", "during DO", "during DO", "after DO"));
  const std::uint64_t committed[] = {0, 2, 3};
  for (int turn = 1; turn <= 3; ++turn) {
    EXPECT_EQ(rows_after(sending(block), "during DO", turn), committed[turn - 1]);
    EXPECT_EQ(rows_after(extended, "during DO", turn), committed[turn - 1]);
  }
  EXPECT_THAT(play(sending("do $$ begin " + add + "commit; " + add + "end $$")), ElementsAre("before DO", "after DO"))
      << "a server that sends nothing never learns that its client has gone";

  const std::string first = "begin; " + add + "commit; ";
  const std::string padding = "/*" + std::string(1'000'000, ' ') + "*/";
  for (const std::string middle : {"drop table if exists absent; ", "select repeat('x', 20000); "})
    EXPECT_EQ(rows_after(sending(first + middle + add + padding), "during BEGIN and 4 more"), 1);
  EXPECT_EQ(play(sending(first + "select 1; " + add)).size(), 2) << "a small result waits for the end";
  EXPECT_EQ(play(sending(add + "drop table if exists absent; " + add)).size(), 2) << "one transaction";
}

TEST_F(Wire, ACommitMadeBySyncIsAPoint) {
  const auto in_a_pipeline = [](Connection& connection) {
    PGconn* client = connection.get();
    PQenterPipelineMode(client);
    PQsendQueryParams(client, "insert into t values (1)", 0, {}, {}, {}, {}, 0);
    PQsendFlushRequest(client);
    PQflush(client);
    while (PGresult* result = PQgetResult(client)) PQclear(result);
    PQpipelineSync(client);
    PQclear(PQgetResult(client));
    PQexitPipelineMode(client);
    connection.run("");
  };
  EXPECT_THAT(play(in_a_pipeline), ElementsAre("before INSERT t", "after INSERT t", "before Sync", "after Sync"));
  EXPECT_EQ(rows_after(in_a_pipeline, "before Sync"), 0);
  EXPECT_EQ(rows_after(in_a_pipeline, "after Sync"), 1);
}

TEST_F(Wire, TheWholeClusterIsSavedAndLoaded) {
  const Digest empty = read().whole;
  for (const char* sql : {"create role loader", "create database other", "alter system set work_mem = '7MB'",
                          "select pg_create_logical_replication_slot('changes', 'pgoutput')"}) {
    // Each would fail the second time if the first had left anything.
    for (int turn = 0; turn < 2; ++turn) play([&](Connection& connection) { connection.run(sql); });
    EXPECT_NE(read().whole, empty) << sql;
  }
  EXPECT_THAT(server().blind_spots(), ElementsAre());
  play([](Connection& connection) { connection.run("begin; truncate t; prepare transaction 'load'"); });
  EXPECT_THAT(server().blind_spots(), ElementsAre(testing::Field(&BlindSpot::name, "postgres prepared transaction")));
  EXPECT_EQ(read().whole, empty);
}

TEST_F(Wire, WhatAKillWouldLeaveCanBeSavedDuringARun) {
  const auto saved_after = [this](const std::vector<std::string>& statements) {
    std::optional<std::string> saved;
    play([&](Connection& connection) {
      for (const std::string& sql : statements) connection.run(sql);
      saved = server().save_committed(true);
    });
    return saved;
  };
  server().load(
      saved_after({"insert into t values (1)", "begin", "truncate t", "insert into t values (2), (3)"}).value());
  EXPECT_EQ(read().relations.at("t").rows, 1);
  EXPECT_EQ(saved_after({"create unlogged table u as select 1"}), std::nullopt) << "recovery would empty it";
}

TEST_F(Wire, TakesAnyLoginAndAnyDatabase) {
  const auto ask = [this](postgres::Settings changed, const std::string& sql) {
    changed.merge(settings());
    const postgres::TextRows rows = Connection(changed).run(sql);
    return rows.empty() ? "" : rows[0][0];
  };
  EXPECT_EQ(ask({{"user", "Odd \"one"}, {"password", "guess"}, {"sslmode", "require"}}, "select current_user"),
            "Odd \"one");
  EXPECT_EQ(ask({{"dbname", "shop"}}, "select count(*) from shop.public.t"), "0") << "the first name is the default's";
  EXPECT_EQ(ask({}, "select current_database()"), "shop");
  ask({{"dbname", "reports"}}, "create table t as select 1 as a");
  EXPECT_THAT(read().relations, ElementsAre(testing::Key("reports.t"), testing::Key("t")));
  EXPECT_THAT([&] { ask({{"user", "pg_x"}}, ""); }, ThrowsMessage<Doubt>(HasSubstr("is reserved")));

  postgres::Settings tuned = settings();
  tuned["options"] = "-c work_mem=7MB";
  Connection connection(tuned);
  EXPECT_EQ(connection.run("show work_mem")[0][0], "7MB");
  EXPECT_EQ(connection.run("select repeat('x', 5000000)")[0][0].size(), 5000000);
  const auto give_up = [](const PGresult*) { throw UsageError("enough"); };
  EXPECT_THROW(connection.stream("select repeat('x', 9000), pg_sleep(n) from (values (0), (0), (1000)) v(n)", give_up),
               UsageError)
      << "returns only if the request to cancel gets through";
}

TEST_F(Wire, EveryKindOfChangeIsANewStateThatCanBeLoaded) {
  std::set<Digest> seen = {read().whole};
  const char* partitioned =
      "create schema x; create table x.p (k int primary key, l int[], b bytea, j jsonb, r real, "
      "n numeric) partition by range (k); create table x.p1 partition of x.p default";
  for (const char* sql : {"create index on t (a)", "alter table t alter a set default 1", "create sequence s",
                          "select nextval('s')", "comment on table t is 'loaded'", "create type mood as enum ('ok')",
                          "create function f() returns int return 1", "select lo_from_bytea(20000, 'x')", partitioned,
                          R"(insert into x.p values (1, '{1,2}', '\x00ff', '{"b": 1.50, "a": 2}', 0.1, 'NaN'))"}) {
    Connection(settings()).run(sql);
    EXPECT_TRUE(seen.insert(read().whole).second) << sql;
  }
  EXPECT_THAT(read().relations, ElementsAre(testing::Key("t"), testing::Key("x.p")));
  EXPECT_THAT(targets().key_of(folder.path(), "x.p"), ElementsAre("k"));
  std::vector<std::string> cells;
  targets().scan(folder.path(), "x.p", {}, [&](const auto& /*columns*/, const Row& row) {
    for (const Cell& cell : row) cells.push_back(display(cell));
  });
  EXPECT_EQ(lower_case(join(cells, " ")), R"(x'00ff' '{"a":2,"b":1.5}' 1 '[1,2]' nan 0.1)");

  settle();
  const Digest whole = read().whole;
  const std::string saved = server().save();
  Connection(settings()).run("drop schema x cascade");
  settle();
  server().load(saved);
  EXPECT_EQ(read().whole, whole);
}

}  // namespace
}  // namespace rerunproof::test

// The proxy, between real libpq clients and a real server.
#include <libpq-fe.h>
#include <sys/socket.h>

#include <thread>

#include "engine/targets/target_set.h"
#include "model/text.h"
#include "servers/postgres/statement.h"
#include "tests/postgres/fixture.h"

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
}

// One test holds several cases, since each test starts a server.
class Wire : public WithPostgres {
 protected:
  void SetUp() override {
    WithPostgres::SetUp();
    if (IsSkipped() || HasFailure()) return;
    config_.targets = {{"postgres", "throwaway"}};
    targets_.emplace(config_, folder.path(), ServerContext{[](const auto&...) {}});
    Connection(settings()).run("create table t (a int)");
    server().settle();
    empty_ = server().save();
  }

  TargetSet& targets() { return *targets_; }
  Server& server() { return *targets_->servers().front(); }
  State read() { return targets_->read(folder.path(), {}); }

  postgres::Settings settings() {
    const auto env = server().environment(Door::Front);
    postgres::Settings all = postgres::parse_dsn(env.at("RERUNPROOF_DSN"));
    all["password"] = env.at("PGPASSWORD");
    return all;
  }

  // Plays a client from the empty table, and returns its points. At that turn of `cut` the client is hung up on.
  std::vector<std::string> play(const std::function<void(Connection&)>& client, const std::string& cut = "",
                                int turn = 1) {
    server().load(empty_);
    std::vector<std::string> points;
    std::thread killer;
    server().listen([&](const Operation& point) {
      points.push_back(point.path);
      const bool is_cut = point.path == cut && --turn == 0;
      if (is_cut) killer = std::thread([this] { server().settle(); });
      return is_cut ? Passage::Hold : Passage::Pass;
    });
    bool finished = true;
    try {
      Connection connection(settings());
      client(connection);
    } catch (const Doubt&) {
      finished = false;
    }
    server().listen(nullptr);
    if (killer.joinable()) killer.join();
    server().settle();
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

TEST_F(Wire, WhatARunLeavesInTheClusterIsUndoneOrNamed) {
  const auto spots_after = [this](const std::string& sql) {
    play([&](Connection& connection) { connection.run(sql); });
    std::vector<std::string> names;
    for (const BlindSpot& spot : server().blind_spots()) names.push_back(spot.name);
    return names;
  };
  spots_after("create role loader");
  server().accept_setup();
  EXPECT_THAT(spots_after("create role passing; drop role passing"), ElementsAre());
  EXPECT_THAT(spots_after("alter role loader in database " + settings().at("dbname") + " set work_mem = '7MB'"),
              ElementsAre());
  spots_after("begin; insert into t values (1); prepare transaction 'load'");
  EXPECT_NO_THROW(server().save());
  spots_after("create database other");
  spots_after("alter system set work_mem = '7MB'");
  EXPECT_THAT(spots_after("grant pg_monitor to loader"),
              ElementsAre("postgres database other", "postgres prepared transaction", "postgres role loader",
                          "postgres setting work_mem"));
}

TEST_F(Wire, SavedStatesShareTheirEqualFiles) {
  play(transaction);
  const std::string saved = server().save();
  Connection connection(settings());
  const std::string path = connection.run(
      "select current_setting('data_directory') || '/base/' || oid "
      "from pg_database where datname = " +
      connection.literal(saved))[0][0];
  const auto links_of = [&](const std::string& table) {
    return std::filesystem::hard_link_count(path + "/" +
                                            connection.run("select pg_relation_filenode('" + table + "')")[0][0]);
  };
  EXPECT_EQ(links_of("pg_proc"), 2);
  EXPECT_EQ(links_of("t"), 1);
}

TEST_F(Wire, BehavesAsAServerThatHasOneDatabase) {
  const auto connecting_with = [this](const std::string& keyword, const std::string& value) {
    return [changed = postgres::Settings{{keyword, value}}, usual = settings()] {
      postgres::Settings all = changed;
      all.insert(usual.begin(), usual.end());
      const Connection connection(all);
    };
  };
  EXPECT_THAT(connecting_with("password", "guess"), ThrowsMessage<Doubt>(HasSubstr("wrong password")));
  EXPECT_THAT(connecting_with("dbname", "postgres"), ThrowsMessage<Doubt>(HasSubstr("only the scratch database")));
  EXPECT_NO_THROW(connecting_with("dbname", "shop")());
  EXPECT_NO_THROW(connecting_with("dbname", "shop")());
  EXPECT_THAT(connecting_with("dbname", "app"), ThrowsMessage<Doubt>(HasSubstr("under `sources`")));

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

  server().settle();
  const Digest whole = read().whole;
  const std::string saved = server().save();
  Connection(settings()).run("drop schema x cascade");
  server().load(saved);
  EXPECT_EQ(read().whole, whole);
}

}  // namespace
}  // namespace rerunproof::test

// The throwaway server behind the relay, with clients that are not traced.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "servers/database_server.h"
#include "tests/support/open_endpoint.h"
#include "tests/support/own_network.h"
#include "tests/support/scratch.h"
#include "tests/support/stacks.h"

namespace rerunproof::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

class MysqlStandIn : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_TOOL(find_server_kind("mysql")->find(), "MariaDB's server is not installed");
    NEEDS_TOOL(enter_own_network(), "needs a network namespace");
    store = make_store();
  }

  std::unique_ptr<Store> make_store() {
    ServerContext context;
    context.remark = [this](const std::string& text) { remarks += text; };
    context.lacks_table = [this](const std::string&, const std::string& database) { lacking = database; };
    return make_throwaway_store(*find_server_kind("mysql"), {}, context);
  }

  Server& server() const { return *store->server(); }

  // Runs a script that finds the port in $PORT, and gives all its output.
  std::string shell(const std::string& script, const WireListener& listener = nullptr) {
    server().begin(Stage::Run);
    OpenEndpoint open(server());
    open.gate().listen(listener);
    const Finished done = folder.shell(fmt::format("export PORT={}\n{}", open.port(), script));
    open.settle();
    return done.out + done.err;
  }

  std::string sql(const std::string& script, const WireListener& listener = nullptr) {
    folder.write("script.sql", script);
    return shell(
        "mariadb --no-defaults -h 127.0.0.1 -P $PORT -u any -pthing --default-character-set=utf8mb4 -Nf "
        "--local-infile --skip-print-query-on-error shop < script.sql",
        listener);
  }

  std::string python(const std::string& script, const WireListener& listener = nullptr) {
    folder.write("client.py",
                 "import os, pymysql\ndef connect(**more):\n  return pymysql.connect(host='127.0.0.1', "
                 "port=int(os.environ['PORT']), user='a', password='b', database='shop', **more)\n" +
                     script);
    return shell("/usr/bin/python3 client.py", listener);
  }

  WireListener noting(Texts& labels) {
    return [&labels](const Operation& point) {
      if (point.wire.moment == Moment::Before) labels.push_back(point.path.substr(point.path.find(' ') + 1));
      return Passage::Pass;
    };
  }

  // What a query gives in each state that is saved while a script runs, or "unknown".
  Texts committed_during(const std::string& script, const std::string& query) {
    std::vector<std::optional<std::string>> names;
    const std::string start = server().save();
    sql(script, [&](const Operation&) {
      if (const auto name = server().save_committed(false); names.empty() || name != names.back())
        names.push_back(name);
      return Passage::Pass;
    });
    Texts answers;
    for (const auto& name : names) {
      if (name) server().load(name->empty() ? start : *name);
      answers.emplace_back(name ? trim(sql(query)) : "unknown");
    }
    answers.erase(std::unique(answers.begin(), answers.end()), answers.end());
    return answers;
  }

  Texts relations() {
    Texts names;
    for (const Table& table : store->open({}, Access::Throwaway)->tables()) names.push_back(table.name);
    return names;
  }

  Scratch folder;
  std::string remarks;
  std::string lacking;
  std::unique_ptr<Store> store;
};

TEST_F(MysqlStandIn, AnyServerLoadsAllThatWasSaved) {
  const std::string empty = server().save();
  ASSERT_EQ(sql(R"(set sql_mode = '';
    create table parent (id int auto_increment primary key, f float, d double, l varchar(9) charset latin1, b blob,
      e enum('2', '1'), bits bit(9), at timestamp(3) null, g point, j json, u uuid, twice double as (d * 2),
      hidden int invisible default 4, w text charset utf16);
    insert into parent (f, d, l, b, e, bits, at, g, j, u, w) values (1.2345678, 0.1e0 + 0.2, 'é', x'00ff275c1a', '1', 257,
      '2026-03-01 01:02:03.5', point(1, 2), '{"a": "😀"}', '123e4567-e89b-12d3-a456-426655440000', '😀');
    insert into parent (e, at) values ('neither', 0), (null, null); delete from parent where id = 3;
    create table child (parent int, foreign key (parent) references parent (id)); insert into child values (2), (1);
    create table log (n int) engine memory; create table mysql.mine (n int) engine myisam select 5 as n;
    create trigger noted after insert on child for each row insert into log values (new.parent);
    insert into child values (1);
    create table gone (a int); create view broken as select * from gone; drop table gone;
    create view counted as select count(*) from child; create function two() returns int return 2;
    create sequence numbers; create table drawn (n int default nextval(numbers)); insert into drawn values ();
    create database `o.ther` charset latin1; create table `o.ther`.`a``b` select 1 as a;
    create user analyst identified by 'x'; grant select on shop.* to analyst; alter user root@localhost identified by 'y';
    set global group_concat_max_len = 77, global sql_mode = 'ANSI_QUOTES')"),
            "");
  const std::string look = R"(checksum table parent extended; select * from child ignore index (parent);
    insert into parent () values (); insert into child values (last_insert_id()); select * from log;
    insert into child values (99); select * from counted, mysql.mine, `o.ther`.`a``b`; select two(), nextval(numbers);
    show full tables; show grants for analyst; select @@group_concat_max_len; show create database `o.ther`)";
  const std::string full = server().save();
  const Digest state = store->open({}, Access::Throwaway)->other_state();
  const std::string seen = sql(look);
  EXPECT_THAT(seen, HasSubstr("\n2\n1\n1\n1\n4\n4\t5\t1\n2\t2\nbroken\tVIEW"));
  EXPECT_NE(store->open({}, Access::Throwaway)->other_state(), state);
  server().load(full);
  EXPECT_EQ(sql(look), seen);

  server().load(empty);
  EXPECT_EQ(sql("show tables; select user from mysql.user where user = 'analyst'; select @@group_concat_max_len = 77"),
            "0\n");
  const std::unique_ptr<Store> first = std::exchange(store, make_store());
  server().load(full);
  EXPECT_EQ(store->open({}, Access::Throwaway)->other_state(), state);
  EXPECT_EQ(sql(look), seen);
  EXPECT_THAT(relations(), testing::IsSupersetOf({"parent", "mysql.mine", "`o.ther`.`a``b`"}));
}

TEST_F(MysqlStandIn, SavesWhatAKillWouldLeave) {
  sql("create table t (a int)");
  const std::string count = "select count(*) from t";
  const std::string two = "insert into t values (1); insert into t values (2);";
  EXPECT_THAT(committed_during("begin;" + two + "commit", count), ElementsAre("0", "2"));
  EXPECT_THAT(committed_during("begin;" + two + "create table if not exists t (a int); rollback", count),
              ElementsAre("2", "4"));
  folder.write("rows", "1\n2\n");
  const std::string load = "load data local infile 'rows' into table t";
  EXPECT_THAT(committed_during("truncate t;" + load, count), ElementsAre("4", "0", "2"));
  EXPECT_THAT(committed_during("delimiter //\n" + two + "//", count), ElementsAre("2", "3", "4"));
  EXPECT_THAT(committed_during("lock tables t write; delete from t; unlock tables", count), Contains("unknown"));
  sql("alter table t engine myisam");
  EXPECT_THAT(committed_during("begin;" + two + "rollback", count), ElementsAre("0", "1", "2"));
  EXPECT_THAT(committed_during(load, count), ElementsAre("2", "unknown", "4"));
}

TEST_F(MysqlStandIn, HousekeepingIsNoPointAndRepeatsAreThinned) {
  Texts labels;
  EXPECT_EQ(python(R"(
db = connect(ssl={'check_hostname': False}); cursor = db.cursor(); db.ping(); db.rollback()
for sql in ["set names 'utf8mb4' collate 'utf8mb4_0900_ai_ci'", 'select 1', 'show tables', 'create table t (a longtext)']:
  cursor.execute(sql)
for n in range(20): cursor.execute('insert into t values (%s)', 'x' * 17_000_000 if n == 0 else n)
db.commit(); db.rollback()
cursor.execute('select a from t'); print(len(cursor.fetchone()[0]), db._sock.version()[:3]))",
                   noting(labels)),
            "17000000 TLS\n");
  EXPECT_THAT(labels, ElementsAre("CREATE TABLE", "INSERT t", "INSERT t", "INSERT t", "INSERT t", "INSERT t",
                                  "INSERT t", "COMMIT", "SELECT"));
}

TEST_F(MysqlStandIn, SeveralStatementsRunToTheirEndOrTheirFirstError) {
  EXPECT_EQ(python(R"(
cursor = connect(client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS, autocommit=True).cursor()
cursor.execute('create database other; use other; create table t (a int); select 7; select * from absent; drop table t')
try:
  while cursor.nextset(): print(*cursor.fetchall(), end='')
except pymysql.ProgrammingError as error: print(error.args[0], flush=True)
cursor.execute('insert into t values (1); do sleep(0.1); insert into t values (2)')
os._exit(0))"),
            "(7,)1146\n");
  EXPECT_EQ(lacking, "other");
  EXPECT_EQ(sql("select sum(a) from other.t"), "3\n");
}

TEST_F(MysqlStandIn, AProcedureThatAKillCouldStopIsABlindSpot) {
  const auto call = [this](const std::string& body) {
    return sql("delimiter //\ncreate or replace procedure p() begin " + body + " end//\ncall p()//");
  };
  EXPECT_EQ(call("create table t (a int); select 1;"), "1\n");
  EXPECT_THAT(server().blind_spots(), testing::IsEmpty());
  EXPECT_EQ(call("select 1; delete from t; select 2; insert into t values (1);"), "1\n2\n");
  EXPECT_THAT(server().blind_spots(), ElementsAre(testing::Field(&BlindSpot::name, "mysql long call")));
}

TEST_F(MysqlStandIn, NodePreparesStatementsAndChangesItsUser) {
  NEEDS_NODE();
  folder.write("client.js", R"((async () => {
    const db = await require('mysql2/promise').createConnection({host: '127.0.0.1', port: process.env.PORT, user: 'a',
      password: 'b', database: 'shop', compress: true, ssl: {rejectUnauthorized: false}});
    await db.query('create table t (a int)');
    await db.execute('insert into t values (?)', [4]);
    await db.changeUser({user: 'c', password: 'd', database: 'new'});
    console.log(JSON.stringify((await db.execute('select a, database() d from shop.t where a > ?', [1]))[0]));
    await db.end();
  })())");
  Texts labels;
  EXPECT_EQ(shell("node client.js", noting(labels)), "[{\"a\":4,\"d\":\"new\"}]\n");
  EXPECT_THAT(labels, ElementsAre("CREATE TABLE", "INSERT t", "SELECT"));
}

TEST_F(MysqlStandIn, UsesNoFileOfTheMachineAndStaysUp) {
  folder.shell("chmod 777 . ..; echo mine > in");
  const std::string said = sql(fmt::format(R"(create table t (a text); load data infile '{0}/in' into table t;
    select 1 into outfile '{0}/out'; set global general_log_file = '{0}/out', global general_log = 1; shutdown;
    create table u (a int) data directory '{0}'; set password = password('new');
    select load_file('{0}/in'), count(*) from t)",
                                           folder.path().string()));
  EXPECT_THAT(said, HasSubstr("NULL\t0\n"));
  EXPECT_EQ(folder.shell("ls").out, "in\nscript.sql\n");
  EXPECT_THAT(remarks, testing::AllOf(HasSubstr("LOAD DATA LOCAL"), HasSubstr("may not shut")));
  EXPECT_EQ(sql("xa start 'x'; insert into t values (1); xa end 'x'; xa prepare 'x'"), "");
  EXPECT_EQ(sql("create event e on schedule every 1 day do delete from t; drop table t"), "");
  Texts spots;
  for (const BlindSpot& spot : server().blind_spots()) spots.push_back(spot.name);
  EXPECT_THAT(spots, ElementsAre("mysql events", "mysql prepared transaction", "mysql server files"));
}

TEST_F(MysqlStandIn, SaysWhenOnlyMysqlHasTheSyntax) {
  sql("create table t (a int primary key, j json); insert into t valeus ('->>')");
  EXPECT_EQ(remarks, "");
  sql("insert into t values (1, '1') as new on duplicate key update j = new.j; select j->>'$' from t;"
      "create table u (a text) collate utf8mb4_0900_zz_ci");
  EXPECT_THAT(remarks, testing::AllOf(HasSubstr("AS new"), HasSubstr("->>"), HasSubstr("utf8mb4_0900")));
}

TEST_F(MysqlStandIn, TellsALockFromWork) {
  sql("create table t select 1 as a");
  std::set<ServerWait> seen;
  const std::jthread watcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && !std::filesystem::exists(folder / "seen")) {
      if (seen.insert(server().wait()); seen.size() == 3) folder.write("seen", "");
    }
  });
  EXPECT_EQ(python(R"(
one, other = connect().cursor(), connect().cursor()
one.execute('update t set a = 2'); other.execute('set innodb_lock_wait_timeout = 1')
for _ in range(20):
  if os.path.exists('seen'): print('both'); break
  other.execute('do sleep(0.2)')
  try: other.execute('update t set a = 3')
  except pymysql.OperationalError: pass)"),
            "both\n");
}

}  // namespace
}  // namespace rerunproof::test

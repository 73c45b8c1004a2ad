// A database on a server of the user's is only read, and the pipeline gets a copy.
#include <fmt/core.h>

#include "tests/postgres/fixture.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;

class GivenServer : public WithPostgres {
 protected:
  // Runs `replay` on a script for psql.
  Report replay(const UsersServer& users, const std::string& sql, int status, const std::string& more = "") {
    folder.write("load.sql", sql);
    folder.write("rerunproof.yaml",
                 fmt::format("run: psql -XAtq -f load.sql\ntargets: [{{postgres: '{}'}}]\n{}", users.dsn(), more));
    return check("--only replay --jobs 1", status);
  }
};

TEST_F(GivenServer, TheCopyHasItsRowsRolesAndSettings) {
  const UsersServer users;
  users.ask("create table seen (what text); insert into seen values ('mine')");
  users.as_admin(R"(create role analyst; revoke all on database shop from public;
    grant connect on database shop to analyst with grant option; comment on database shop is 'it''s ours';
    alter database shop connection limit 30; alter database shop set app.tenant = 'a b';
    alter role etl in database shop set search_path = "Odd, name", sales;
    alter role etl in database shop set work_mem = '7MB')");
  const std::string question = R"(
    select concat_ws(' ', current_user, datname, current_setting('search_path'), current_setting('work_mem'),
                     current_setting('app.tenant'), datconnlimit, shobj_description(oid, 'pg_database'), datacl,
                     (select min(what) from seen where what = 'mine'))
    from pg_database where datname = current_database())";
  const std::string expected = users.ask(question);
  ASSERT_EQ(expected, R"(etl shop "Odd, name", sales 7MB a b 30 it's ours {etl=CTc/etl,analyst=c*/etl} mine)");
  const Report report = replay(users, "insert into seen " + question + " returning what", 1,
                               "metrics: {count: select count(*) from seen}");
  EXPECT_EQ(result_of(report, "replay").findings.at(0).output, expected + "\n");
  EXPECT_EQ(users.ask("table seen"), "mine");
}

TEST_F(GivenServer, NothingThatItsSuperuserSendsReachesIt) {
  const UsersServer users;
  users.as_admin(fmt::format(R"(alter role etl superuser; create extension postgres_fdw; create extension dblink;
    create table archive (id int); insert into archive values (1), (2), (3);
    create server far foreign data wrapper postgres_fdw options (host '127.0.0.1', port '{}', dbname 'postgres');
    create user mapping for etl server far options (user 'etl', password '{}');
    create table orders (id int) partition by range (id);
    create foreign table old_orders partition of orders default server far options (schema_name 'public', table_name 'kept');
    create view shown as table old_orders)",
                             users.port(), UsersServer::kPassword));
  users.ask("create table kept as select 1 as id", "postgres");
  const std::string everything = "select string_agg(concat(rolname, rolcanlogin), ' ' order by oid) from pg_roles";
  const std::string before = users.ask(everything) + users.databases();
  replay(users,
         fmt::format(R"(delete from orders; delete from shown; truncate archive, old_orders;
    create schema if not exists more; import foreign schema public from server far into more; delete from more.kept;
    select dblink_exec('{}', 'delete from kept');
    copy archive to program 'psql "{}" -c "delete from kept"';
    create role intruder; create database other; alter role admin nologin; delete from archive where id = 1;
    create table if not exists done as select 1)",
                     users.dsn("postgres"), users.dsn("postgres")),
         0, "blind_spots: {sales.orders: it has a foreign partition}");
  EXPECT_EQ(users.ask("table kept", "postgres"), "1");
  EXPECT_EQ(users.ask("select count(*) from archive"), "3");
  EXPECT_EQ(users.ask(everything) + users.databases(), before);
}

TEST_F(GivenServer, ItsOwnAddressLeadsToTheCopy) {
  const UsersServer users;
  users.ask("create table orders (id int)");
  const std::string load = fmt::format("psql -Xq '{}' -c 'insert into orders values (1)'", users.dsn());
  const Report report = check(fmt::format("--only replay --target '{}' -- {}", users.dsn(), load), 1);
  EXPECT_EQ(result_of(report, "replay").findings.at(0).relation, "sales.orders");
  EXPECT_EQ(users.ask("select count(*) from orders"), "0");
}

TEST_F(GivenServer, ACopyThatFailsSaysWhy) {
  const UsersServer users;
  users.as_admin("create table hidden (id int)");
  const Finished done = folder.shell(fmt::format("rerunproof run --target '{}' -- true", users.dsn()));
  EXPECT_EQ(done.status, 3);
  EXPECT_THAT(done.err, HasSubstr("permission denied for table hidden"));
}

}  // namespace
}  // namespace rerunproof::test

// What a pipeline finds on a server of the user's, and what it can leave there.
#include <fmt/core.h>

#include "engine/targets/target_set.h"
#include "tests/postgres/fixture.h"

namespace rerunproof::test {
namespace {

using postgres::Connection;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class GivenServer : public WithPostgres {
 protected:
  void adopt(const UsersServer& users) {
    config_.targets = {{"postgres", users.dsn()}};
    targets_.emplace(config_, folder.path(), ServerContext{[](const auto&...) {}});
  }
  void let_go() { targets_.reset(); }
  Server& server() { return *targets_->servers().front(); }

  // As one run of a pipeline. Returns the first cell.
  std::string run(const std::string& sql, const std::string& database = "") {
    const auto env = server().environment(Door::Front);
    postgres::Settings settings = postgres::parse_dsn(env.at("RERUNPROOF_DSN"));
    settings["password"] = env.at("PGPASSWORD");
    if (!database.empty()) settings["dbname"] = database;
    const postgres::TextRows rows = Connection(settings).run(sql);
    server().settle();
    return rows.empty() ? "" : rows[0][0];
  }

  std::vector<std::string> blind_spots() {
    std::vector<std::string> names;
    for (const BlindSpot& spot : server().blind_spots()) names.push_back(spot.name);
    return names;
  }

 private:
  Config config_;
  std::optional<TargetSet> targets_;
};

TEST_F(GivenServer, ClonesKeepWhatATemplateDrops) {
  const UsersServer users;
  users.as_admin(R"(create role analyst; revoke all on database shop from public;
    grant connect on database shop to analyst with grant option; comment on database shop is 'it''s ours';
    alter database shop connection limit 30; alter database shop set app.tenant = 'a b';
    alter database shop set log_statement = ddl; alter database shop set session_replication_role = replica;
    alter role etl in database shop set search_path = "Odd, name", sales;
    alter role etl in database shop set work_mem = '7MB'; alter role analyst in database shop set work_mem = '9MB')");
  const std::string question = R"(
    select concat_ws(' ', current_setting('search_path'), current_setting('work_mem'), current_setting('app.tenant'),
                     datconnlimit, shobj_description(oid, 'pg_database'), datacl)
    from pg_database where datname = current_database())";
  const std::string expected = users.ask(question);
  ASSERT_THAT(expected, HasSubstr(R"("Odd, name", sales 7MB a b 30 it's ours {etl=CTc/etl,analyst=c*/etl})"));
  adopt(users);
  server().load(server().save());
  EXPECT_EQ(run(question), expected);
  EXPECT_THAT(blind_spots(), ElementsAre("postgres setting session_replication_role"));
  let_go();
}

TEST_F(GivenServer, TheOriginalsNameLeadsToTheClone) {
  const UsersServer users;
  users.ask("create table orders (id int)");
  adopt(users);
  run("insert into orders values (1)", "shop");
  EXPECT_EQ(run("select count(*) from orders"), "1");
  EXPECT_THAT([&] { run("select 1", "app"); }, ThrowsMessage<Doubt>(HasSubstr("only the scratch database")));
  let_go();
  EXPECT_EQ(users.ask("select count(*) from orders"), "0");
}

TEST_F(GivenServer, WhatReachesPastTheCloneIsRefusedOrNamed) {
  const UsersServer users;
  users.as_admin(R"(alter role etl superuser; create table orders (id int);
    create function export() returns void language plpgsql as $$ begin copy orders to '/nowhere/x'; end $$;
    create procedure nightly() language plpgsql as $$ begin perform export(); end $$;
    create function on_change() returns trigger language plpgsql as $$ begin call nightly(); return new; end $$;
    create trigger exports after insert on orders execute function on_change();
    create function run(text) returns void language plpgsql as $$ begin execute $1; end $$)");
  adopt(users);
  run("do $$ begin raise notice 'one transaction'; end $$");
  run("do $$ begin commit; end $$");
  run("select 1 as export from orders");
  EXPECT_THAT(blind_spots(), ElementsAre());

  EXPECT_THAT([&] { run("call nightly()"); }, ThrowsMessage<Doubt>(HasSubstr("would write a real file")));
  EXPECT_THROW(run("insert into orders values (1)"), Doubt);
  EXPECT_THAT([&] { run("grant pg_monitor to etl"); }, ThrowsMessage<Doubt>(HasSubstr("would change the server")));
  EXPECT_EQ(users.ask("select count(*) from pg_auth_members where member = 'etl'::regrole"), "0");
  run("select pg_read_file('PG_VERSION')");
  run("select run('create ro' || 'le hidden')");
  run("do $$ begin commit; raise notice 'between'; end $$");
  EXPECT_THAT(blind_spots(), ElementsAre("postgres CALL nightly", "postgres DO", "postgres GRANT",
                                         "postgres INSERT orders", "postgres role hidden", "postgres server files"));
  let_go();
}

TEST_F(GivenServer, NoCloneAndNoPreparedTransactionIsLeftUnsaid) {
  const UsersServer users;
  const std::string databases = users.databases();
  adopt(users);
  run("begin; create table t (a int); prepare transaction 'load'");
  EXPECT_THAT(blind_spots(), ElementsAre("postgres prepared transaction"));
  for (int state = 0; state < 6; ++state) server().save();

  // A run that an error cuts short is never settled.
  const std::string working = server().environment(Door::Front).at("PGDATABASE");
  users.ask("begin; create table t (a int); prepare transaction 'unsettled'", working);
  let_go();
  EXPECT_EQ(users.databases(), databases);
  EXPECT_EQ(users.ask("select count(*) from pg_prepared_xacts"), "0");

  adopt(users);
  const std::string stuck = server().save();
  users.as_admin(fmt::format("alter database {} owner to admin", stuck));
  EXPECT_THAT([&] { server().discard_saved(); },
              ThrowsMessage<Doubt>(AllOf(HasSubstr("cannot drop 1 scratch database"), HasSubstr(stuck))));
  let_go();
}

}  // namespace
}  // namespace rerunproof::test

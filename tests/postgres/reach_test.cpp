#include "servers/postgres/reach.h"

#include <gtest/gtest.h>

#include "servers/postgres/statement.h"

namespace rerunproof::postgres {
namespace {

void expect_reach(const Reaches& expected, const std::vector<std::string>& texts) {
  const KnownObjects known = {
      .used = {{"far.orders", {Reach::UsesOtherServer}}},
      .changed = {{"far.orders", {Reach::ChangesOtherServer}}, {"exported", {Reach::WritesFile}}},
      .called = {{"archive", {Reach::WritesFile}}},
      .roles = {"reader"}};
  for (const std::string& sql : texts) EXPECT_EQ(reach_of(sql, "scratch", known), expected) << sql;
}

TEST(Reach, OfOrdinaryWorkIsNothing) {
  expect_reach({},
               {"create table role (a text default 'drop database x')",
                "insert into notes values ('pg_read_file', 'it''s; drop role x')", "copy orders from stdin",
                "select archive from exported", "copy (select a from t) to stdout", "grant select on orders to reader",
                "grant select on role to reader", "grant connect on database scratch to reader",
                "alter database scratch set work_mem = '8MB'", "alter role etl in database scratch reset all",
                "create user mapping for etl server far", "comment on table t is 'grant x to y'",
                "create extension if not exists dblink", "select * from pg_database", "update orders set a = 1",
                "do $$ begin raise notice 'drop role x'; execute 'truncate t'; end $$",
                "do $$ begin insert into log values ('drop user data'); end $$",
                "do $$ begin if false then create role reader; end if; end $$"});
}

TEST(Reach, FindsChangesToTheCluster) {
  expect_reach({Reach::ChangesCluster},
               {"select 1; DROP DATABASE shop", "grant reader to etl", "revoke reader from etl",
                "revoke connect on database shop from public", "grant all on database scratch, shop to etl",
                "alter database scratch rename to other", "alter role etl in database shop set work_mem = '8MB'",
                "comment on role etl is 'x'", "alter system reset all", "drop owned by etl", "create role reader",
                "select pg_catalog.pg_drop_replication_slot('s')", "update pg_database set datallowconn = false",
                "do $$ begin if true then create role writer; end if; end $$",
                "do 'begin execute ''alter role '' || current_user || '' nologin''; end'",
                "create or replace function f() returns void language sql as $f$ drop role x $f$"});
  expect_reach({Reach::ChangesCluster, Reach::LeavesCluster}, {"create tablespace t location '/data'"});
}

TEST(Reach, FindsFilesAndOtherServers) {
  expect_reach(
      {Reach::WritesFile},
      {"copy t to '/x'", "COPY (select a from t) TO E'/x' csv", "copy t from program 'ls'", "select lo_export(1, '/x')",
       "call archive()", "update exported set a = 1", "do $$ begin execute format('copy %I to %L', 't', '/x'); end $$",
       "do $$ declare q text := 'copy t to ' || quote_literal('/x'); begin execute q; end $$"});
  expect_reach({Reach::ReadsFile}, {"copy t (a, b) from '/x'", "insert into t select pg_read_file('/x')",
                                    "create server s foreign data wrapper file_fdw"});
  expect_reach({Reach::UsesOtherServer},
               {"insert into orders select * from far.orders", "create server s foreign data wrapper postgres_fdw"});
  expect_reach({Reach::UsesOtherServer, Reach::ChangesOtherServer},
               {"delete from only far.orders", "truncate table far.orders"});
}

TEST(Statement, KnowsWhetherItMayCommitAndGoOn) {
  for (const char* sql : {"call load()", "do $$ begin commit; end $$", "insert into t values (1); commit; select 1",
                          "begin; commit; begin; commit"})
    EXPECT_TRUE(parse_statement(sql).commits_midway) << sql;
  for (const char* sql : {"do $$ begin perform 1; end $$", "begin; call load(); commit;", "select 1; select 2"})
    EXPECT_FALSE(parse_statement(sql).commits_midway) << sql;
}

}  // namespace
}  // namespace rerunproof::postgres

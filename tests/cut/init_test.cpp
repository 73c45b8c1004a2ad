// `init` finds the source tables of a script by trial, and those of a dbt project in its manifest.
#include <fmt/core.h>

#include "tests/cut/fixture.h"

namespace rerunproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kShop = R"(
create table customers (id integer primary key, name, updated_at);
insert into customers values (1, 'a', '2026-01-01 00:00:00'), (2, 'b', '2026-04-03 00:00:00');
create table orders (order_id integer primary key, customer_id, updated_at, _loaded_at, done default 0);
insert into orders values (11, 2, '2026-04-01 08:00:00', '2026-04-01 09:00:00', 0),
  (12, 1, '2026-04-02 08:00:00', '2026-04-02 09:00:00', 0), (13, 2, '2026-04-03 08:00:00', '2026-04-03 09:00:00', 0);
create table visits (id, updated_at);
insert into visits values (1, '2026-04-01'), (2, '2026-04-02');
)";

class SourceTables : public CutProject {
 protected:
  void SetUp() override {
    folder.write("../shop.sql", kShop);
    ASSERT_EQ(shell("sqlite3 shop.db < ../shop.sql").status, 0);
  }

  // It loads the orders for which `is_new` holds, with their customers' names.
  void write_job(const std::string& is_new, const std::string& more = "",
                 const std::string& opening = "shop.db \"") const {
    folder.write("load.sh", fmt::format(R"(sqlite3 -bail {} begin;
      create table if not exists facts (order_id primary key, name, changed, seen_at);
      insert or replace into facts select order_id, name, o.updated_at, _loaded_at
        from orders o join customers c on c.id = customer_id where {}; {} commit")",
                                        opening, is_new, more));
  }

  std::string init(const std::string& arguments = "-- sh load.sh") const {
    const Finished done =
        shell("rm -f rerunproof.yaml; chmod -f +x bin/dbt; PATH=bin:$PATH rerunproof init " + arguments);
    EXPECT_EQ(done.status, 0) << done.err;
    return folder.read("rerunproof.yaml");
  }

  const std::string by_load_ = "_loaded_at > (select ifnull(max(seen_at), '') from facts)";
  const std::string by_event_ = "o.updated_at > (select ifnull(max(changed), '') from facts)";
};

TEST_F(SourceTables, OnlyATableThatIsReadAndNotLookedUpIsCut) {
  write_job(by_load_);
  const std::string config = init();
  EXPECT_THAT(config, HasSubstr("\n  tables: {orders: \"_loaded_at\"}\n  load: [_loaded_at]\n"));
  EXPECT_THAT(config, HasSubstr("customers stays whole"));
  EXPECT_THAT(config, HasSubstr("\n  facts.seen_at: "));
  check("replay,late-batch,completeness,rebatch", 0);
  write_job(by_event_);
  EXPECT_EQ(finding_in(check("late-batch", 1), "late-batch").relation, "facts");
}

TEST_F(SourceTables, AProjectThatHasRunStartsWithoutItsResultsAndItsWatermark) {
  write_job("o.updated_at > (select ifnull(max(bound), '') from marks)",
            "insert or replace into marks select 1, max(updated_at) from orders having count(*) > 0;");
  ASSERT_EQ(shell("sqlite3 shop.db 'create table marks (id primary key, bound)' && sh load.sh").status, 0);
  EXPECT_THAT(init(), HasSubstr("\nstart:\n  empty: [facts, marks]\n"));
  check("late-batch", 1);
}

TEST_F(SourceTables, ADatabaseThatIsOnlyReadIsNoTargetEvenWhereTheResultsAreUpToDate) {
  write_job(by_load_, "", "out.db \"attach 'shop.db' as shop;");
  ASSERT_EQ(shell("sh load.sh").status, 0);
  const std::string config = init();
  EXPECT_THAT(config, HasSubstr("\ntargets:\n  - sqlite: out.db\n\n"));
  EXPECT_THAT(config, testing::AllOf(HasSubstr("\n  database: {sqlite: shop.db}\n"), HasSubstr("\n  table: facts\n")));
}

TEST_F(SourceTables, StartNamesTheTargetWhereThereAreSeveral) {
  write_job("not done",
            "update orders set done = 1; create table if not exists main.customers (id); "
            "insert into main.customers select 1 from shop.orders where not exists (select 1 from main.customers);",
            "out.db \"attach 'shop.db' as shop;");
  ASSERT_EQ(shell("sed -i 's/join customers/join shop.customers/' load.sh && sh load.sh && sqlite3 shop.db 'update "
                  "orders set done = 0'")
                .status,
            0);
  EXPECT_THAT(init("--target out.db --target shop.db -- sh load.sh"),
              HasSubstr("\n  empty: [out.db/customers, out.db/facts]\n"));
  check("replay,late-batch", 0);
}

TEST_F(SourceTables, OneThatIsAcknowledgedToIsASource) {
  write_job("not done", "update orders set done = 1;");
  EXPECT_THAT(init(), HasSubstr("\n  tables: {orders: "));
  check("replay,late-batch,recovery", 0);
}

TEST_F(SourceTables, ACounterThatPicksNewRowsIsOnlySentInOrder) {
  ASSERT_EQ(shell("sqlite3 shop.db \"update orders set _loaded_at = null\"").status, 0);
  write_job("order_id > (select ifnull(max(order_id), 0) from facts)", "", "out.db \"attach 'shop.db' as shop;");
  const std::string config = init();
  EXPECT_THAT(config, HasSubstr("\n  tables: {orders: \"order_id\"}\n  database: {sqlite: shop.db}\n"));
  EXPECT_THAT(config, HasSubstr("\n  order: arrival\n"));
}

TEST_F(SourceTables, WhereOnlyTheLoadOrdersTheRowsOfAnIdTheyAreOnlySentInOrder) {
  folder.write(
      "../plans.sql",
      "create table plans (user_id, plan, load_no); insert into plans values (1, 'a', 1), (2, 'a', 1), (1, 'b', 2);");
  folder.write("load.sh", R"(sqlite3 shop.db "begin; create table if not exists current (user_id primary key, plan);
    insert or replace into current select user_id, plan from plans order by load_no; commit")");
  ASSERT_EQ(shell("sqlite3 shop.db < ../plans.sql").status, 0);
  EXPECT_THAT(init(), testing::AllOf(HasSubstr("\n  into: 2\n"), HasSubstr("\n  order: arrival\n")));
  check("replay,sequences,completeness", 0);
}

class DbtSources : public SourceTables {
 protected:
  void SetUp() override {
    SourceTables::SetUp();
    folder.write("dbt_project.yml", "name: shop\nprofile: shop\n");
    folder.write("bin/dbt", "#!/bin/sh\nmkdir -p target; cp made.json target/manifest.json; sh load.sh\n");
  }

  // `facts` is made from a staging view of the orders, and from `parents`.
  void write_manifest(const std::string& facts_config, const std::string& code, const std::string& parents = "") const {
    folder.write("made.json", fmt::format(R"json({{
      "metadata": {{"dbt_schema_version": "dbt/manifest/v12.json", "adapter_type": "sqlite"}},
      "sources": {{"o": {{"resource_type": "source", "identifier": "orders"}},
                   "c": {{"resource_type": "source", "identifier": "customers", "loaded_at_field": "updated_at::timestamp"}}}},
      "nodes": {{
        "s": {{"resource_type": "model", "alias": "staged", "config": {{"materialized": "view"}},
               "raw_code": "select order_id, datetime(updated_at) as changed from x", "depends_on": {{"nodes": ["o"]}}}},
        "f": {{"resource_type": "model", "name": "facts", "alias": "facts", "compiled_code": "x", "raw_code": "{}",
               "config": {{"materialized": "incremental", "unique_key": "order_id"{}}}, "depends_on": {{"nodes": ["s"{}]}}}},
        "h": {{"resource_type": "snapshot", "name": "seen", "alias": "seen", "compiled_code": "x",
               "config": {{"materialized": "snapshot"}}, "depends_on": {{"nodes": ["s"]}}}},
        "l": {{"resource_type": "model", "alias": "latest", "compiled_code": "x", "config": {{"materialized": "table"}},
               "depends_on": {{"nodes": ["h"]}}}},
        "t": {{"resource_type": "test", "name": "has_key", "attached_node": "f", "config": {{}},
               "test_metadata": {{"name": "not_null", "kwargs": {{"column_name": "order_id"}}}}}}}}}})json",
                                          code, facts_config, parents));
    ASSERT_EQ(shell(R"(sed -i 's/"alias"/"schema": "main", &/' made.json)").status, 0);
  }

  const std::string snapshot_ =
      "create table if not exists seen (id primary key, others); insert or ignore into seen select order_id, "
      "(select count(*) from orders) from orders; drop table if exists latest; create table latest as select * from "
      "seen;";
};

TEST_F(DbtSources, ASnapshotExemptsOnlyItselfAndWhatIsMadeFromIt) {
  write_manifest("", "select 1", ", \"c\"");
  write_job(by_load_, snapshot_);
  ASSERT_EQ(shell("sh load.sh").status, 0);
  const std::string config = init("");
  EXPECT_THAT(config, HasSubstr("\n  tables: {orders: \"_loaded_at\"}\n"));
  EXPECT_THAT(config, HasSubstr("customers stays whole, as facts looks rows up in it"));
  EXPECT_THAT(config, HasSubstr("\n  drop: [facts, seen, latest]\n"));
  EXPECT_THAT(config, HasSubstr("\n  atomic: per-table\n  order: {seen: arrival, latest: arrival}\n"));
  EXPECT_THAT(config, HasSubstr("\n  has_key: "));
  check("late-batch,expect", 0, "PATH=bin:$PATH");
  write_job(by_event_, snapshot_);
  EXPECT_EQ(finding_in(check("late-batch", 1, "PATH=bin:$PATH"), "late-batch").relation, "facts");
}

TEST_F(DbtSources, AFilteredColumnIsFollowedThroughItsRenaming) {
  ASSERT_EQ(shell("sqlite3 shop.db \"update orders set _loaded_at = null, customer_id = 1; "
                  "alter table orders add modified_at; update orders set modified_at = date(updated_at)\"")
                .status,
            0);
  write_manifest("", "{% if is_incremental() %} where changed > 1 {% endif %}");
  write_job(by_event_, snapshot_);
  EXPECT_THAT(init(""), HasSubstr("\n  tables: {customers: \"updated_at\", orders: \"updated_at\"}\n"));
}

TEST_F(DbtSources, AMicrobatchModelGetsABatchAndAClockForEachPeriod) {
  write_manifest(R"(, "incremental_strategy": "microbatch", "batch_size": "day", "event_time": "changed")", "",
                 ", \"c\"");
  write_job("true", snapshot_);
  const std::string config = init("");
  EXPECT_THAT(config, HasSubstr("- {id: \"2026-04-03\", at: \"2026-04-03T12:00:00Z\"}\n"));
  EXPECT_THAT(config, HasSubstr("\n  tables: {orders: \"updated_at\"}\n  load: [_loaded_at]\n"));
  EXPECT_THAT(config, HasSubstr("\n  order: {facts: arrival, "));
  EXPECT_THAT(find_check(check("late-batch", 3, "PATH=bin:$PATH"), "late-batch")->reason.value_or(""),
              HasSubstr("all that the pipeline writes"));
}

TEST_F(DbtSources, AProfileForACloudWarehouseIsRefusedBeforeAnythingRuns) {
  folder.write("profiles.yml", R"(shop:
  target: "{{ env_var('STAGE', 'prod') }}"
  outputs: {prod: {type: snowflake}, dev: {type: sqlite}})");
  const Finished refused = shell("rerunproof init");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::AllOf(HasSubstr("runs on snowflake"), HasSubstr("docs/your-stack.md#snowflake")));
  write_manifest("", "");
  write_job(by_load_, snapshot_);
  EXPECT_THAT(init("-- dbt build --target dev"), Not(HasSubstr("snowflake")));
}

}  // namespace
}  // namespace rerunproof::test

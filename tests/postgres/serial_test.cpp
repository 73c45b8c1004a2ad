// `rerunproof run` on tables with a serial id, which no rollback gives back.
#include "tests/postgres/fixture.h"

namespace rerunproof::test {
namespace {

class SerialId : public WithPostgres {
 protected:
  void write_pipeline(const std::string& load_customers) {
    folder.write(
        "schema.sql",
        "create table customers (id serial primary key, email text unique);"
        "create table orders (order_no int primary key, customer_id int references customers on delete cascade)");
    folder.write("load.sql", "begin\\;" + load_customers +
                                 "\\; insert into orders select 7, id from customers where email = 'b' "
                                 "on conflict (order_no) do update set customer_id = excluded.customer_id;\ncommit;\n");
    folder.write("rerunproof.yaml",
                 "setup: psql -Xqf schema.sql\nrun: psql -Xq -v ON_ERROR_STOP=1 -f load.sql\n"
                 "targets: [{postgres: throwaway}]\n");
  }
};

const std::string kUpsert = "insert into customers (email) values ('a'), ('b') on conflict do nothing";

TEST_F(SerialId, AnUpsertBesideItPasses) {
  write_pipeline(kUpsert);
  EXPECT_EQ(result_of(check("--jobs 1 --only recovery", 0), "recovery").status, Status::Pass);
}

TEST_F(SerialId, AReplayMayNotRenumberRows) {
  write_pipeline("delete from customers\\;" + kUpsert);
  EXPECT_EQ(result_of(check("--jobs 1 --only replay", 1), "replay").findings.at(0).relation, "customers");
}

}  // namespace
}  // namespace rerunproof::test

#pragma once

#include <gmock/gmock.h>

#include "model/text.h"
#include "tests/support/scratch.h"

namespace rerunproof {

// Usage: load.sh FILE [NOTE], where NOTE is the SQL for an extra column.
inline constexpr const char* kLoader = R"sh(set -e
mkdir -p logs && echo loading >> logs/load.log
sqlite3 -bail app.db ".import --csv --schema temp '$1' new" "begin;
  create table if not exists orders (order_id primary key, updated_at, coupon, note, token);
  insert into orders select *, ${2:-null}, ${3:-null} from new where true on conflict do update
    set updated_at = excluded.updated_at, coupon = excluded.coupon where excluded.updated_at > updated_at;
  commit"
)sh";

class Init : public testing::Test {
 protected:
  Init() {
    scratch_.write("load.sh", kLoader);
    for (const std::string day : {"1", "2", "3", "4"}) {
      scratch_.write(
          "data/orders-2026-03-0" + day + ".csv",
          replace_all("order_id,updated_at,coupon\nD1,2026-03-0DT08:00:00Z,\nD2,2026-03-0DT09:00:00Z,x\n", "D", day));
    }
  }

  // The config that init writes.
  std::string init(const std::string& arguments) {
    const test::Finished finished = scratch_.shell("rm -f rerunproof.yaml; rerunproof init " + arguments);
    EXPECT_EQ(finished.status, 0) << finished.err;
    said_ = finished.out;
    return scratch_.read("rerunproof.yaml");
  }

  test::Finished run(const std::string& checks) { return scratch_.shell("rerunproof run --only " + checks); }

  std::string fingerprint() const {
    return scratch_.shell("find . -mindepth 1 ! -name rerunproof.yaml -printf '%p %s %T@\\n' | sort").out;
  }

  test::Scratch scratch_;
  std::string said_;  // By the last init.
};

}  // namespace rerunproof

// Every "to enable" line of a report is put into the config, where it must be accepted and settle what it was given
// for.
#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include "model/text.h"
#include "reports/json.h"
#include "tests/support/scratch.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

// As a user would: a mapping's keys are added to those that are there, and a list's items too.
void merge_into(YAML::Node config, const YAML::Node& hint) {
  for (const auto& entry : hint) {
    YAML::Node old = config[entry.first.Scalar()];
    if (old.IsMap() && entry.second.IsMap()) {
      merge_into(old, entry.second);
    } else if (old.IsSequence() && entry.second.IsSequence()) {
      for (const YAML::Node& item : entry.second) old.push_back(item);
    } else {
      old = entry.second;
    }
  }
}

class Hints : public Test {
 protected:
  // With no budget left, a run reads the config, makes its clean runs, and says which checks it would play.
  Report report_of(const std::string& command, const std::string& config) const {
    scratch_.write("config.yaml", config);
    const Finished done =
        scratch_.shell("rerunproof " + command + " config.yaml --jobs 1 --cases 1 --budget 0.001s --out out");
    EXPECT_EQ(done.status, 3) << config << done.err;
    return parse_report(scratch_.read("out/report.json"), "report.json");
  }

  // Returns the checks that had a hint. `blanks` fill in what a hint leaves to the user.
  std::vector<std::string> follow_each(const std::string& command, const std::string& config,
                                       const std::vector<std::pair<std::string, std::string>>& blanks) const {
    std::vector<std::string> hinted;
    for (const CheckResult& check : report_of(command, config).checks) {
      if (check.enable.empty() || check.id == "clock") continue;  // That one's is a package.
      SCOPED_TRACE(check.id + ": " + check.enable);
      std::string hint = replace_all(check.enable, " and ", "\n");
      for (const auto& [blank, text] : blanks) hint = replace_all(hint, blank, text);
      YAML::Node advised = YAML::Load(config);
      merge_into(advised, YAML::Load(hint));
      const Report again = report_of(command + " --only " + check.id, YAML::Dump(advised));
      EXPECT_EQ(again.reason, std::nullopt) << again.output;
      EXPECT_NE(find_check(again, check.id)->reason, check.reason);
      hinted.push_back(check.id);
    }
    return hinted;
  }

  Scratch scratch_;
};

TEST_F(Hints, OfAnOrdinaryConfigWork) {
  scratch_.write("a.jsonl", R"({"id": 1, "at": "2026-03-01"})"
                            "\n");
  scratch_.write("extract", "#!/bin/sh\nmkdir -p \"$2\" && cp \"$1\" \"$2\"\n");
  scratch_.write("last-release/load", "#!/bin/sh\nsh load.sh \"$1\"\n");
  scratch_.shell("chmod +x extract last-release/load");
  scratch_.write("b.jsonl", R"({"id": 2, "at": "2026-03-02"})"
                            "\n");
  scratch_.write("load.sh", R"sh(sqlite3 shop.db "create table if not exists orders (id primary key, at, total);
create table if not exists watermarks (source, upper_bound);
replace into orders select j->>'id', j->>'at', 1 from (select cast(readfile('$1') as text) as j)")sh");
  EXPECT_THAT(
      follow_each("run",
                  "{run: 'sh load.sh {input}', targets: [{sqlite: shop.db}], batches: [{id: a, input: a.jsonl}]}",
                  {{"[COLUMN]", "[id]"},
                   {"COLUMN", "at"},
                   {"TABLE", "orders"},
                   {"COMMAND", "'python3 -m http.server -b 127.0.0.1 {port}'"},
                   {"dbt build --full-refresh", "'true'"}}),
      IsSupersetOf(
          {"watermark", "late-batch", "id-reuse", "isolation", "connection", "attempts", "upgrade", "source-change"}));
}

TEST_F(Hints, OfAPublisherWork) {
  scratch_.write("load.sh", R"sh(sqlite3 -bail shop.db ".import --csv --schema temp $1 incoming" "
create table if not exists watermarks (source, upper_bound);
create table if not exists meters (meter integer primary key, day, seen_at);
replace into meters select * from incoming")sh");
  const std::string config = R"yaml(
deliver: (echo meter,day,seen_at; cat {input}/meters/*.jsonl | sed 's/"[a-z_]*"://g; s/[{}"]//g') > {batch}.csv
run: [sh, load.sh, "{batch}.csv"]
targets: [{sqlite: shop.db}]
certify:
  contract: 2
  capabilities: []
  files: [load.sh]
  datasets:
    meters: {columns: {meter: integer, day: date, seen_at: utc}, key: meter, version: seen_at, facts: meters}
)yaml";
  const std::vector<std::pair<std::string, std::string>> blanks = {
      {"DATASET", "meters"}, {"COLUMN", "day"}, {"COMMAND", "'python3 -m http.server -b 127.0.0.1 {port}'"}};
  EXPECT_THAT(follow_each("certify", config, blanks), IsSupersetOf({"watermark", "id-reuse", "isolation", "overlap"}));
  EXPECT_THAT(scratch_.shell("cat out/summary.md").out, Not(ContainsRegex("--(exhaustive|depth|shard|skip)")));
}

}  // namespace
}  // namespace rerunproof::test

#include "config/load.h"

#include <gmock/gmock.h>

#include <random>

#include "config/document.h"
#include "model/error.h"
#include "model/text.h"
#include "tests/support/scratch.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kLeast = "run: load\ntargets: [{sqlite: app.db}]\n";

const std::string kEverything = R"(version: 1
name: orders é
setup: sqlite3 app.db < schema.sql
deliver: [cp, {input}, inbox/]
extract: ./extract {input} {raw}
raw: raw/batch_id={batch}/attempt_id={attempt}/
run: |
  load {raw}
  check {dsn}
env: {LOG_LEVEL: warn, DAY: "{batch}", EMPTY: ""}
timeout: 1m30s
ok_exit: [0, 3]
network: true
scratch: [logs/, ./target]
targets:
  - sqlite: app.db
  - postgres: throwaway
  - files: out/**/*.csv
  - command:
      relations: {orders: 'psql {dsn} -c "table orders"'}
      snapshot: [save]
      restore: restore
batches:
  - {id: 007, input: data/a.csv}
  - id: 1.10
    input: ./data/day/
    at: 2026-03-03T06:00:00Z
manifest: manifest.json
records: {key: order_id, version: updated_at, partition: day, nullable: [coupon]}
metrics:
  revenue: select day, sum(cents) from orders group by 1
watermark: select bound from watermarks
side_effects: outbox/
promises: {atomic: per-table, on_reuse: replace, on_late: reject, max_lateness: 3h, concurrent: yes, durable: true}
ignore:
  ledger.at: audit column
tolerance:
  margins.ratio: 1.0e-9
waive:
  atomicity: nobody reads meanwhile
)";

class Load : public testing::Test {
 protected:
  Load() {
    scratch_.write("project/data/a.csv", "a\n1\n");
    scratch_.write("project/data/day/part.csv", "a\n2\n");
    scratch_.write("elsewhere/b.csv", "a\n3\n");
  }

  Config parse(const std::string& text) const { return parse_config(text, "c.yaml", folder_, {"atomicity", "replay"}); }

  std::string error_in(const std::string& text) const {
    try {
      parse(text);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "accepted";
  }

  test::Scratch scratch_;
  fs::path folder_ = scratch_ / "project";
};

TEST_F(Load, TwoKeysAreEnough) {
  scratch_.write("project/rerunproof.yaml", kLeast + "ignore:\nbatches:\n");
  const Config config = load_config(folder_, {});
  EXPECT_EQ(config.name, "project");
  EXPECT_EQ(config.folder, folder_.string());
  EXPECT_EQ(config.run, (Command{{"load"}, true}));
  ASSERT_EQ(config.batches.size(), 1U);
  EXPECT_EQ(config.batches[0].id, "1");
  EXPECT_EQ(config.batches[0].input, "");
  EXPECT_THROW(load_config(folder_ / "absent.yaml", {}), UsageError);
}

TEST_F(Load, EveryKeyIsRead) {
  const Config config = parse(kEverything);
  EXPECT_EQ(config.deliver, (Command{{"cp", "{input}", "inbox/"}, false}));
  EXPECT_EQ(config.setup.words[0] + "|" + config.extract.words[0],
            "sqlite3 app.db < schema.sql|./extract {input} {raw}");
  EXPECT_EQ(config.raw, "raw/batch_id={batch}/attempt_id={attempt}");
  EXPECT_EQ(config.env.at("DAY"), "{batch}");
  EXPECT_EQ(config.timeout, 90s);
  EXPECT_THAT(config.ok_exit, ElementsAre(0, 3));
  EXPECT_THAT(config.scratch, ElementsAre("logs", "target"));
  EXPECT_EQ(config.targets.at(2), (TargetSpec{"files", "out/**/*.csv"}));
  EXPECT_EQ(config.targets.at(3).snapshot, (Command{{"save"}, false}));
  EXPECT_EQ(config.targets.at(3).relations.count("orders"), 1U);
  EXPECT_EQ(config.batches.at(0).id + " " + config.batches.at(1).id, "007 1.10");
  EXPECT_EQ(config.batches[1].input, "data/day");
  EXPECT_EQ(config.batches[1].at, parse_instant("2026-03-03 06:00"));
  EXPECT_THAT(config.records.value().key, ElementsAre("order_id"));
  EXPECT_EQ(config.records->version + config.records->partition + config.records->nullable.at(0),
            "updated_atdaycoupon");
  EXPECT_THAT(config.side_effects, ElementsAre("outbox"));
  EXPECT_EQ(config.promises.atomic, Atomic::PerTable);
  EXPECT_EQ(config.promises.on_reuse, OnReuse::Replace);
  EXPECT_EQ(config.promises.on_late, OnLate::Reject);
  EXPECT_EQ(config.promises.max_lateness, 3h);
  EXPECT_TRUE(config.network && config.promises.concurrent && config.promises.durable);
  EXPECT_EQ(config.manifest, "manifest.json");
  EXPECT_EQ(config.metrics.count("revenue") + config.ignore.count("ledger.at") + config.waive.count("atomicity"), 3U);
  EXPECT_EQ(config.watermark, "select bound from watermarks");
  EXPECT_EQ(config.tolerance.at("margins.ratio"), 1e-9);
}

TEST_F(Load, EachMistakeNamesItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"timout: 5s", "3: unknown key 'timout'; did you mean 'timeout'?"},
      {"promises:\n  durible: true", "4: promises: unknown key 'durible'; did you mean 'durable'?"},
      {"promises: {atomic: per_table}", "3: promises.atomic: unknown value 'per_table'; did you mean 'per-table'?"},
      {"run: again", "3: the key 'run' is repeated; it is also on line 1"},
      {"batches:\n- id: a\n- id: a", "5: batches.id: 'a' is repeated; it is also on line 4"},
      {"batches:\n- input: data/a.csv", "4: batches: 'id' is required"},
      {"batches:\n- {id: a, input: data/z.csv}", "4: batches.input: cannot read 'data/z.csv'"},
      {"batches: [{id: a, input: .}]", "3: batches.input: '.' holds the whole project"},
      {"batches: [{id: a, at: 01/02/2026}]", "3: batches.at: expected a time"},
      {"batches: [{id: a, input: data/day}]\nmanifest: m.json", "4: manifest: the input 'data/day' is not a folder"},
      {"timeout: soon", "3: timeout: expected a duration such as 90s, 5m, 3h or 7d, found 'soon'"},
      {"timeout: 0s", "3: timeout: must be longer than zero"},
      {"network: [true]", "3: network: expected true or false, found a list"},
      {"ok_exit: [0, 256]", "3: ok_exit: expected a whole number from 0 to 255"},
      {"env: [A]", "3: env: expected a mapping"},
      {"env: {RERUNPROOF_BATCH: x}", "3: env.RERUNPROOF_BATCH: is set by rerunproof itself"},
      {"extract: pull", "3: extract: needs 'raw'"},
      {"raw: raw/{attempt}", "3: raw: needs 'extract'"},
      {"extract: pull\nraw: raw/{batch}", "4: raw: must hold {attempt}"},
      {"extract: pull\nraw: raw/{batch}/{attempt}\nbatches: [{id: ../..}]", "4: raw: 'raw/../../1' is outside"},
      {"deliver: cp {input} x", "3: deliver: {input} has no value, as batch '1' has no input"},
      {"setup: make {batch}", "3: setup: {batch} has no value here"},
      {"env: {URL: '{dsn}'}", "3: env.URL: {dsn} has no value without a target on a database server"},
      {"env: {AT: '{raw}'}", "3: env.AT: {raw} has no value without 'extract'"},
      {"watermark: select '{batch}'", "3: watermark: {batch} has no value here"},
      {"scratch: [..]", "3: scratch: '..' holds the whole folder"},
      {"side_effects: ['s3://user:secret@outbox/']", "3: side_effects: s3:// is not supported"},
      {"scratch: [.]", "3: scratch: '.' is the whole folder"},
      {"scratch: [app.db]", "3: scratch: 'app.db' covers the target 'app.db'"},
      {"scratch: ['*.log']", "3: scratch: takes files and folders, not patterns"},
      {"scratch: [app.db-wal]", "3: scratch: 'app.db-wal' covers the target's own 'app.db-wal'"},
      {"scratch: [out]\nside_effects: [out/mail]", "3: scratch: 'out' covers the side effect 'out/mail'"},
      {"ignore:\n  orders.at:", "4: ignore.orders.at: needs a reason"},
      {"ignore: [orders.at]", "3: ignore: give each with a reason"},
      {"waive: {replay: ' '}", "3: waive.replay: needs a reason"},
      {"waive: {atomic: why}", "3: waive.atomic: no such check; did you mean 'atomicity'?"},
      {"tolerance: {a.b: 5}", "3: tolerance.a.b: is relative"},
      {"tolerance: {a.b: nan}", "3: tolerance.a.b: expected a number"},
      {"records: {version: at}", "3: records: 'key' is required"},
      {"novelty: 1\nversion: 2", "4: version: this config has version 2"},
      {"certify: yes", "3: certify: expected a mapping"},
      {"name: \"open\n", "3: not valid YAML: a quote is never closed"},
      {"setup: [a, --in={input}]", "3: not valid YAML"},
      {"---\nname: second", "4: more text follows the end of the config"},
      {"```\n", "3: remove this Markdown fence"},
      {"// why\nname: x", "3: a comment starts with #"},
      {"name:\u00A0x\ntimeout: 1", "3: holds a no-break space"},
      {"name: !Ref x", "3: the tag !Ref is not supported"},
      {"name: caf\xE9", "3: not valid UTF-8"},
      {"\"\\e[2J\": 1", "3: unknown key '\\x1b[2J'"},
      {"env:\n  A: b\n\tC: d", "5: this line is indented with a tab"},
      {"x-loop: &a [*a]", "3: this alias is inside the value that it refers to"},
  };
  for (const auto& [text, message] : mistakes) EXPECT_THAT(error_in(kLeast + text), StartsWith("c.yaml:" + message));
  EXPECT_THAT(error_in("# nothing\n"), StartsWith("c.yaml:1: the config is empty"));
  EXPECT_THAT(error_in("run: x"), StartsWith("c.yaml:1: 'targets' is required"));
  EXPECT_THAT(error_in("run: x\ntargets:\n- sqllite: a"),
              HasSubstr(":3: targets: unknown key 'sqllite'; did you mean 'sqlite'"));
  EXPECT_THAT(error_in("run: x\ntargets: {files: data}\nbatches: {id: a, input: data/a.csv}"), HasSubstr("overlaps"));
}

TEST_F(Load, ATargetOutsideTheFolderIsNamedByWhereItReallyLies) {
  fs::create_directory_symlink("../elsewhere", folder_ / "linked");
  fs::create_symlink(scratch_ / "elsewhere/not-yet.db", folder_ / "dangling.db");
  fs::create_symlink("loop", folder_ / "loop");
  const std::map<std::string, std::string> places = {
      {"../a.db", "../a.db"},         {"data/../../a.db", "../a.db"},
      {scratch_ / "a.db", "../a.db"}, {"linked/a.db", "../elsewhere/a.db"},
      {"linked/../a.db", "../a.db"},  {"dangling.db", "../elsewhere/not-yet.db"}};
  for (const auto& [path, place] : places)
    EXPECT_EQ(parse("run: x\ntargets: [{sqlite: '" + path + "'}]").targets.at(0).location, place) << path;
  EXPECT_EQ(parse("run: x\ntargets: [{files: linked}]").targets.at(0).location, "linked");
  EXPECT_THAT(parse(kLeast + "scratch: [~/logs]").scratch,
              ElementsAre(fs::weakly_canonical(std::getenv("HOME")) / "logs"));
  EXPECT_THAT(error_in(kLeast + "passthrough: [app.db]"), HasSubstr("changed for real"));
  EXPECT_THAT(error_in("run: x\ntargets: [{files: 'gs://lake/orders'}]"), HasSubstr(":2: targets.files: gs://"));
  EXPECT_THAT(error_in("run: x\ntargets: [{sqlite: loop}]"), HasSubstr("loop of symbolic links"));
}

TEST_F(Load, APathInsideTheFolderBecomesRelativeUnderAnyName) {
  fs::create_directory_symlink(folder_, scratch_ / "alias");
  for (const fs::path& path : {folder_ / "db/a.db", scratch_ / "alias/db/a.db", fs::path("../project/db/a.db"),
                               fs::path("{workspace}/db/a.db")}) {
    EXPECT_EQ(parse("run: x\ntargets: [{sqlite: '" + path.string() + "'}]").targets[0].location, "db/a.db");
  }
}

TEST_F(Load, AnInputMayLieOutside) {
  const std::string absolute = scratch_ / "elsewhere/b.csv";
  const Config config =
      parse(kLeast + "batches: [{id: a, input: ../elsewhere/b.csv}, {id: b, input: " + absolute + "}]");
  EXPECT_EQ(config.batches.at(0).input, "../elsewhere/b.csv");
  EXPECT_EQ(config.batches.at(1).input, absolute);
}

TEST_F(Load, ACommandLineIsCheckedLikeAConfig) {
  const Config config = config_for_command({"load", "{batch}"}, {{"sqlite", folder_ / "app.db"}}, folder_);
  EXPECT_EQ(config.targets.at(0).location, "app.db");
  EXPECT_EQ(config.batches.at(0).id, "1");
  EXPECT_THROW(config_for_command({"load"}, {{"sqlite", ".."}}, folder_), UsageError);
  EXPECT_THROW(config_for_command({"load", "{input}"}, {{"sqlite", "app.db"}}, folder_), UsageError);
  EXPECT_THROW(config_for_command({}, {{"sqlite", "app.db"}}, folder_), UsageError);
}

TEST_F(Load, AFileAsEditorsSaveItReadsTheSame) {
  const auto as_json = [](const std::string& bytes) { return json_text(parse_yaml(bytes, "c.yaml")); };
  scratch_.write("clean", kEverything);
  const std::string clean = as_json(kEverything);
  EXPECT_EQ(as_json("\xEF\xBB\xBF" + kEverything), clean);
  EXPECT_EQ(as_json(replace_all(kEverything, "\n", "\r\n")), clean);
  EXPECT_EQ(as_json(replace_all(kEverything, "\n", "\r")), clean);
  EXPECT_EQ(as_json("---\n" + kEverything + "...\n"), clean);
  EXPECT_EQ(as_json(replace_all(kEverything, "  ", "\t")), clean);
  EXPECT_EQ(as_json(scratch_.shell("iconv -f UTF-8 -t UTF-16 clean").out), clean);
  EXPECT_EQ(as_json("\xFE\xFF" + scratch_.shell("iconv -f UTF-8 -t UTF-16BE clean").out), clean);
  EXPECT_EQ(as_json(clean), clean);
}

TEST_F(Load, JsonEscapesAndTabsAreRead) {
  const Config config =
      parse("{\n\t\"name\":\"\\ud83d\\ude00\\u00e9\\/\",\n\t\"run\":\"x\",\n\t\"targets\":[{\"delta\":\"t\"}]\n}");
  EXPECT_EQ(config.name, "😀é/");
}

TEST_F(Load, AnchorsAndMergeKeysWork) {
  const Config config = parse(kLeast + "x-common: &common {A: one, B: two}\nenv:\n  <<: *common\n  B: three\n");
  EXPECT_EQ(config.env, (std::map<std::string, std::string>{{"A", "one"}, {"B", "three"}}));
}

TEST_F(Load, InputPastALimitIsRefused) {
  EXPECT_THAT(error_in(std::string(kLargestConfig + 1, '#')), HasSubstr("larger than the limit"));
  EXPECT_THAT(error_in("run: " + std::string(5000, '[')), HasSubstr("nested deeper than 32"));
  std::string laughs = "x-0: &a0 [a]\n";
  for (int level = 1; level < 30; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    laughs += "x-" + std::to_string(level) + ": &a" + std::to_string(level) + " [" + below + ", " + below + "]\n";
  }
  EXPECT_THAT(error_in(laughs), HasSubstr("with aliases expanded"));
}

TEST_F(Load, ADamagedConfigIsReadOrRefusedWithALine) {
  constexpr std::string_view kLetters = "{}[]:,-&*!|>'\"#%?\\ \t\n\xFF";
  std::mt19937 random(3);
  for (int round = 0; round < 400; ++round) {
    std::string text = kEverything;
    for (int edits = 0; edits < 2; ++edits) {
      text.replace(random() % text.size(), random() % 6, random() % 2, kLetters[random() % kLetters.size()]);
    }
    ASSERT_THAT(error_in(text), testing::MatchesRegex("accepted|c\\.yaml:[1-9][0-9]*: .+")) << text;
  }
}

TEST(LoadRecords, ReadsTieBreakersDeletesAndOrder) {
  const auto parse = [](const std::string& more) {
    return parse_config("run: x\ntargets: [{sqlite: a}]\n" + more, "c.yaml", ".", {});
  };
  const Config config = parse(
      "records: {key: id, version: [at, lsn], deleted: {op: d}, whole: true, table: t}\npromises: {order: arrival}");
  EXPECT_EQ(config.records.value().version, "at");
  EXPECT_THAT(config.records->tie_breakers, ElementsAre("lsn"));
  EXPECT_EQ(config.records->deleted.at("op"), "d");
  EXPECT_TRUE(config.records->whole);
  EXPECT_EQ(config.records->table, "t");
  EXPECT_EQ(config.promises.order, BatchOrder::Arrival);
  EXPECT_THAT(parse("promises: {order: {plans: arrival, orders: any}}").promises.by_arrival, ElementsAre("plans"));
  EXPECT_EQ(parse("promises: {order: {orders: any}}").promises.order, BatchOrder::Any);
  for (const auto& [records, cause] :
       std::map<std::string, std::string>{{"deleted: op", "the value that marks a delete"},
                                          {"deleted: {id: 0}", "cannot mark a delete"},
                                          {"version: [at, id]", "part of the key"},
                                          {"version: []", "at least one column"}}) {
    const std::string line = "records: {key: id, " + records + "}";
    EXPECT_THAT([&] { parse(line); }, testing::ThrowsMessage<UsageError>(
                                          testing::AllOf(testing::HasSubstr("c.yaml:3"), testing::HasSubstr(cause))));
  }
}

}  // namespace
}  // namespace rerunproof

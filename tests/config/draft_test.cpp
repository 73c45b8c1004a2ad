#include "setup/draft.h"

#include <gmock/gmock.h>

#include "config/load.h"
#include "model/error.h"
#include "model/text.h"
#include "setup/batch_guess.h"
#include "setup/dbt_manifest.h"
#include "setup/schema_files.h"
#include "tests/support/scratch.h"

namespace rerunproof {
namespace {
using testing::ElementsAre;
using testing::IsEmpty;
using Names = std::vector<std::string>;

class Drafting : public testing::Test {
 protected:
  Draft draft_of(const Names& command) const {
    return {config_for_command(command, {{"sqlite", "a.db"}}, scratch_.path())};
  }

  // The command of the best guess, then its ids.
  std::string guessed(const Names& command, const Names& written = {}) const {
    const Config config = batch_guesses(draft_of(command), {.written = written}).front().config;
    std::string text = join(config.run.words, " ") + " |";
    for (const BatchSpec& batch : config.batches) text += " " + batch.id;
    return text;
  }

  DbtManifest manifest(const std::string& version, const std::string& nodes) const {
    scratch_.write("m.json", R"({"metadata": {"adapter_type": "duckdb", "dbt_schema_version": "dbt/manifest/)" +
                                 version + R"(.json"}, "macros": {"m": {}}, "nodes": {)" + nodes + "}}");
    return read_dbt_manifest(scratch_ / "m.json", "m.json");
  }

  test::Scratch scratch_;
};

TEST_F(Drafting, AnyWordsReadBackAndNoNoteEscapesItsComment) {
  const Names words = {"load", "",           "-",  "--",     "null", "~", "007", "a: b",
                       "#x",   "it's \"q\"", "\\", "a\nb\t", "é😀",   "[", "*"};
  Draft draft = draft_of(words);
  draft.notes["targets"] = {"a name with\nnetwork: true\r\xFF"};
  const Config config = parse_config(yaml_of(draft), "c.yaml", scratch_.path(), {});
  EXPECT_EQ(config.run.words, words);
  EXPECT_FALSE(config.network);
}

TEST_F(Drafting, TheExamplesAreValidOnceUncommented) {
  scratch_.write("data/2026-03-01.csv", "");
  std::string text = yaml_of(draft_of({"load"}));
  for (const std::string key :
       {"scratch", "side_effects", "batches", "records", "metrics", "watermark", "promises", "blind_spots"}) {
    ASSERT_THAT(text, testing::HasSubstr("\n# " + key + ":"));
    text = replace_all(text, "\n# " + key + ":", "\n" + key + ":");
  }
  EXPECT_EQ(parse_config(text, "c.yaml", scratch_.path(), {}).promises.on_reuse, OnReuse::Reject);
}

TEST_F(Drafting, WhatIsSeenReadsBackWithItsNotes) {
  Draft draft = draft_of({"load"});
  draft.config.strict = true;
  draft.config.depth = Depth::Light;
  draft.config.volatiles = {{"*.loaded_at", Volatility::Clock}, {"orders.id", Volatility::Surrogate}};
  draft.config.blind_spots = {{"127.0.0.1:8080", "a read-only API: #1"}};
  draft.config.passthrough = {"coverage"};
  const Names keys = {"strict", "depth", "volatile", "blind_spots", "passthrough"};
  for (const std::string& key : keys) draft.notes[key] = {"A note."};
  const std::string text = yaml_of(draft);
  for (const std::string& key : keys) EXPECT_THAT(text, testing::HasSubstr("# A note.\n" + key + ":"));
  const Config config = parse_config(text, "c.yaml", scratch_.path(), {});
  EXPECT_TRUE(config.strict);
  EXPECT_EQ(config.depth, Depth::Light);
  EXPECT_EQ(config.volatiles, draft.config.volatiles);
  EXPECT_EQ(config.blind_spots, draft.config.blind_spots);
  EXPECT_EQ(config.passthrough, draft.config.passthrough);
}

TEST_F(Drafting, SiblingsOfTheInputBecomeBatches) {
  for (const char* name : {"in/day-9.csv", "in/day-10.csv", "in/other-1.csv", "raw/2026-03-01/a.jsonl",
                           "raw/2026-03-02/a.jsonl", "lone.csv", "config.json", "out.csv"}) {
    scratch_.write(name, "");
  }
  EXPECT_EQ(guessed({"load", "lone.csv", "--in=in/day-9.csv", "9"}), "load lone.csv --in={input} 9 | 9 10");
  EXPECT_EQ(guessed({"load", "2026-03-02", "./raw/2026-03-02/"}), "load {batch} {input} | 2026-03-01 2026-03-02");
  EXPECT_EQ(guessed({"sh", "-c", "load <lone.csv >not-lone.csv"}), "sh -c load <{input} >not-lone.csv | lone");
  EXPECT_EQ(guessed({"load", "config.json", "out.csv", "."}, {"out.csv"}), "load config.json out.csv . | 1");
}

TEST_F(Drafting, ASchemaFileIsSoughtUpToTheTopOfTheRepository) {
  scratch_.write("repo/etl/load.py", "");
  scratch_.write("repo/sql/schema.sql", "create table a (x);");
  scratch_.write("other.sql", "create table a (x); create table b (x);");
  EXPECT_THAT(schema_files(scratch_ / "repo/etl"), IsEmpty());
  scratch_.write("repo/.git/HEAD", "");
  EXPECT_THAT(schema_files(scratch_ / "repo/etl"), ElementsAre("../sql/schema.sql"));
  scratch_.write("repo/etl/own.sql", "create table a (x);");
  EXPECT_THAT(schema_files(scratch_ / "repo/etl"), ElementsAre("own.sql"));
}

TEST_F(Drafting, ADbtManifestGivesStoredRelationsAndTheirKeys) {
  Names nodes;
  for (const char* config :
       {R"("incremental", "unique_key": ["a", "b"])", R"("snapshot", "unique_key": "a, b")",
        R"("incremental", "unique_key": "a || b")", R"("table", "unique_key": null)", R"("view")"}) {
    nodes.push_back("\"model.p.m" + std::to_string(nodes.size()) +
                    R"(": {"resource_type": "model", "schema": "s", "alias": "t", "config": {"materialized": )" +
                    config + "}}");
  }
  const DbtManifest read = manifest("v12", join(nodes, ",") + R"(, "test.p.t": {"resource_type": "test"})");
  EXPECT_EQ(read.adapter, "duckdb");
  ASSERT_EQ(read.relations.size(), 4U);
  EXPECT_EQ(read.relations[0].name, "s.t");
  EXPECT_THAT(read.relations[0].unique_key, ElementsAre("a", "b"));
  EXPECT_THAT(read.relations[1].unique_key, ElementsAre("a", "b"));
  EXPECT_THAT(read.relations[2].unique_key, IsEmpty());
  EXPECT_THAT(read.relations[3].unique_key, IsEmpty());
  EXPECT_THROW(manifest("v13", ""), UsageError);
  EXPECT_THROW(manifest("v12", "torn"), UsageError);
}

TEST_F(Drafting, DbtsOwnStrictTestsBecomeQueriesForTheRowsThatFailThem) {
  const auto test = [](const std::string& name, const std::string& kind, const std::string& config) {
    return R"(, "test.p.)" + name + R"(": {"resource_type": "test", "name": ")" + name + R"(",
        "attached_node": "model.p.a", "depends_on": {"nodes": ["model.p.b", "model.p.a"]}, "config": {)" +
           config + R"(}, "test_metadata": {"name": ")" + kind + R"(", "kwargs": {"column_name": "x", "field": "y"}}})";
  };
  const DbtManifest read = manifest(
      "v12", R"json("model.p.a": {"resource_type": "model", "schema": "main", "alias": "a", "config": {},
                            "compiled_code": "select * from read_csv('in/*.csv')"},
              "model.p.b": {"resource_type": "model", "schema": "main", "alias": "B b", "config": {}})json" +
                 test("once", "unique", R"("where": "x > 0")") + test("given", "not_null", R"("error_if": "!= 0")") +
                 test("known", "relationships", "") + test("warns", "unique", R"("severity": "WARN")") +
                 test("lenient", "unique", R"("error_if": "> 9")") + test("other", "accepted_values", ""));
  std::string script =
      "create table a (x); insert into a values (0), (0), (1), (1), (2), (null);\n"
      "create table \"B b\" (y); insert into \"B b\" values (0), (1), (null);\n.nullvalue null\n";
  for (const auto& [name, query] : read.tests) script += ".print " + name + "\n" + query + ";\n";
  scratch_.write("tests.sql", script);
  EXPECT_EQ(scratch_.shell("sqlite3 -bail < tests.sql").out, "given\nnull\nknown\n2\nonce\n1|2\n");
}

}  // namespace
}  // namespace rerunproof

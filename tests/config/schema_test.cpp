#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "config/document.h"
#include "config/keys.h"
#include "config/load.h"
#include "model/error.h"
#include "model/text.h"
#include "tests/support/optional_tool.h"
#include "tests/support/scratch.h"

namespace rerunproof {
namespace {
using config_keys::Words;

const std::string kSchema = SOURCE_DIR "/docs/config.schema.json";
const std::string kReference = SOURCE_DIR "/docs/config.md";

const std::map<std::string, Words> kWordsByPlace = {
    {"/properties", config_keys::kTop},
    {"/$defs/records/properties", config_keys::kRecords},
    {"/properties/cut/properties", config_keys::kCut},
    {"/properties/cut/properties/database/properties", config_keys::kCutDatabase},
    {"/properties/start/properties", config_keys::kStart},
    {"/properties/promises/properties", config_keys::kPromises},
    {"/properties/promises/properties/atomic/enum", config_keys::kAtomic},
    {"/properties/promises/properties/on_reuse/enum", config_keys::kOnReuse},
    {"/properties/promises/properties/on_late/enum", config_keys::kOnLate},
    {"/properties/promises/properties/notices/enum", kDeliveryNames},
    {"/properties/promises/properties/order/anyOf/0/enum", config_keys::kOrder},
    {"/properties/depth/enum", config_keys::kDepth},
    {"/properties/volatile/additionalProperties/enum", config_keys::kVolatility},
    {"/properties/sources/additionalProperties/properties", config_keys::kSource},
    {"/$defs/server/properties", config_keys::kServer},
    {"/$defs/batch/properties", config_keys::kBatch},
    {"/$defs/target/properties", config_keys::kTarget},
    {"/$defs/target/properties/command/properties", config_keys::kCommandTarget}};

std::string example_in_the_reference() {
  const std::string page = read_file(kReference);
  const std::size_t start = page.find('\n', page.find("```yaml"));
  return page.substr(start, page.find("```", start) - start);
}

TEST(Schema, HasExactlyTheLoadersWords) {
  const auto schema = nlohmann::json::parse(read_file(kSchema));
  for (const auto& [place, words] : kWordsByPlace) {
    const nlohmann::json& part = schema.at(nlohmann::json::json_pointer(place));
    Words found;
    for (const auto& item : part.items())
      found.push_back(part.is_array() ? item.value().get<std::string>() : item.key());
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(words)) << place;
  }
  EXPECT_EQ(schema["properties"]["version"]["const"].get<int>(), config_keys::kVersion);
}

TEST(Schema, DescribesEveryKey) {
  using Pointer = nlohmann::json::json_pointer;
  const auto schema = nlohmann::json::parse(read_file(kSchema));
  for (const auto& [place, words] : kWordsByPlace) {
    if (!place.ends_with("/properties")) continue;
    for (const std::string& word : words) {
      const nlohmann::json& key = schema.at(Pointer(place) / word);
      // What every text or command has in common does not say what one key means.
      EXPECT_TRUE(key.contains("description") || key.value("$ref", "") == "#/$defs/server") << place << "/" << word;
    }
  }
}

TEST(Schema, AValidatorAgreesWithTheLoader) {
  const test::Scratch scratch;
  NEEDS_TOOL(scratch.shell("python3 -c 'import jsonschema'").status == 0, "Python's jsonschema is not installed");
  scratch.write("data/2026-03-01.jsonl", "");
  scratch.write("data/2026-03-02.jsonl", "");
  Words configs = {example_in_the_reference(),
                   "run: x",
                   "{run: [], targets: {sqlite: a}}",
                   "{run: x, targets: []}",
                   "{run: x, targets: [{sqlite: a, delta: b}]}",
                   "{run: x, targets: {command: {relations: {a: [b]}}}}"};
  for (const std::string line : {"version: 1",
                                 "version: 2",
                                 "timout: 1",
                                 "x-mine: [1]",
                                 "timeout: 1h30m",
                                 "timeout: 5",
                                 "timeout: soon",
                                 "ok_exit: 3",
                                 "ok_exit: [256]",
                                 "network: [1]",
                                 "scratch: logs",
                                 "env: {A: 1}",
                                 "env: {A: [1]}",
                                 "extract: x",
                                 "extract: x\nraw: r",
                                 "extract: x\nraw: r/{attempt}",
                                 "batches: [{id: 1}]",
                                 "batches: [{at: 2026-03-01}]",
                                 "records: {key: a}",
                                 "records: {}",
                                 "records: {key: a, version: [b, c], deleted: {d: true}, whole: true, table: t}",
                                 "records: {key: a, deleted: d}",
                                 "records: {key: a, deleted: {}}",
                                 "records: [{key: a}]",
                                 "records: []",
                                 "records: [{key: a}, {key: b}]",
                                 "records: [{of: x, key: a}, {of: y, key: b}]",
                                 "cut: {file: data/2026-03-01.jsonl, by: a, load: b, into: 2}",
                                 "cut: {file: data/2026-03-01.jsonl}",
                                 "cut: {tables: {t: a}, database: {duckdb: b}}",
                                 "cut: {tables: {t: a}, by: a}",
                                 "cut: {tables: [t]}",
                                 "cut: {tables: {t: a}, into: 1}",
                                 "cut: {}",
                                 "start: {drop: a, empty: [b]}",
                                 "start: [a]",
                                 "promises: {order: arrival}",
                                 "promises: {order: late}",
                                 "promises: {order: {plans: arrival, orders: any}}",
                                 "promises: {order: {plans: late}}",
                                 "promises: {atomic: never}",
                                 "promises: {max_lateness: 3h}",
                                 "ignore:",
                                 "ignore: {a: ''}",
                                 "waive: {replay: why}",
                                 "tolerance: {a.b: 1.0e-9}",
                                 "tolerance: {a: 0}",
                                 "strict: true",
                                 "strict: [1]",
                                 "depth: light",
                                 "depth: deep",
                                 "passthrough: [cache]",
                                 "passthrough: {a: b}",
                                 "volatile: {'*.at': clock, a.id: surrogate}",
                                 "volatile: {a: clock}",
                                 "volatile: {a.b: random}",
                                 "volatile: [a.b]",
                                 "blind_spots: {'127.0.0.1:80': why}",
                                 "blind_spots: {a: ''}",
                                 "blind_spots: [a]",
                                 "certify: 1"}) {
    configs.push_back("run: x\ntargets: [{sqlite: a}]\n" + line);
  }
  std::string lines;
  for (const std::string& config : configs) lines += json_text(parse_yaml(config, "c.yaml")) + "\n";
  scratch.write("configs.jsonl", lines);
  scratch.write("validate.py", R"(import json, sys, jsonschema
schema = json.load(open(sys.argv[1]))
jsonschema.Draft201909Validator.check_schema(schema)
for line in sys.stdin:
    print(jsonschema.Draft201909Validator(schema).is_valid(json.loads(line)))
)");
  const test::Finished finished = scratch.shell("python3 validate.py " + shell_quote(kSchema) + " < configs.jsonl");
  const Words verdicts = split(trim(finished.out), '\n');
  ASSERT_EQ(verdicts.size(), configs.size()) << finished.err;
  EXPECT_EQ(verdicts.front(), "True");
  for (std::size_t i = 0; i < configs.size(); ++i) {
    const auto load = [&] { parse_config(configs[i], "c.yaml", scratch.path(), {"replay"}); };
    if (verdicts[i] == "True") {
      EXPECT_NO_THROW(load()) << configs[i];
    } else {
      EXPECT_THROW(load(), UsageError) << configs[i];
    }
  }
}

}  // namespace
}  // namespace rerunproof

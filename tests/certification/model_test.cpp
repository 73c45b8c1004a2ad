#include <gmock/gmock.h>

#include "model/contract_sizes.h"
#include "scenarios/contract/cells.h"
#include "scenarios/contract/machine.h"
#include "scenarios/contract/script.h"
#include "scenarios/contract/values.h"
#include "scenarios/contract/warehouse.h"
#include "tests/certification/mapping.h"

namespace rerunproof::contract {
namespace {
using namespace testing;

const Mapping kMapping = {.datasets = built_in_datasets()};

Mapping every_type() {
  const Dataset prices = {"prices",
                          {{"sku", Type::Text, false, 20},
                           {"shop", Type::Integer, false, 32},
                           {"lsn", Type::Integer},
                           {"price", Type::Decimal, true, 20, 4},
                           {"weight", Type::Float},
                           {"sold", Type::Boolean},
                           {"code", Type::Text, false, 2},
                           {"listed", Type::Instant, false, 0, 3}},
                          {"sku", "shop"},
                          "lsn"};
  return {.datasets = {built_in_datasets(2).front(), prices}, .version = 2};
}

Files orders(const std::vector<std::pair<int, std::string>>& versions) {
  std::string lines;
  for (const auto& [id, day] : versions) {
    lines += R"({"order_id":)" + std::to_string(id) +
             R"(,"customer_id":1,"order_date":"2026-03-01","total_cents":5,"updated_at":"2026-03-0)" + day +
             "T00:00:00Z\"}\n";
  }
  return sealed({{"orders/a.jsonl", lines}, {"customers/a.jsonl", ""}});
}

std::vector<std::string> ends_of(const std::vector<Row>& rows) {
  std::vector<std::string> ends;
  for (const Row& row : rows)
    ends.push_back(row.front().text + " " + (row.size() > 1 ? "day " + row.back().text.substr(9, 1) : row.back().text));
  return ends;
}

std::vector<Ruling> rulings_in(const Scenario& scenario, const Mapping& mapping = kMapping) {
  Warehouse model(mapping);
  std::vector<Ruling> rulings;
  for (const Step& step : scenario.steps) {
    Files files = sealed(scenario.batches.at(step.batch).files);
    if (step.damage) files.erase(kManifest);
    rulings.push_back(model.publish(scenario.batches[step.batch].id, files));
  }
  return rulings;
}

TEST(ContractModel, KeepsTheNewestVersionEveryVersionAndTheHighestBound) {
  Warehouse model(kMapping);
  model.publish("new", orders({{1, "5"}, {2, "4"}, {2, "4"}}));
  model.publish("late", orders({{1, "2"}, {3, "1"}}));
  const Dataset& dataset = kMapping.datasets.front();
  EXPECT_THAT(ends_of(model.facts(dataset)), ElementsAre("1 day 5", "2 day 4", "3 day 1"));
  EXPECT_THAT(ends_of(model.history(dataset)), ElementsAre("1 day 2", "1 day 5", "2 day 4", "3 day 1"));
  EXPECT_THAT(ends_of(model.watermarks()), ElementsAre("orders day 5"));
  EXPECT_THAT(ends_of(model.ledger()), ElementsAre("late late", "new new"));
}

TEST(ContractModel, TellsAReplayFromAConflict) {
  const PlannedBatch draft{"a", {{0, 1, 0}, {1, 1, 0}}};
  Script script(kMapping, 7);
  script.publish(draft);
  script.replay(draft);
  script.publish_renamed(draft);
  script.publish_with_stray(draft);
  script.publish({"a", {{0, 1, 1}, {1, 1, 0}}});
  std::vector<Outcome> outcomes;
  for (const Ruling& ruling : rulings_in(script.scenario())) outcomes.push_back(ruling.outcome);
  using enum Outcome;
  EXPECT_THAT(outcomes, ElementsAre(Published, AlreadyPublished, AlreadyPublished, AlreadyPublished, Conflict));
}

TEST(ContractModel, EachFlawIsInvalidForItsOwnReason) {
  const std::vector<std::string> reasons = {"missing",   "size",    "SHA-256", "no manifest",     "size",
                                            "row count", "dataset", "outside", "outside",         "unknown version",
                                            "lacks",     "lacks",   "outside", "unknown dataset", "twice",
                                            "wrong type"};
  const Mapping mapping = every_type();
  ASSERT_EQ(reasons.size(), flaw_count(mapping));
  for (unsigned flaw = 0; flaw < reasons.size() * 2; ++flaw) {
    Script script(mapping, flaw);
    script.publish_flawed({.id = "a", .parts = 2}, static_cast<Flaw>(flaw / 2), flaw % 2);
    const Ruling ruling = rulings_in(script.scenario(), mapping).back();
    EXPECT_EQ(ruling.outcome, Outcome::Invalid);
    EXPECT_THAT(ruling.flaw, HasSubstr(reasons[flaw / 2]));
  }
}

TEST(ContractCells, EverySpellingOfAValueIsOneAndNoOtherValueIs) {
  const auto is_same = [](Type type, const char* one, const char* other) {
    return canonical({CellKind::Text, one}, type) == canonical({CellKind::Real, other}, type);
  };
  EXPECT_TRUE(is_same(Type::Decimal, "12.50", "12.5"));
  EXPECT_TRUE(is_same(Type::Decimal, "0.00001", "1e-05"));
  EXPECT_TRUE(is_same(Type::Decimal, "-1200.00", "-1.2e+03"));
  EXPECT_TRUE(is_same(Type::Decimal, "-0.00", "0"));
  EXPECT_FALSE(is_same(Type::Decimal, "9999999999999999.9999", "1e+16"));
  EXPECT_FALSE(is_same(Type::Decimal, "100", "1"));
  EXPECT_TRUE(is_same(Type::Float, "16777217.0", "16777217"));
  EXPECT_FALSE(is_same(Type::Float, "0.30000000000000004", "0.3"));
  EXPECT_TRUE(is_same(Type::Boolean, "True", "1"));
  EXPECT_FALSE(is_same(Type::Boolean, "false", "1"));
  EXPECT_TRUE(is_same(Type::Instant, "2026-03-01T17:30:00.500+05:30", "2026-03-01 12:00:00.5"));
  EXPECT_FALSE(is_same(Type::Instant, "2026-03-01T12:00:00.000001Z", "2026-03-01 12:00:00"));
  EXPECT_FALSE(is_same(Type::Text, "7", "7"));
}

TEST(ContractValues, VersionsRiseThoughTheirSpellingsDoNot) {
  for (const Column& column : {Column{.type = Type::Integer}, built_in_datasets(2).front().columns.back()}) {
    const auto cell = [&](const std::string& json) {
      return canonical({CellKind::Text, replace_all(json, "\"", "")}, column.type);
    };
    const std::vector<std::string> versions = extreme_versions(column);
    EXPECT_FALSE(std::ranges::is_sorted(versions));
    for (std::size_t i = 1; i < versions.size(); ++i) {
      EXPECT_TRUE(is_older(cell(versions[i - 1]), cell(versions[i]))) << versions[i];
      EXPECT_EQ(cell(extreme_versions(column, 2)[i]), cell(versions[i]));
    }
  }
}

TEST(ContractValues, StayWithinANarrowColumn) {
  EXPECT_THAT(extreme_values({.type = Type::Integer, .size = 32}), ElementsAre("-2147483648", "-1", "0", "2147483647"));
  EXPECT_THAT(extreme_values({.type = Type::Decimal, .size = 3, .scale = 2}),
              ElementsAre("\"0.00\"", "\"0.01\"", "\"9.99\"", "\"-9.99\"", "\"-0.10\"", "\"1.23\""));
  EXPECT_THAT(extreme_values({.type = Type::Text, .size = 3}), AllOf(Contains("\"Grö\""), Contains("\"bc.\"")));
  EXPECT_THAT(extreme_versions({.type = Type::Instant, .scale = 3}), Each(MatchesRegex(R"(".{19}\.[0-9]{3}Z")")));
  EXPECT_THAT(extreme_versions(kMapping.datasets[0].columns.back()), Each(MatchesRegex(R"(".{19}Z")")));
}

// Version 1 baselines and saved cases depend on these bytes.
TEST(ContractValues, TheSamplesAreThoseOfTheFirstRelease) {
  EXPECT_EQ(sample_files(kMapping, 0).at("customers/part-00000.jsonl"),
            R"({"customer_id":1001,"name":"name 958","country":"country 915","updated_at":"2026-03-01T08:01:01Z"}
{"customer_id":1002,"name":"name 244","country":null,"updated_at":"2026-03-01T09:02:02Z"}
{"customer_id":1003,"name":"name 939","country":"country 540","updated_at":"2026-03-01T10:03:03Z"}
)");
}

TEST(ContractDirected, ReachesTheSizesThatACertificateStates) {
  const unsigned cases = 3;
  std::size_t killed = 0;
  std::size_t id = 0;
  std::size_t text = 0;
  std::size_t batches = 0;
  for (const Experiment& experiment : directed_experiments(kMapping, {.seed = 1, .cases = cases})) {
    std::set<std::string> ids;
    for (const Step& step : experiment.scenario.steps) {
      const Batch& batch = experiment.scenario.batches[step.batch];
      id = std::max(id, ids.insert(batch.id).first->size());
      for (const auto& [path, content] : batch.files) {
        if (step.fault) killed = std::max<std::size_t>(killed, std::ranges::count(content, '\n'));
        text = std::max(text, content.find('\n') + 1);
      }
    }
    batches = std::max(batches, ids.size());
  }
  EXPECT_EQ(killed, records_in_largest_batch(cases));
  EXPECT_GE(batches, batches_in_longest_history(cases));
  EXPECT_EQ(id, kLongId);
  EXPECT_GT(text, kLongText);
}

TEST(ContractDirected, SendsNothingThatOnlyAnUnclaimedCapabilityCouldHandle) {
  Mapping mapping = every_type();
  mapping.unclaimed = {Capability::Manifest, Capability::IdReuse};
  std::vector<Experiment> all = directed_experiments(mapping, {.seed = 1, .cases = 1});
  for (Experiment& one : machine_experiments(mapping, {.seed = 1, .cases = 10})) all.push_back(std::move(one));
  for (const Experiment& experiment : all) {
    EXPECT_THAT(rulings_in(experiment.scenario, mapping),
                Each(Field(&Ruling::outcome, AnyOf(Outcome::Published, Outcome::AlreadyPublished))));
  }
}

TEST(ContractMachine, TheSeedDecidesTheScenarios) {
  const auto scenarios = [](std::uint64_t seed) {
    std::vector<Scenario> all;
    for (const Experiment& one : machine_experiments(kMapping, {.seed = seed, .cases = 4})) all.push_back(one.scenario);
    return all;
  };
  EXPECT_EQ(scenarios(1).size(), 6U);
  EXPECT_TRUE(scenarios(1) == scenarios(1));
  EXPECT_FALSE(scenarios(1) == scenarios(2));
}

TEST(ContractMachine, ReachesEveryOutcomeAndKills) {
  std::set<Outcome> outcomes;
  int kills = 0;
  for (const Experiment& experiment : machine_experiments(kMapping, {.seed = 1, .cases = 20})) {
    for (const Ruling& ruling : rulings_in(experiment.scenario)) outcomes.insert(ruling.outcome);
    for (const Step& step : experiment.scenario.steps) kills += step.fault ? 1 : 0;
  }
  EXPECT_EQ(outcomes.size(), 4U);
  EXPECT_GT(kills, 5);
}

TEST(ContractMachine, AScenarioShrinksToOneEmptyBatch) {
  Experiment experiment = machine_experiments(kMapping, {.seed = 3, .cases = 1}).front();
  for (int round = 0; round < 200; ++round) {
    const std::optional<Experiment> smaller = experiment.shrinks()();
    if (!smaller) break;
    experiment = *smaller;
  }
  ASSERT_EQ(experiment.scenario.steps.size(), 1U);
  EXPECT_THAT(experiment.scenario.batches.front().files, Each(Pair(_, "")));
}

}  // namespace
}  // namespace rerunproof::contract

#include <gmock/gmock.h>

#include "scenarios/contract/machine.h"
#include "scenarios/contract/script.h"
#include "scenarios/contract/warehouse.h"
#include "tests/certification/mapping.h"

namespace rerunproof::contract {
namespace {
using namespace testing;

const Mapping kMapping = {.datasets = built_in_datasets()};

Files orders(const std::vector<std::pair<int, std::string>>& versions) {
  std::string lines;
  for (const auto& [id, day] : versions) {
    lines += R"({"order_id":)" + std::to_string(id) +
             R"(,"customer_id":1,"order_date":"2026-03-01","total_cents":5,"updated_at":")" + day + "\"}\n";
  }
  return sealed({{"orders/a.jsonl", lines}, {"customers/a.jsonl", ""}});
}

std::vector<std::string> ends_of(const std::vector<Row>& rows) {
  std::vector<std::string> ends;
  for (const Row& row : rows) ends.push_back(row.front().text + " " + row.back().text);
  return ends;
}

std::vector<Ruling> rulings_in(const Scenario& scenario) {
  Warehouse model(kMapping);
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
  model.publish("new", orders({{1, "day 5"}, {2, "day 4"}, {2, "day 4"}}));
  model.publish("late", orders({{1, "day 2"}, {3, "day 1"}}));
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
  const std::vector<std::string> reasons = {"missing", "size",    "SHA-256", "no manifest",     "size", "row count",
                                            "dataset", "outside", "outside", "unknown version", "lacks"};
  ASSERT_EQ(reasons.size(), kFlawCount);
  for (unsigned flaw = 0; flaw < kFlawCount * 2; ++flaw) {
    Script script(kMapping, flaw);
    script.publish_flawed({.id = "a", .parts = 2}, static_cast<Flaw>(flaw / 2), flaw % 2);
    const Ruling ruling = rulings_in(script.scenario()).back();
    EXPECT_EQ(ruling.outcome, Outcome::Invalid);
    EXPECT_THAT(ruling.flaw, HasSubstr(reasons[flaw / 2]));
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

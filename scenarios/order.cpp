#include "scenarios/order.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string_view>
#include <tuple>

namespace rerunproof {
namespace {

// Of a check's scenarios, the first with the highest worth opens its turns.
using Worth = std::ptrdiff_t (*)(const Scenario&);

// This shows both a load that is repeated and old rows that overwrite new ones.
std::ptrdiff_t replays_an_old_batch(const Scenario& scenario) {
  return scenario.steps.back().batch < std::ranges::max(scenario.steps, {}, &Step::batch).batch ? 1 : 0;
}

// The check judges the other checks' scenarios on the samples anyway.
std::ptrdiff_t runs_a_generated_batch(const Scenario& scenario) {
  return scenario.batches[scenario.steps.back().batch].files.empty() ? 0 : 1;
}

// A pipeline that notices one changed digit will notice coarser damage too.
std::ptrdiff_t alters_a_value(const Scenario& scenario) {
  const auto alters = [](const Step& step) { return step.damage.kind == DamageKind::Alter; };
  return std::ranges::any_of(scenario.steps, alters) ? 1 : 0;
}

std::ptrdiff_t has_few_steps(const Scenario& scenario) { return -std::ssize(scenario.steps); }

struct CheckOrder {
  std::string_view id;
  Worth worth = nullptr;
};

// Plain reruns come first, then other arrivals of the samples, then faults that need a real run each, and last the
// checks that must first learn which other inputs the pipeline takes.
constexpr CheckOrder kCheckOrder[] = {{"determinism"},
                                      {"replay", replays_an_old_batch},
                                      {"atomicity"},
                                      {"recovery"},
                                      {"late-batch"},
                                      {"watermark", runs_a_generated_batch},
                                      {"raw-damage", alters_a_value},
                                      {"side-effect"},
                                      {"attempts"},
                                      {"io-error"},
                                      {"interrupt"},
                                      {"connection"},
                                      {"power-loss"},
                                      {"overlap"},
                                      {"isolation"},
                                      {"model"},
                                      {"rebuild"},
                                      {"upgrade"},
                                      {"expect"},
                                      {"clock"},
                                      {"sequences", has_few_steps},
                                      {"id-reuse"},
                                      {"source-change"},
                                      {"completeness"},
                                      {"schema-drift"},
                                      {"rebatch"}};

// What a scenario does to the pipeline, whichever batch it does it to.
auto hazards_in(const Scenario& scenario) {
  std::set<std::tuple<FaultKind, bool, PowerLoss, DamageKind, Stage, Attempt, bool, bool, bool>> hazards;
  for (const Step& step : scenario.steps) {
    if (step == Step{.batch = step.batch}) continue;
    hazards.emplace(step.fault.kind, step.fault.lasting, step.fault.loss, step.damage.kind, step.stage, step.attempt,
                    step.clock_shift != Duration::zero(), step.time_zone.empty(), step.rotates);
  }
  return hazards;
}

std::size_t steps_in_common(const Scenario& clean, const Scenario& scenario) {
  const auto are_alike = [&](const Step& one, const Step& other) {
    return one == other && clean.batches[one.batch] == scenario.batches[other.batch];
  };
  return static_cast<std::size_t>(std::ranges::mismatch(clean.steps, scenario.steps, are_alike).in1 -
                                  clean.steps.begin());
}

// The second batch is the most like an ordinary day's: it meets data, and is new to it.
bool departs_at_the_second_batch(const Scenario& clean, const Scenario& scenario) {
  return steps_in_common(clean, scenario) == 1 && scenario.steps.size() > 1 && scenario.steps[1].batch == 1;
}

}  // namespace

std::size_t rank_of(const Check& check) {
  return static_cast<std::size_t>(std::ranges::find(kCheckOrder, check.id, &CheckOrder::id) - std::begin(kCheckOrder));
}

std::size_t steps_beyond(const Scenario& clean, const Scenario& scenario) {
  return scenario.steps.size() - steps_in_common(clean, scenario);
}

std::vector<std::size_t> playing_order(const Check& check, const std::vector<Experiment>& experiments,
                                       const Scenario& clean) {
  const auto scenario_at = [&](std::size_t place) -> const Scenario& { return experiments[place].scenario; };
  std::vector<std::size_t> order(experiments.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](std::size_t place) { return departs_at_the_second_batch(clean, scenario_at(place)); });
  // One hazard at a time comes before the same with a fault on top.
  std::stable_partition(order.begin(), order.end(), [&](std::size_t place) {
    return std::ranges::none_of(scenario_at(place).steps, [](const Step& step) { return bool(step.fault); });
  });
  const std::size_t rank = rank_of(check);
  if (const Worth worth = rank < std::size(kCheckOrder) ? kCheckOrder[rank].worth : nullptr; worth && !order.empty()) {
    const auto best = std::ranges::max_element(order, {}, [&](std::size_t at) { return worth(scenario_at(at)); });
    std::rotate(order.begin(), best, best + 1);
  }

  std::map<decltype(hazards_in(clean)), std::size_t> met;
  std::vector<std::size_t> earlier_of_its_kind(order.size());
  for (const std::size_t place : order) earlier_of_its_kind[place] = met[hazards_in(scenario_at(place))]++;
  std::ranges::stable_sort(order, {}, [&](std::size_t place) { return earlier_of_its_kind[place]; });
  return order;
}

}  // namespace rerunproof

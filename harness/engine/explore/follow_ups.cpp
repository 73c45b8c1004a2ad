#include "engine/explore/follow_ups.h"

#include <algorithm>
#include <map>
#include <set>

#include "scenarios/invariant.h"
#include "scenarios/planning.h"

namespace rerunproof {
namespace {

Fault* second_kill_in(Experiment& experiment) {
  std::vector<Step>& steps = experiment.scenario.steps;
  const auto found = std::ranges::find(steps, Aim::NewStates, [](const Step& step) { return step.fault.aim; });
  return found == steps.end() ? nullptr : &found->fault;
}

// How many second kills one swept run gets, for so many distinct retries.
std::size_t second_kills_allowed(std::size_t retries, bool light) {
  constexpr std::size_t kLeastAtFullDepth = 48;
  constexpr std::size_t kRetriesForOneAtLightDepth = 8;
  return light ? retries / kRetriesForOneAtLightDepth + 1 : std::max(retries, kLeastAtFullDepth);
}

// The choice depends on the point alone, so it is the same on whichever shard holds it.
bool is_due(const FollowUp& follow_up, const Lead& lead, const PlanOptions& options) {
  constexpr std::uint64_t kStride = 5;
  if (lead.history->results[lead.trial->swept].exit.succeeded) return follow_up.follows_success;
  const std::uint64_t turn = lead.trial->place * kStride + lead.at.group;
  return options.exhaustive || turn % follow_up.one_in == (options.light ? follow_up.one_in - 1 : 1 % follow_up.one_in);
}

}  // namespace

std::vector<Trial> follow_ups_of(std::vector<Lead> leads, const Config& config, const PlanOptions& options) {
  std::ranges::sort(leads, {}, [](const Lead& lead) { return std::pair(lead.trial->place, lead.at.number); });
  std::vector<Trial> trials;
  // A second kill shows the same in every retry that cannot tell its worlds apart.
  std::map<std::uint64_t, std::vector<Trial>> second_kills;
  std::set<std::pair<std::uint64_t, Digest>> views;
  for (const Lead& lead : leads) {
    const Trial& led = *lead.trial;
    for (std::uint64_t variant = 0; variant < led.experiment.follow_ups.size(); ++variant) {
      const FollowUp& follow_up = led.experiment.follow_ups[variant];
      if (!is_due(follow_up, lead, options)) continue;
      const std::uint64_t place = (led.place << 12U | (lead.at.group & 0x3FFU) << 2U | (variant & 3U)) & 0xFFFFFU;
      Trial trial{led.check, {lead.history->scenario}, Round::FollowUp, place};
      Scenario& scenario = trial.experiment.scenario;
      scenario.steps.resize(led.swept + 1);
      invariant(!is_swept(scenario.steps.back()), "a fault that was played has its point");
      if (!follow_up.continuation(scenario, config) || !is_within_order(config, scenario)) continue;
      if (second_kill_in(trial.experiment) == nullptr) {
        trials.push_back(std::move(trial));
      } else if (views.emplace(led.place, lead.view).second) {
        second_kills[led.place].push_back(std::move(trial));
      }
    }
  }
  for (auto& [swept, retries] : second_kills) {
    const std::size_t allowed = options.exhaustive ? SIZE_MAX : second_kills_allowed(retries.size(), options.light);
    for (const std::size_t index : evenly(retries.size(), allowed)) {
      Fault& kill = *second_kill_in(retries[index].experiment);
      kill.limit = std::clamp<std::uint64_t>(allowed / retries.size(), 1, kill.limit);
      trials.push_back(std::move(retries[index]));
    }
  }
  return trials;
}

}  // namespace rerunproof

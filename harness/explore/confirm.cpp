#include "explore/confirm.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "explore/shrink.h"
#include "scenarios/diagnosis.h"
#include "scenarios/planning.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

// A pipeline with threads may need a few tries to go wrong in the same way.
constexpr std::size_t kRounds = 3;

struct Confirmation {
  const PlannedCheck* planned;
  std::string key;
  const Suspect* suspect;
  std::optional<Confirmed> confirmed;
  std::string doubt;
};

std::vector<PointRange> ranges_of(const Suspect& suspect) {
  std::vector<PointRange> ranges;
  for (const auto& [run, points] : suspect.points) {
    for (const std::uint64_t point : points) {
      if (ranges.empty() || ranges.back().run != run || ranges.back().last + 1 != point)
        ranges.push_back({run, point, point});
      ranges.back().last = point;
    }
  }
  return ranges;
}

// The check whose own scenario a shrunk one has become, if that check is being run.
const Check* rightful_owner(const CachedOracle& oracle, const Check& check, const Shrunk& shrunk,
                            const std::vector<PlannedCheck>& checks) {
  if (!is_unmixed(shrunk.scenario)) return &check;
  for (const Violation& violation : check.judge(*oracle.history_of(shrunk.scenario), oracle).violations) {
    for (const PlannedCheck& other : checks) {
      if (violation.rule != other.check->id || finding_key(violation) != shrunk.key) continue;
      if (!other.check->judge(*oracle.history_of(shrunk.scenario), oracle).violations.empty()) return other.check;
    }
  }
  return &check;
}

void try_to_confirm(Confirmation& confirmation, std::size_t round, const CachedOracle& oracle,
                    const CachedOracle& fresh, const std::vector<PlannedCheck>& checks) {
  const auto& examples = confirmation.suspect->examples;
  const auto& [order, example] = *std::next(examples.begin(), static_cast<std::ptrdiff_t>(round % examples.size()));
  const Shrunk shrunk = shrink(oracle, *confirmation.planned, example, confirmation.key);
  const Check* finder = confirmation.planned->check;
  const Check* owner = example.shrinks ? rightful_owner(oracle, *finder, shrunk, checks) : finder;
  const auto history = fresh.history_of(shrunk.scenario);
  if (!history->fired()) return;
  std::vector<Confirmed> found = findings_in(fresh, *owner, *history, shrunk.key);
  if (found.empty()) return;
  Finding& finding = confirmation.confirmed.emplace(std::move(found.front())).finding;
  finding.scenarios = confirmation.suspect->scenarios;
  add_others(finding, confirmation.suspect->relations);
  finding.ranges = ranges_of(*confirmation.suspect);
  // A check's own scenario is the better example.
  finding.order = owner == finder ? order : order | std::uint64_t{1} << 52U;
}

}  // namespace

// States that read the same share a world, so the last step's own comes from playing again, which costs no run.
Tree workspace_after(const CachedOracle& oracle, const History& history) {
  RunCache& runs = oracle.runs();
  const WorldPtr world = history.scenario.apart ? runs.world_of(*history.last_state())
                                                : perform(runs, history.scenario).steps.back().after;
  return runs.pool().layout().paths().workspace_of(world->tree);
}

std::string keep_workspace(const WorkerPool& pool, const Tree& workspace, const std::string& parent,
                           const std::string& name) {
  std::filesystem::create_directories(parent);
  for (unsigned number = 1;; ++number) {
    const std::filesystem::path folder = std::filesystem::path(parent) / fmt::format("{}-{}", name, number);
    if (!std::filesystem::create_directory(folder)) continue;
    Folder(pool.store(), folder).restore(workspace);
    return folder;
  }
}

std::vector<Confirmed> findings_in(const CachedOracle& oracle, const Check& check, const History& history,
                                   const std::string& only_key) {
  std::vector<Violation> violations = check.judge(history, oracle).violations;
  const auto is_another = [&](const Violation& each) { return !only_key.empty() && finding_key(each) != only_key; };
  // The same scenario may go wrong in another way this time, which is a finding all the same.
  if (!std::all_of(violations.begin(), violations.end(), is_another)) std::erase_if(violations, is_another);
  if (!only_key.empty() && violations.size() > 1) violations.resize(1);

  std::vector<Confirmed> confirmed;
  for (Violation& violation : violations) {
    if (check.refine != nullptr) check.refine(violation, history, oracle);
    Finding finding = finding_from(violation, history, [&](const Violation& each) { return oracle.diff_of(each); });
    SavedCase saved{.check = check.id,
                    .finding = finding.key,
                    .summary = finding.summary,
                    .terms = terms_of(oracle.config()),
                    .scenario = history.scenario};
    confirmed.push_back({std::move(finding), std::move(saved), workspace_after(oracle, history)});
  }
  return confirmed;
}

std::vector<Confirmed> confirm(const CachedOracle& oracle, const std::vector<PlannedCheck>& checks,
                               const Volatiles& volatiles, const Progress& progress, RunTally& tally) {
  std::vector<Confirmation> confirmations;
  for (const PlannedCheck& planned : checks) {
    for (const auto& [key, suspect] : tally.checks[planned.check->id].suspects)
      confirmations.push_back({&planned, key, &suspect});
  }
  const auto is_open = [](const Confirmation& confirmation) { return !confirmation.confirmed; };
  const auto is_of_the_second_run = [](const Confirmation& confirmation) {
    return confirmation.suspect->examples.begin()->second.scenario.apart;
  };
  std::atomic<std::uint64_t> done = 0;
  for (std::size_t round = 0; round < kRounds && std::any_of(confirmations.begin(), confirmations.end(), is_open);
       ++round) {
    const CachedOracle fresh(
        oracle, volatiles,
        round == 0 && std::none_of(confirmations.begin(), confirmations.end(), is_of_the_second_run));
    parallel_for(confirmations.size(), oracle.runs().pool().jobs(), [&](std::size_t i) {
      if (!is_open(confirmations[i])) return;
      try {
        try_to_confirm(confirmations[i], round, oracle, fresh, checks);
      } catch (const Doubt& doubt) {
        confirmations[i].doubt = doubt.what();
      }
      if (progress && confirmations[i].confirmed) progress("Confirming findings", ++done, confirmations.size());
    });
  }

  std::vector<Confirmed> confirmed;
  for (Confirmation& confirmation : confirmations) {
    const std::string finder = confirmation.planned->check->id;
    CheckTally& own = tally.checks[finder];
    if (!confirmation.confirmed) {
      own.doubt = !confirmation.doubt.empty() ? confirmation.doubt
                                              : fmt::format("this was seen once, but not in {} more tries: {}", kRounds,
                                                            confirmation.suspect->summary);
      continue;
    }
    if (confirmation.confirmed->saved.check != finder) own.reported_under.insert(confirmation.confirmed->saved.check);
    confirmation.confirmed->saved.volatiles = volatiles;
    confirmed.push_back(std::move(*confirmation.confirmed));
  }
  return confirmed;
}

}  // namespace rerunproof

#include "engine/confirm.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "engine/parallel.h"
#include "engine/shrink.h"
#include "scenarios/diagnosis.h"
#include "scenarios/planning.h"

namespace rerunproof {
namespace {

// A pipeline with threads may need a few tries to go wrong in the same way.
constexpr std::size_t kRounds = 3;

struct Hearing {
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
const Check* rightful_owner(const Trial& trial, const Check& check, const Shrunk& shrunk,
                            const std::vector<PlannedCheck>& checks) {
  if (!is_unmixed(shrunk.scenario)) return &check;
  for (const Violation& violation : check.judge(*trial.history_of(shrunk.scenario), trial).violations) {
    for (const PlannedCheck& other : checks) {
      if (violation.rule != other.check->id || finding_key(violation) != shrunk.key) continue;
      if (!other.check->judge(*trial.history_of(shrunk.scenario), trial).violations.empty()) return other.check;
    }
  }
  return &check;
}

void hear(Hearing& hearing, std::size_t round, const Trial& trial, const Trial& fresh,
          const std::vector<PlannedCheck>& checks) {
  const auto& examples = hearing.suspect->examples;
  const auto& [order, example] = *std::next(examples.begin(), static_cast<std::ptrdiff_t>(round % examples.size()));
  const Shrunk shrunk = shrink(trial, *hearing.planned, example, hearing.key);
  const Check* finder = hearing.planned->check;
  const Check* owner = example.shrinks ? rightful_owner(trial, *finder, shrunk, checks) : finder;
  const auto history = fresh.history_of(shrunk.scenario);
  if (!history->fired()) return;
  std::vector<Confirmed> found = findings_in(fresh, *owner, *history, shrunk.key);
  if (found.empty()) return;
  Finding& finding = hearing.confirmed.emplace(std::move(found.front())).finding;
  finding.scenarios = hearing.suspect->scenarios;
  add_others(finding, hearing.suspect->relations);
  finding.ranges = ranges_of(*hearing.suspect);
  // A check's own scenario is the better example.
  finding.order = owner == finder ? order : order | std::uint64_t{1} << 52U;
}

}  // namespace

// States that read the same share a world, so the last step's own comes from playing again, which costs no run.
Tree workspace_after(const Trial& trial, const History& history) {
  Session& session = trial.session();
  const WorldPtr world = history.scenario.apart ? session.world_of(*history.last_state())
                                                : perform(session, history.scenario).moments.back().after;
  return session.site().layout().paths().workspace_of(world->tree);
}

std::string keep_workspace(const Site& site, const Tree& workspace, const std::string& parent,
                           const std::string& name) {
  std::filesystem::create_directories(parent);
  for (unsigned number = 1;; ++number) {
    const std::filesystem::path folder = std::filesystem::path(parent) / fmt::format("{}-{}", name, number);
    if (!std::filesystem::create_directory(folder)) continue;
    Folder(site.store(), folder).restore(workspace);
    return folder;
  }
}

std::vector<Confirmed> findings_in(const Trial& trial, const Check& check, const History& history,
                                   const std::string& only_key) {
  std::vector<Violation> violations = check.judge(history, trial).violations;
  const auto is_another = [&](const Violation& each) { return !only_key.empty() && finding_key(each) != only_key; };
  // The same scenario may go wrong in another way this time, which is a finding all the same.
  if (!std::all_of(violations.begin(), violations.end(), is_another)) std::erase_if(violations, is_another);
  if (!only_key.empty() && violations.size() > 1) violations.resize(1);

  std::vector<Confirmed> confirmed;
  for (Violation& violation : violations) {
    if (check.refine != nullptr) check.refine(violation, history, trial);
    Finding finding = finding_from(violation, history, [&](const Violation& each) { return trial.diff_of(each); });
    SavedCase saved{.check = check.id,
                    .finding = finding.key,
                    .summary = finding.summary,
                    .terms = terms_of(trial.config()),
                    .scenario = history.scenario};
    confirmed.push_back({std::move(finding), std::move(saved), workspace_after(trial, history)});
  }
  return confirmed;
}

std::vector<Confirmed> confirm(const Trial& trial, const std::vector<PlannedCheck>& checks, const Volatiles& volatiles,
                               const Progress& progress, RunTally& tally) {
  std::vector<Hearing> hearings;
  for (const PlannedCheck& planned : checks) {
    for (const auto& [key, suspect] : tally.checks[planned.check->id].suspects)
      hearings.push_back({&planned, key, &suspect});
  }
  const auto is_open = [](const Hearing& hearing) { return !hearing.confirmed; };
  const auto is_of_the_second_run = [](const Hearing& hearing) {
    return hearing.suspect->examples.begin()->second.scenario.apart;
  };
  std::atomic<std::uint64_t> done = 0;
  for (std::size_t round = 0; round < kRounds && std::any_of(hearings.begin(), hearings.end(), is_open); ++round) {
    const Trial fresh(trial, volatiles,
                      round == 0 && std::none_of(hearings.begin(), hearings.end(), is_of_the_second_run));
    parallel_for(hearings.size(), trial.session().site().jobs(), [&](std::size_t i) {
      if (!is_open(hearings[i])) return;
      try {
        hear(hearings[i], round, trial, fresh, checks);
      } catch (const Doubt& doubt) {
        hearings[i].doubt = doubt.what();
      }
      if (progress && hearings[i].confirmed) progress("Confirming findings", ++done, hearings.size());
    });
  }

  std::vector<Confirmed> confirmed;
  for (Hearing& hearing : hearings) {
    const std::string finder = hearing.planned->check->id;
    CheckTally& own = tally.checks[finder];
    if (!hearing.confirmed) {
      own.doubt = !hearing.doubt.empty() ? hearing.doubt
                                         : fmt::format("this was seen once, but not in {} more tries: {}", kRounds,
                                                       hearing.suspect->summary);
      continue;
    }
    if (hearing.confirmed->saved.check != finder) own.reported_under.insert(hearing.confirmed->saved.check);
    hearing.confirmed->saved.volatiles = volatiles;
    confirmed.push_back(std::move(*hearing.confirmed));
  }
  return confirmed;
}

}  // namespace rerunproof

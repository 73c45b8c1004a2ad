#include "engine/explore/confirm.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <tuple>
#include <utility>

#include "engine/explore/moved_points.h"
#include "engine/explore/shrink.h"
#include "scenarios/causes/diagnosis.h"
#include "scenarios/planning.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

// A pipeline with threads may need a few tries to go wrong in the same way.
constexpr std::size_t kRounds = 3;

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
      if (other.check->sees_variation || violation.rule != other.check->id || finding_key(violation) != shrunk.key)
        continue;
      if (!other.check->judge(*oracle.history_of(shrunk.scenario), oracle).violations.empty()) return other.check;
    }
  }
  return &check;
}

}  // namespace

std::string keep_workspace(const Snapshot& snapshot, const Tree& workspace, const std::string& parent,
                           const std::string& name) {
  std::filesystem::create_directories(parent);
  for (unsigned number = 1;; ++number) {
    const std::filesystem::path folder = std::filesystem::path(parent) / fmt::format("{}-{}", name, number);
    if (!std::filesystem::create_directory(folder)) continue;
    Folder(snapshot.store, folder).restore(workspace);
    return folder;
  }
}

std::vector<Confirmed> findings_in(const CachedOracle& oracle, const Check& check, const Trace& trace,
                                   const Explainer& explainer, const CachedOracle& searcher,
                                   const std::string& only_key) {
  const History history = oracle.history_of(trace);
  std::vector<Violation> violations = check.judge(history, oracle).violations;
  const auto is_another = [&](const Violation& each) { return !only_key.empty() && finding_key(each) != only_key; };
  // The same scenario may go wrong in another way this time, which is a finding all the same.
  if (!std::all_of(violations.begin(), violations.end(), is_another)) std::erase_if(violations, is_another);
  if (!only_key.empty() && violations.size() > 1) violations.resize(1);

  std::vector<Confirmed> confirmed;
  for (Violation& violation : violations) {
    Finding finding = explainer.explain(std::move(violation), check, history, oracle, searcher);
    SavedCase saved{.check = check.id,
                    .finding = finding.key,
                    .summary = finding.summary,
                    .terms = terms_of(oracle.config()),
                    .scenario = history.scenario};
    saved.volatiles = oracle.volatiles();
    confirmed.push_back({std::move(finding), std::move(saved),
                         oracle.snapshot().layout.paths().workspace_of(trace.steps.back().after->tree)});
  }
  return confirmed;
}

const CachedOracle& Confirmer::fresh_oracle(const Check& check, std::size_t round, bool is_of_the_second_run) {
  const CachedOracle& oracle = oracles_.of(check);
  const bool adopts = round == 0 && !is_of_the_second_run;
  const Digest key = DigestBuilder()
                         .add(check.sees_variation                           ? 1U
                              : &oracle == oracles_.variation().oracle.get() ? 0U
                                                                             : 2U)
                         .add(round)
                         .add(adopts ? 1U : 0U)
                         .finish();
  return *fresh_.get(key, [&] { return oracle.fresh(adopts); });
}

bool Confirmer::try_once(Confirmation& confirmation, const Suspect& suspect, std::size_t round) {
  const Check* finder = confirmation.check;
  const CachedOracle& oracle = oracles_.of(*finder);
  const auto& [order, example] =
      *std::next(suspect.examples.begin(), static_cast<std::ptrdiff_t>(round % suspect.examples.size()));
  const Shrunk shrunk = shrink(oracle, *finder, example, confirmation.key, search_.plan.light);
  const Check* owner = example.shrinks ? rightful_owner(oracle, *finder, shrunk, checks_) : finder;
  const CachedOracle& fresh = fresh_oracle(*finder, round, example.scenario.apart);
  const Trace trace = fresh.trace_of(shrunk.scenario);
  if (!fresh.history_of(trace).fired()) return false;
  std::vector<Confirmed> found = findings_in(fresh, *owner, trace, explainer_, oracle, shrunk.key);
  if (found.empty()) return false;
  // A check's own scenario is the better example.
  found.front().finding.order = owner == finder ? order : order | std::uint64_t{1} << 52U;
  try {
    // The search has the recordings already.
    if (std::ranges::any_of(shrunk.scenario.steps, [](const Step& step) { return static_cast<bool>(step.fault); }))
      found.front().saved.like_points = like_point_counts(oracle.trace_of(shrunk.scenario, {.records_points = true}));
  } catch (const OutOfTime&) {
    // The case plays without them.
  }
  confirmation.real = &fresh;
  announce(confirmation.confirmed.emplace(std::move(found.front())));
  return true;
}

void Confirmer::add_clean_up(Confirmation& confirmation) {
  // A clean-up is advised only once it has been played at every point, which quick depth has no runs for.
  if (!confirmation.confirmed || search_.plan.quick) return;
  const Plan plan = std::ranges::find(checks_, confirmation.check, &PlannedCheck::check)->plan.value_or(Plan());
  try {
    clean_ups_.add_to(confirmation.confirmed->finding, {oracles_.of(*confirmation.check), *confirmation.real,
                                                        confirmation.confirmed->saved.scenario, plan});
  } catch (const OutOfTime&) {
    // The finding stands without one.
  } catch (const Doubt&) {
    // So it does here.
  }
}

void Confirmer::announce(const Confirmed& confirmed) {
  const auto announced = announced_.lock();
  const bool is_new = announced->emplace(confirmed.saved.check, confirmed.finding.key).second;
  if (is_new && options_.on_finding && !options_.on_finding(confirmed.saved.check, confirmed.finding)) goes_on_ = false;
}

bool Confirmer::confirm_new(const RunTally& tally) {
  std::vector<Confirmation*> due;
  for (const PlannedCheck& planned : checks_) {
    const auto own = tally.checks.find(planned.check->id);
    if (own == tally.checks.end()) continue;
    for (const auto& entry : own->second.suspects) {
      const auto is_it = [&](const Confirmation& met) { return met.check == planned.check && met.key == entry.first; };
      if (std::ranges::none_of(confirmations_, is_it))
        due.push_back(&confirmations_.emplace_back(Confirmation{planned.check, entry.first}));
    }
  }
  return confirm(due, tally);
}

bool Confirmer::complete(const RunTally& tally) {
  std::vector<Confirmation*> due;
  for (Confirmation& each : confirmations_) {
    const auto& examples = tally.checks.at(each.check->id).suspects.at(each.key).examples;
    if (examples.begin()->first < each.order || (!each.confirmed && examples.size() > each.examples))
      due.push_back(&each);
  }
  if (!confirm(due, tally)) return false;
  // Each clean-up includes those before it, so their order must not depend on which suspect was seen first.
  std::ranges::sort(confirmations_, {}, [](const Confirmation& each) { return std::tie(each.check, each.key); });
  for (Confirmation& each : confirmations_) {
    if (!std::exchange(each.is_complete, true)) add_clean_up(each);
  }
  return true;
}

bool Confirmer::confirm(const std::vector<Confirmation*>& due, const RunTally& tally) {
  std::atomic<std::uint64_t> done = 0;
  // If the first finding may end the run, it must be the same one with any number of jobs.
  parallel_for(due.size(), options_.confirms_at_once ? 1 : search_.jobs(), [&](std::size_t i) {
    Confirmation& confirmation = *due[i];
    const Suspect& suspect = tally.checks.at(confirmation.check->id).suspects.at(confirmation.key);
    confirmation.order = suspect.examples.begin()->first;
    confirmation.examples = suspect.examples.size();
    confirmation.is_complete = false;
    confirmation.doubt = {"this was seen, and the run stopped before it was confirmed: " + suspect.summary,
                          stopped_early().next_step};
    for (std::size_t round = 0; round < kRounds && goes_on_; ++round) {
      // A run that fails here, even a clean one, costs this suspect one try and no other suspect anything.
      try {
        if (try_once(confirmation, suspect, round)) break;
        confirmation.doubt = {
            fmt::format("this was seen once, but not in {} more tries: {}", kRounds, suspect.summary),
            fmt::format("The flaw may depend on timing: run `--only {} --exhaustive` to look for it again.",
                        confirmation.check->id)};
      } catch (const Doubt& doubt) {
        confirmation.doubt = {doubt.what(), doubt.remedy};
      }
    }
    if (options_.progress) options_.progress("Confirming findings", ++done, due.size());
  });
  return goes_on_;
}

std::vector<Confirmed> Confirmer::results(RunTally& tally) const {
  std::vector<Confirmed> results;
  for (const Confirmation& confirmation : confirmations_) {
    CheckTally& own = tally.checks[confirmation.check->id];
    if (!confirmation.confirmed) {
      own.doubt = confirmation.doubt;
      continue;
    }
    const Suspect& suspect = own.suspects.at(confirmation.key);
    Confirmed& confirmed = results.emplace_back(*confirmation.confirmed);
    confirmed.finding.scenarios = suspect.scenarios;
    confirmed.finding.ranges = ranges_of(suspect);
    confirmed.finding.after_first_run |= suspect.reruns.after_first_run;
    confirmed.finding.after_publishing |= suspect.reruns.after_publishing;
    std::vector<RelationDiff> relations;
    for (const auto& [relation, cause] : suspect.relations) relations.push_back({relation, cause});
    add_others(confirmed.finding, relations);
    if (confirmed.saved.check != confirmation.check->id) own.reported_under.insert(confirmed.saved.check);
  }
  std::ranges::stable_sort(results, {}, [](const Confirmed& each) { return each.finding.order; });
  return results;
}

}  // namespace rerunproof

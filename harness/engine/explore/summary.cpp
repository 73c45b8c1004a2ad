#include "engine/explore/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "scenarios/planning.h"

namespace rerunproof {
namespace {

std::optional<Unsettled> doubt_about(const Plan& plan, const CheckTally& tally) {
  if (tally.doubt) return tally.doubt;
  if (tally.cut_short) return Unsettled{fmt::format("the budget ran out after {}", count_of(tally.cases, "scenario"))};
  if (tally.out_of_runs) return std::nullopt;
  if (tally.hits > 0 && tally.misses > tally.hits) {
    return Unsettled{fmt::format("only {} of {} struck, since the pipeline's calls differ from run to run", tally.hits,
                                 count_of(tally.hits + tally.misses, "fault"))};
  }
  if (tally.own_cases > 0 || tally.other_shards > 0 || plan.unmet || tally.unmet) return std::nullopt;
  if (tally.not_judged > 0) return Unsettled{"no scenario could be judged: " + *tally.why_not_judged.begin()};
  return plan.if_none_fires.reason.empty() ? Unsettled{"no fault could be injected"} : plan.if_none_fires;
}

std::vector<std::string> untried_in(const Plan& plan, const CheckTally& tally) {
  std::vector<std::string> untried = plan.notes;
  const std::set<std::string> distinct_notes(tally.notes.begin(), tally.notes.end());
  untried.insert(untried.end(), distinct_notes.begin(), distinct_notes.end());
  for (const std::string& why : tally.why_not_judged) untried.push_back("Not judged: " + why + ".");
  if (tally.like_states > 0) {
    untried.push_back(
        fmt::format("Retried a sample of {} of the {} that a loop leaves: the first few, the last few and powers of "
                    "two. --exhaustive retries all.",
                    tally.like_states_taken, count_of(tally.like_states, "like state")));
  }
  if (tally.out_of_runs && tally.cases > 0) {
    untried.push_back(
        fmt::format("Quick depth took a sample of {}.", count_of(tally.cases + tally.not_judged, "scenario")));
  } else if (!tally.out_of_runs && tally.chosen_points < tally.possible_points) {
    untried.push_back(fmt::format("Struck {} of {}, with each kind of call on each file; --exhaustive strikes all.",
                                  tally.chosen_points, count_of(tally.possible_points, "point")));
  }
  if (tally.misses > 0)
    untried.push_back(fmt::format("{} did not come again in the real run.", count_of(tally.misses, "recorded point")));
  return untried;
}

}  // namespace

void settle(CheckResult& result, const Plan& plan, const CheckTally& tally, const Config& config) {
  result.cases = tally.cases;
  result.not_judged = tally.not_judged;
  // A plan that was never finished held at least one more scenario.
  result.planned = std::max(tally.planned, tally.out_of_runs ? tally.cases + tally.not_judged + 1 : 0);
  result.untried = untried_in(plan, tally);
  result.notes.insert(result.notes.begin(), result.untried.begin(), result.untried.end());
  for (const std::string& owner : tally.reported_under) {
    result.notes.push_back(fmt::format("A failure shrank to a scenario of `{}`, and is reported there.", owner));
  }

  const std::optional<Unsettled> doubt = doubt_about(plan, tally);
  result.reason = doubt ? std::optional(doubt->reason) : std::nullopt;
  result.next_step = doubt ? doubt->next_step : "";
  const bool failed = !result.findings.empty() || !tally.reported_under.empty();
  if (const auto waiver = config.waive.find(result.id); waiver != config.waive.end()) {
    result.status = Status::Waived;
    result.reason = waiver->second;
  } else if (failed) {
    result.status = Status::Fail;
  } else if (result.reason) {
    result.status = Status::Inconclusive;
  } else if (const std::optional<Unmet>& unmet = plan.unmet ? plan.unmet : tally.unmet) {
    result.status = Status::Skipped;
    result.reason = unmet->reason;
    result.enable = unmet->enable;
  } else if (tally.out_of_runs && tally.cases == 0) {
    result.status = Status::Skipped;
    result.reason = "quick depth had no runs left for it";
    result.enable = "--depth light";
  } else {
    result.status = Status::Pass;
  }
}

void add_coverage(Report& report, const RunTally& tally) {
  Coverage& coverage = report.coverage;
  for (const auto& [place, chart] : tally.charts) {
    report.timelines.push_back(chart.timeline);
    coverage.distinct_states += chart.states.size();
    // Quick depth promises no point a retry, and its note says which got one.
    if (coverage.quick) continue;
    coverage.points += chart.timeline.points;
    for (const auto& [point, judged] : chart.judged) coverage.points_covered += judged == chart.sweeps ? 1 : 0;
  }
  coverage.cut_short =
      std::any_of(tally.checks.begin(), tally.checks.end(), [](const auto& check) { return check.second.cut_short; });
  report.shapes = tally.shapes;
}

std::string note_on_quick_depth(const Report& report, std::uint64_t most_runs) {
  std::uint64_t points = 0;
  std::uint64_t seen = 0;
  std::uint64_t retried = 0;
  for (const Timeline& timeline : report.timelines) {
    points += timeline.points;
    for (const Stretch& stretch : timeline.stretches) {
      seen += stretch.last - stretch.first + 1;
      retried += stretch.retry == Healing::Untested ? 0 : stretch.last - stretch.first + 1;
    }
  }
  const std::string kills = points == 0
                                ? ""
                                : fmt::format(" Of {}, the data was read after {} and a retry was judged after {}.",
                                              count_of(points, "kill point"), seen, retried);
  return fmt::format(
      "The depth was quick, so this is a sample: the checks took turns until {} runs were spent, the most telling "
      "scenarios first.{} No clean-up was looked for. `--depth light` and `--depth full` try every kill point.",
      most_runs, kills);
}

std::string step_after_budget(const BudgetUse& use) {
  // Guesses are doubled, since a second run that falls short is worse than a budget that is not used up.
  const auto with_room = [](Duration needed) {
    return format_duration(std::chrono::ceil<std::chrono::minutes>(2 * needed));
  };
  const std::string for_quick = with_room(std::max(use.quick_time, use.is_quick ? use.spent : Duration::zero()));
  if (use.is_quick)
    return fmt::format("Raise `--budget` to {}, or leave it out: quick depth ends by itself.", for_quick);
  const std::string quick = use.quick_time * 3 / 2 <= use.budget
                                ? "`--depth quick`, which should fit this budget"
                                : fmt::format("`--depth quick --budget {}`", for_quick);
  const std::string first = fmt::format("For a verdict from a sample, {}use {}.",
                                        use.is_exhaustive ? "leave out `--exhaustive` and " : "", quick);
  if (use.share_played <= 0) return first;
  const auto whole = std::chrono::duration_cast<Duration>(use.spent / use.share_played);
  return fmt::format("{} This depth needs a budget of {} or more, which `--shard` can share among machines.", first,
                     with_room(whole));
}

void add_reading(std::vector<Metric>& metrics, const std::string& moment, const State& state) {
  for (Metric& metric : metrics) {
    const auto found = state.relations.find(metric.name);
    if (found == state.relations.end()) continue;
    metric.readings.push_back({moment, found->second.digest.hex(), found->second.rows, found->second.shown});
  }
}

std::vector<Metric> metrics_of(const CachedOracle& oracle, bool with_replays) {
  const State& clean = *oracle.clean_run().last_state();
  std::vector<Metric> metrics;
  for (const auto& [name, relation] : clean.relations) {
    if (relation.is_metric) metrics.push_back({name, relation.columns});
  }
  add_reading(metrics, "clean run", clean);
  if (metrics.empty() || !with_replays) return metrics;

  const std::size_t count = oracle.config().batches.size();
  Scenario twice = after_batches(oracle, count);
  twice.steps.insert(twice.steps.end(), 2, {.batch = count - 1});
  const auto replayed = oracle.history_of(twice);
  add_reading(metrics, "replay 1", *replayed->results[count].after);
  add_reading(metrics, "replay 2", *replayed->last_state());
  if (count > 1 && oracle.config().promises.order == BatchOrder::Any) {
    Scenario old = after_batches(oracle, count);
    old.steps.push_back({.batch = 0});
    add_reading(metrics, "oldest batch again", *oracle.history_of(old)->last_state());
  }
  return metrics;
}

std::vector<Mask> masks_of(const Config& config, const Volatiles& volatiles, const std::set<std::string>& columns) {
  std::vector<Mask> masks;
  for (const auto& [name, reason] : config.ignore) masks.push_back({name, reason});
  for (const auto& [name, kind] : config.volatiles)
    masks.push_back({name, "the config lists it under `volatile`", false, kind});
  for (const std::string& name : volatiles.names) {
    masks.push_back({name, "it differs between two clean runs", true});
    if (columns.contains(name) && !volatiles.hidden.contains(name)) masks.back().compared_as = Volatility::Clock;
  }
  return masks;
}

std::set<BlindSpot> blind_spots_in(const History& clean) {
  std::set<BlindSpot> spots;
  for (const StepResult& result : clean.results)
    spots.insert(result.after->blind_spots.begin(), result.after->blind_spots.end());
  std::erase_if(spots, [&](const BlindSpot& spot) {
    const auto is_it = [&](const BlindSpot& other) { return other.kind == spot.kind && other.name == spot.name; };
    const auto has_rows = [&](const StepResult& result) {
      return std::ranges::none_of(result.before->blind_spots, is_it) ||
             std::ranges::none_of(result.after->blind_spots, is_it);
    };
    return spot.kind == BlindSpot::Kind::EmptyTarget && std::ranges::any_of(clean.results, has_rows);
  });
  return spots;
}

void add_blind_spots(Report& report, const std::set<BlindSpot>& spots, const Config& config) {
  std::vector<BlindSpot>& listed = report.blind_spots;
  for (BlindSpot spot : spots) {
    if (!listed.empty() && listed.back().name == spot.name && listed.back().kind == spot.kind) continue;
    const auto names_it = [&](const auto& entry) { return matches_wildcard(entry.first, spot.name); };
    auto accepted = config.blind_spots.find(spot.name);
    if (accepted == config.blind_spots.end()) accepted = std::ranges::find_if(config.blind_spots, names_it);
    spot.accepted = accepted != config.blind_spots.end();
    if (spot.accepted) spot.reason = accepted->second;
    listed.push_back(std::move(spot));
  }
  // A run that stopped early has not seen all that there is.
  if (report.reason) return;
  for (const auto& entry : config.blind_spots) {
    if (std::ranges::none_of(listed, [&](const BlindSpot& spot) { return matches_wildcard(entry.first, spot.name); }))
      report.notes.push_back(fmt::format("`blind_spots` lists {}, which this run did not come upon.", entry.first));
  }
}

}  // namespace rerunproof

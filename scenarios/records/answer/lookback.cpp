#include "scenarios/records/answer/lookback.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/generated.h"
#include "scenarios/records/answer/keyed_rows.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {
using namespace std::chrono_literals;

// Sends a record at the end of a period, and in the next batch another that lies some way behind it.
class LateProbe {
 public:
  LateProbe(const Profile& profile, std::string relation, const Oracle& oracle)
      : profile_(profile), relation_(std::move(relation)), oracle_(oracle) {}

  bool loses(Duration lateness) const {
    DraftBatch late = ordinary_batch(profile_, 2, 1);
    late.records[0].version = late.records[0].subject.born = profile_.end(1) - lateness;
    const DraftSeries draft{ordinary_batch(profile_, 1, 1), late};
    const auto history = oracle_.clean(after_samples(oracle_.config(), batches_of(profile_, draft)));
    const StatePtr& before = history->results[history->results.size() - 2].after;
    return history->succeeded() &&
           same_rows(relation_in(*before, relation_), relation_in(*history->last_state(), relation_));
  }

 private:
  const Profile& profile_;
  std::string relation_;
  const Oracle& oracle_;
};

// The most that any batch lay behind those that ran before it.
Duration greatest_lateness(const History& history, const Oracle& oracle) {
  Duration greatest{0};
  std::vector<Batch> earlier;
  for (const Step& step : history.scenario.steps) {
    const Batch& batch = history.scenario.batches[step.batch];
    if (std::ranges::count(earlier, batch) != 0) continue;
    if (!earlier.empty()) greatest = std::max(greatest, lateness(oracle, batch, earlier).value_or(greatest));
    earlier.push_back(batch);
  }
  return greatest;
}

// The window's edge in words. An event `lost` late is lost, and one on time is not.
std::string find_edge(const LateProbe& probe, Duration lost, Duration unit) {
  if (probe.loses(0s)) return "With no lookback window, an event no newer than the newest one loaded is lost";
  Duration kept{0};
  // Windows are round, so coarse steps find the edge in few runs.
  for (const Duration step : {one_day, Duration(1h), Duration(1min)}) {
    if (step < unit) break;
    while (true) {
      const Duration guess = std::max((kept + lost) / 2 / step, kept / step + 1) * step;
      if (guess >= lost) break;
      (probe.loses(guess) ? lost : kept) = guess;
    }
    if (kept > 0s && probe.loses(kept + unit)) {
      return fmt::format("A lookback window loses events that are more than {} late", format_duration(kept));
    }
    if (!probe.loses(lost - unit)) break;
  }
  if (probe.loses(unit)) return "With no lookback window, an event older than the newest one loaded is lost";
  return fmt::format("A lookback window loses events that are {} late or more", format_duration(lost));
}

}  // namespace

void diagnose_lookback(Violation& violation, const History& history, const Oracle& oracle) {
  const bool is_about_lateness =
      violation.rule == "rebatch" || violation.rule == "late-batch" || violation.cause == Cause::MissingKeys;
  // A violation that has a fix of its own has been explained.
  if (!is_about_lateness || !violation.fix.empty() || violation.relation.empty() || !oracle.config().records) return;
  try {
    const auto profile = profile_of(oracle);
    if (!profile->versions_are_instants() || profile->whole_partitions) return;
    const LateProbe probe(*profile, violation.relation, oracle);
    const Duration greatest = greatest_lateness(history, oracle);
    if (violation.cause == Cause::MissingKeys && history.scenario.batches.size() < profile->batches.size() + 2) return;
    if (!probe.loses(greatest) || probe.loses(profile->end(1) - profile->end(2))) return;
    violation.cause = Cause::Lookback;
    if (profile->promises.max_lateness) {
      violation.fix = fmt::format(
          "Events may be {} late, as the config promises. Choose rows by when they arrived, or make the window at "
          "least that long, with its edge included.",
          format_duration(*profile->promises.max_lateness));
    }
    violation.summary = find_edge(probe, greatest, profile->unit);
  } catch (const CannotGenerate&) {
    return;
  }
}

}  // namespace rerunproof::records

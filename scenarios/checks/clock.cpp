#include <fmt/core.h>

#include "model/text.h"
#include "scenarios/expectations.h"
#include "scenarios/mismatch.h"
#include "scenarios/planning.h"

namespace rerunproof::checks {
namespace {

constexpr Duration kWeek = std::chrono::days(7);
constexpr std::uint64_t kKills = 3;
// A day apart, so that one of them differs from the machine's in both hour and date.
constexpr const char* kZones[] = {"Pacific/Kiritimati", "Pacific/Pago_Pago"};

std::optional<Unmet> needs(const Config& /*config*/, const Abilities& abilities) {
  if (abilities.moves_clock) return std::nullopt;
  return Unmet{"libfaketime or the time zone database is not installed", "apt-get install libfaketime tzdata"};
}

Plan plan(const Baseline& baseline, const PlanOptions& options) {
  Plan plan;
  const auto add_late = [&](Scenario scenario) {
    scenario.steps.back().clock_shift = kWeek;
    plan.experiments.push_back({std::move(scenario)});
  };
  const std::vector<StruckRun> runs = struck_runs(baseline);
  const StruckRun usual = usual_run(baseline);
  for (const StruckRun& run : runs) {
    if (!options.light || run.is_replay || run.name == usual.name) add_late(run.scenario);
  }
  add_late(usual.retried({FaultKind::Kill, Aim::Few, options.light ? 1 : kKills}));
  for (const char* zone : kZones) {
    Scenario elsewhere = baseline.clean_run().scenario;
    for (Step& step : elsewhere.steps) step.time_zone = zone;
    plan.experiments.push_back({elsewhere});
  }
  plan.experiments.push_back({runs.back().scenario});
  plan.experiments.back().scenario.steps.back().time_zone = kZones[0];

  const std::vector<std::string>& blind = baseline.clean_run().results.back().clock_blind;
  if (!blind.empty()) {
    plan.unmet =
        Unmet{fmt::format("{} cannot be shown a moved clock, so only time zones were tried", join(blind, ", ")),
              "a dynamically linked program that reads the time from the C library"};
  }
  return plan;
}

// The clock is the cause only if the same steps end otherwise when it is left alone.
Judgement judge(const History& history, const Baseline& baseline) {
  Judgement judgement = broken_rule("clock", history, baseline);
  for (Violation& violation : judgement.violations) {
    const Step& step = history.scenario.steps[violation.step];
    Scenario on_time = history.scenario;
    on_time.steps.resize(violation.step + 1);
    for (Step& each : on_time.steps) {
      each.clock_shift = {};
      each.time_zone.clear();
    }
    const auto control = baseline.history_of(on_time);
    const StepResult& result = history.results[violation.step];
    if (control->results.back().exit.succeeded == result.exit.succeeded &&
        same_state(*control->last_state(), *result.after)) {
      violation.summary += ", whatever the clock says";
    } else if (step.time_zone.empty()) {
      violation.cause = Cause::ClockDependence;
      violation.summary += " when run a week late";
    } else {
      violation.cause = Cause::TimeZone;
      violation.summary += " in another time zone";
    }
  }
  return judgement;
}

}  // namespace

extern const Check kClock = {"clock", needs, plan, judge};

}  // namespace rerunproof::checks

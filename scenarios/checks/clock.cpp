// A run that comes late must leave what it leaves on time. It is never more than a week late, so that a window of
// retention is no finding. To change the month and the year all the same, the whole scenario is moved to their end.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/text.h"
#include "scenarios/oracles/control.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/records/answer/clock_change.h"
#include "scenarios/workloads/struck_runs.h"

namespace rerunproof::checks {
namespace {
namespace chrono = std::chrono;

constexpr Duration kWeek = chrono::days(7);
// From the 28th, six days lead to another weekday and into the next month, in any time zone.
constexpr chrono::day kEve{28};
constexpr Duration kOverTheTurn = chrono::days(6);
constexpr std::uint64_t kKills = 3;
// A day apart, so that one of them differs from the machine's in both hour and date.
constexpr const char* kZones[] = {"Pacific/Kiritimati", "Pacific/Pago_Pago"};

enum class Turn { Month, Year };

std::optional<Unmet> needs_of_clock(const Config& /*config*/, const Abilities& abilities) {
  if (abilities.moves_clock) return std::nullopt;
  return Unmet{"libfaketime or the time zone database is not installed", "apt-get install libfaketime tzdata"};
}

// The time at which a scenario's last step is due, if its batches have one.
std::optional<Instant> due_time(const Scenario& scenario) {
  std::optional<Instant> latest;
  for (const Step& step : scenario.steps) latest = std::max(latest, scenario.batches[step.batch].at);
  return latest;
}

chrono::year_month_day date_of(Instant time) { return chrono::floor<chrono::days>(time); }

// The same steps, whole days later, so that the last is due on the eve of the next turn after `due`.
Scenario before_turn(Scenario scenario, Instant due, Turn turn) {
  const chrono::year_month_day date = date_of(due);
  chrono::year_month_day eve = date.year() / (turn == Turn::Year ? chrono::December : date.month()) / kEve;
  if (eve <= date) eve += chrono::months(turn == Turn::Year ? 12 : 1);
  for (Batch& batch : scenario.batches)
    batch.at = batch.at.value_or(due) + (chrono::sys_days(eve) - chrono::sys_days(date));
  return scenario;
}

void put_on_time(Scenario& scenario) {
  for (Step& step : scenario.steps) {
    step.clock_shift = {};
    step.time_zone.clear();
  }
}

std::uint64_t rows_in(const State& state) {
  std::uint64_t rows = 0;
  for (const auto& [name, relation] : state.relations) rows += relation.rows;
  return rows;
}

void add_late(Plan& plan, Scenario scenario, Duration delay) {
  scenario.steps.back().clock_shift = delay;
  plan.experiments.push_back({std::move(scenario)});
}

// False if the pipeline refuses or drops the samples by then, as too old.
bool add_turn(Plan& plan, const Oracle& oracle, const PlanOptions& options, Turn turn) {
  StruckRun run = usual_run(oracle);
  const Instant noon = chrono::floor<chrono::days>(options.now) + chrono::hours(12);
  run.scenario = before_turn(run.scenario, due_time(run.scenario).value_or(noon), turn);
  Scenario replayed = run.scenario;
  replayed.steps.push_back({.batch = run.batch()});
  add_late(plan, run.scenario, kOverTheTurn);
  add_late(plan, replayed, kOverTheTurn);
  if (!options.light) add_late(plan, run.retried({FaultKind::Kill, Aim::Few, kKills}, oracle.config()), kOverTheTurn);
  const auto moved = oracle.history_of(run.scenario);
  return moved->succeeded() && rows_in(*moved->last_state()) >= rows_in(*oracle.clean_run().results[run.batch()].after);
}

std::optional<Unmet> blindness(const std::vector<std::string>& programs) {
  if (programs.empty()) return std::nullopt;
  const std::set<std::string> names(programs.begin(), programs.end());
  return Unmet{fmt::format("{} cannot be shown a moved clock, so only time zones were tried",
                           join({names.begin(), names.end()}, ", ")),
               "a dynamically linked program that reads the time from the C library"};
}

Plan plan_clock(const Oracle& oracle, const PlanOptions& options) {
  Plan plan{.unmet = blindness(oracle.clean_run().results.back().clock_blind)};
  if (!options.light) plan.notes = notes_on_struck_runs(oracle, options);
  const StruckRun usual = usual_run(oracle);
  Scenario replayed;
  std::vector<Scenario> further;
  for (const StruckRun& run : struck_runs(oracle, options)) {
    const bool is_replay = run.kind == StruckRun::Kind::Replay;
    if (is_replay) replayed = run.scenario;
    if (options.light && !is_replay && run.kind != usual.kind) continue;
    run.kind == StruckRun::Kind::Further ? further.push_back(run.scenario) : add_late(plan, run.scenario, kWeek);
  }
  add_late(plan, usual.retried({FaultKind::Kill, Aim::Few, options.light ? 1 : kKills}, oracle.config()), kWeek);
  for (const char* zone : kZones) {
    Scenario elsewhere = oracle.clean_run().scenario;
    for (Step& step : elsewhere.steps) step.time_zone = zone;
    plan.experiments.push_back({elsewhere});
  }
  replayed.steps.back().time_zone = kZones[0];
  plan.experiments.push_back({replayed});
  for (const Scenario& scenario : further) add_late(plan, scenario, kWeek);
  if (!options.quick && !add_turn(plan, oracle, options, Turn::Year)) add_turn(plan, oracle, options, Turn::Month);
  for (Experiment& night :
       options.quick ? std::vector<Experiment>() : records::clock_change_experiments(oracle, options))
    plan.experiments.push_back(std::move(night));
  // One run shows most of what a whole history in another zone does.
  Scenario one_run = usual.scenario;
  one_run.steps.back().time_zone = kZones[0];
  if (one_run.steps.size() > 1) plan.experiments.push_back({one_run});
  return plan;
}

bool is_over_a_turn(const Scenario& scenario) {
  const std::optional<Instant> due = due_time(scenario);
  return scenario.steps.back().clock_shift == kOverTheTurn && due && date_of(*due).day() == kEve;
}

Turn turn_in(const Scenario& scenario) {
  return date_of(*due_time(scenario)).month() == chrono::December ? Turn::Year : Turn::Month;
}

// The calendar comes round again, but rows grow too old only once.
bool recurs_at_next_turn(const Scenario& scenario, const Oracle& oracle) {
  const auto again = oracle.history_of(before_turn(scenario, *due_time(scenario), turn_in(scenario)));
  return again->fired() && !broken_rule("clock", *again, oracle).violations.empty();
}

// The clock is the cause only if the same steps end otherwise when it is left alone.
void explain(Violation& violation, const History& history, const Oracle& oracle) {
  const Step& step = history.scenario.steps[violation.step];
  Scenario so_far = history.scenario;
  so_far.steps.resize(violation.step + 1);
  const Likeness likeness = violation.cause == Cause::WrongShape ? Likeness::ShapeAndExit : Likeness::RowsAndExit;
  if (arises_without(put_on_time, history, violation.step, likeness, oracle)) {
    violation.summary += ", whatever the clock says";
  } else if (step.time_zone.empty()) {
    const auto days = static_cast<std::uint64_t>(chrono::round<chrono::days>(step.clock_shift).count());
    violation.cause = Cause::ClockDependence;
    violation.summary += fmt::format(" when run {} late", count_of(days, "day"));
    if (is_over_a_turn(so_far))
      violation.summary += turn_in(so_far) == Turn::Year ? ", in a new year" : ", in a new month";
  } else {
    violation.cause = Cause::TimeZone;
    violation.summary += " in another time zone";
  }
}

Judgement judge_clock(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  if (!scenario.reference.empty()) return records::judge_clock_change(history, oracle);
  Judgement judgement = broken_rule("clock", history, oracle);
  if (is_over_a_turn(scenario)) {
    const auto published = scenario.batches.begin() + static_cast<std::ptrdiff_t>(scenario.steps.back().batch) + 1;
    if (!oracle.clean({scenario.batches.begin(), published})->succeeded())
      return not_judged("the pipeline does not take its batches at the end of a later month or year, even on time");
    if (!judgement.violations.empty() && !recurs_at_next_turn(scenario, oracle))
      return not_judged(
          "data changed at the end of one month or year but not of the next, as when rows grow too old to keep");
  }
  for (Violation& violation : judgement.violations) explain(violation, history, oracle);
  for (std::size_t step = 0; step < history.results.size() && judgement.violations.empty(); ++step) {
    if (scenario.steps[step].clock_shift == Duration::zero()) continue;
    if (const std::optional<Unmet> unmet = blindness(history.results[step].clock_blind))
      return {.not_judged = "a program that wrote data did not see the moved clock", .unmet = unmet};
  }
  return judgement;
}

}  // namespace

extern const Check kClock = {
    .id = "clock", .needs = needs_of_clock, .plan = plan_clock, .judge = judge_clock, .moves_clock = true};

}  // namespace rerunproof::checks

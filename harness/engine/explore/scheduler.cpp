#include "engine/explore/scheduler.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "scenarios/invariant.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/planning.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

// 0, 1/2, 1/4, 3/4, 1/8, ...: each next one lies as far as can be from all before it.
std::uint64_t far_apart(std::uint64_t index, std::uint64_t count) {
  std::uint64_t reversed = 0;
  for (std::uint64_t bit = 1; bit < count; bit <<= 1U) reversed = reversed << 1U | ((index & bit) != 0 ? 1U : 0U);
  return reversed;
}

Healing healing_of(const Judgement& judgement) {
  if (judgement.violations.empty()) return judgement.is_judged() ? Healing::Healed : Healing::Untested;
  const Cause cause = judgement.violations.front().cause;
  return cause == Cause::Stuck || cause == Cause::StaleLock || cause == Cause::Hang ? Healing::Stuck : Healing::Wrong;
}

std::map<std::string, std::uint64_t> row_counts_in(const State& state) {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [name, relation] : state.relations) {
    if (!relation.is_metric) counts[name] = relation.rows;
  }
  return counts;
}

Stretch stretch_of(const SelectedPoint& at, const History& history, std::size_t swept, const Judgement& judgement,
                   const Oracle& oracle) {
  const StepResult& killed = history.results[swept];
  const std::string operation = describe(at.point);
  Stretch stretch{at.number, at.number, operation, operation, seen_after(killed, oracle)};
  stretch.rows = row_counts_in(*killed.after);
  if (swept + 1 == history.results.size()) return stretch;
  stretch.retry = healing_of(judgement);
  if (stretch.retry != Healing::Healed) stretch.retried_rows = row_counts_in(*history.results[swept + 1].after);
  return stretch;
}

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

}  // namespace

// Whatever goes wrong within one check leaves that check in doubt, and no other.
void Scheduler::guarded(const Check& check, const std::function<void()>& work) {
  try {
    work();
  } catch (const OutOfTime&) {
    tally_.lock()->checks[check.id].cut_short = true;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    tally_.lock()->checks[check.id].doubt = Unsettled{error.what()};
  }
}

const CachedOracle& Scheduler::planning_oracle(const Check& check, Round round) const {
  return check.phase <= Phase::Kills && round <= Round::Planned ? oracles_.unmasked() : oracles_.of(check);
}

void Scheduler::run(Phase phase, const std::string& title, const std::function<bool()>& goes_on) {
  const unsigned jobs = oracles_.unmasked().runs().executor().jobs();
  const Round round = phase == Phase::Pairs ? Round::Paired : Round::Planned;
  std::vector<PlannedCheck*> due;
  for (PlannedCheck& planned : checks_) {
    if (round == Round::Paired ? planned.check->plan_pairs != nullptr : planned.check->phase == phase)
      due.push_back(&planned);
  }
  std::vector<Plan> plans(due.size());
  parallel_for(due.size(), jobs, [&](std::size_t i) {
    const Check& check = *due[i]->check;
    plan(check, round == Round::Paired ? check.plan_pairs : check.plan, planning_oracle(check, round), plans[i]);
  });
  const std::size_t first = entries_.size();
  for (std::size_t i = 0; i < due.size(); ++i) {
    add_entries(*due[i]->check, plans[i], round);
    if (round == Round::Planned) due[i]->plan = std::move(plans[i]);
    invariant(due[i]->plan.has_value(), "a check's own phase comes before its pairs");
  }
  if (phase >= Phase::Samples) add_follow_ups();

  std::vector<std::vector<Task>> selected(entries_.size() - first);
  parallel_for(selected.size(), jobs, [&](std::size_t i) {
    Entry& entry = entries_[first + i];
    guarded(*entry.check, [&] { selected[i] = tasks_of(entry); });
  });
  std::vector<Task> tasks;
  for (const std::vector<Task>& some : selected) tasks.insert(tasks.end(), some.begin(), some.end());
  // The second clean run is under way already, and waiting for it would idle a worker.
  std::ranges::stable_sort(tasks, {}, [](const Task& task) {
    return std::tuple(task.entry->experiment.scenario.apart, task.entry->round, task.repeat, task.turn);
  });
  run_tasks(tasks, title, goes_on);
  for (Entry& entry : entries_) entry.runner.reset();
}

void Scheduler::plan(const Check& check, const Planner& planner, const Oracle& oracle, Plan& made) {
  try {
    made = planner(oracle, plan_);
  } catch (const OutOfTime&) {
    tally_.lock()->checks[check.id].cut_short = true;
  } catch (const Doubt& doubt) {
    tally_.lock()->checks[check.id].doubt = Unsettled{doubt.what(), doubt.remedy};
  }
}

void Scheduler::add_entries(const Check& check, const Plan& plan, Round round) {
  std::uint64_t place = 0;
  for (const SavedCase& saved : options_.saved) {
    if (round == Round::Planned && saved.check == check.id && options_.shard.index == 1)
      entries_.push_back({&check, {saved.scenario}, Round::Saved, place++});
  }
  place = 0;
  for (const Experiment& each : plan.experiments) {
    if (is_within_order(oracles_.unmasked().config(), each.scenario))
      entries_.push_back({&check, each, round, place++});
  }
}

// The choice depends on the point alone, so it is the same on whichever shard holds it.
bool Scheduler::is_due(const FollowUp& follow_up, const Lead& lead) const {
  constexpr std::uint64_t kStride = 5;
  if (lead.history->results[lead.entry->swept].exit.succeeded) return follow_up.follows_success;
  const std::uint64_t turn = lead.entry->place * kStride + lead.at.group;
  return plan_.exhaustive || turn % follow_up.one_in == (plan_.light ? follow_up.one_in - 1 : 1 % follow_up.one_in);
}

void Scheduler::add_follow_ups() {
  std::vector<Lead> leads;
  for (const auto& [state, lead] : std::exchange(*leads_.lock(), {})) leads.push_back(lead);
  std::ranges::sort(leads, {}, [](const Lead& lead) {
    return std::tuple(std::string_view(lead.entry->check->id), lead.entry->place, lead.at.number);
  });

  // A second kill shows the same in every retry that cannot tell its worlds apart.
  std::map<const Entry*, std::vector<Entry>> second_kills;
  std::set<std::pair<const Entry*, Digest>> views;
  const Config& config = oracles_.unmasked().config();
  for (const Lead& lead : leads) {
    const Entry& led = *lead.entry;
    for (std::uint64_t variant = 0; variant < led.experiment.follow_ups.size(); ++variant) {
      const FollowUp& follow_up = led.experiment.follow_ups[variant];
      if (!is_due(follow_up, lead)) continue;
      const std::uint64_t place = (led.place << 12U | (lead.at.group & 0x3FFU) << 2U | (variant & 3U)) & 0xFFFFFU;
      Entry entry{led.check, {lead.history->scenario}, Round::FollowUp, place};
      Scenario& scenario = entry.experiment.scenario;
      scenario.steps.resize(led.swept + 1);
      invariant(!is_swept(scenario.steps.back()), "a fault that was played has its point");
      if (!follow_up.continuation(scenario, config) || !is_within_order(config, scenario)) continue;
      if (second_kill_in(entry.experiment) == nullptr) {
        entries_.push_back(std::move(entry));
      } else if (views.emplace(&led, lead.view).second) {
        second_kills[&led].push_back(std::move(entry));
      }
    }
  }
  for (auto& [swept, retries] : second_kills) {
    const std::size_t allowed = plan_.exhaustive ? SIZE_MAX : second_kills_allowed(retries.size(), plan_.light);
    for (const std::size_t index : evenly(retries.size(), allowed)) {
      Fault& kill = *second_kill_in(retries[index].experiment);
      kill.limit = std::clamp<std::uint64_t>(allowed / retries.size(), 1, kill.limit);
      entries_.push_back(std::move(retries[index]));
    }
  }
}

std::vector<Scheduler::Task> Scheduler::tasks_of(Entry& entry) {
  const CachedOracle& oracle = planning_oracle(*entry.check, entry.round);
  const std::vector<Step>& steps = entry.experiment.scenario.steps;
  entry.swept = static_cast<std::size_t>(std::ranges::find_if(steps, is_swept) - steps.begin());
  const Step* swept = entry.swept < steps.size() ? &steps[entry.swept] : nullptr;

  std::vector<Task> tasks;
  PointSelection selection;
  if (swept == nullptr) {
    entry.swept = 0;
    tasks.push_back({&entry});
  } else {
    oracle.runs().budget().throw_if_spent();
    ScenarioRunner& runner = entry.runner.emplace(oracle.runs(), entry.experiment.scenario);
    runner.run_to_sweep();
    selection = select_points(swept->fault, runner.recordings(), runner.earlier_recordings(),
                              {[&](const WorldPtr& world) { return oracle.outline_of(world); }, plan_.exhaustive,
                               runner.source_paths(), [&](const WorldPtr& world) { return oracle.rows_of(world); }});
    std::map<std::uint64_t, std::uint64_t> repeats;
    for (const SelectedPoint& point : selection.chosen) tasks.push_back({&entry, point, repeats[point.group]++});
    for (Task& task : tasks) task.turn = far_apart(task.at->group, repeats.size());
  }

  // Checks that sweep the same run give a point to the same shard, so that they share its kill.
  const std::size_t elsewhere = std::erase_if(tasks, [&](const Task& task) {
    const std::uint64_t share = entry.place + (task.at ? task.at->group : 0);
    const bool is_dealt = entry.round == Round::Planned || entry.round == Round::Paired;
    return is_dealt && share % options_.shard.count != options_.shard.index - 1;
  });

  const auto all = tally_.lock();
  CheckTally& tally = all->checks[entry.check->id];
  tally.planned += tasks.size();
  tally.other_shards += elsewhere;
  if (swept != nullptr && swept->fault.aim == Aim::Spread) {
    tally.possible_points += selection.possible;
    tally.chosen_points += selection.chosen.size();
  }
  if (swept != nullptr && !entry.experiment.timeline.empty()) {
    Chart& chart = all->charts[entry.place];
    chart.timeline = {entry.experiment.timeline, entry.experiment.scenario.batches[swept->batch].id,
                      selection.possible};
    ++chart.sweeps;
  }
  return tasks;
}

void Scheduler::run_tasks(std::vector<Task>& tasks, const std::string& title, const std::function<bool()>& goes_on) {
  const auto total = static_cast<std::uint64_t>(std::ranges::count(tasks, 0U, &Task::repeat));
  std::atomic<std::uint64_t> done = 0;
  const auto count_a_run = [&] {
    if (options_.progress) options_.progress(title, ++done, total);
  };
  const std::size_t jobs = oracles_.unmasked().runs().executor().jobs();
  std::span<Task> left = tasks;
  while (!left.empty() && (!goes_on || goes_on())) {
    const std::size_t count = goes_on ? std::min(2 * jobs, left.size()) : left.size();
    run_slice(left.first(count), count_a_run);
    left = left.subspan(count);
  }
  for (const Task& task : left) tally_.lock()->checks[task.entry->check->id].doubt = stopped_early();
}

// Until the masks are known nothing can be judged, but the scenarios that cost runs can be played.
void Scheduler::run_slice(std::span<Task> tasks, const std::function<void()>& count_a_run) {
  const auto costs_runs = [](const Task& task) { return task.repeat == 0; };
  const auto play_and_count = [&](Task& task) {
    play(task);
    if (costs_runs(task)) count_a_run();
  };

  std::vector<char> is_over(tasks.size());
  for (const bool must_judge : {false, true}) {
    parallel_for(tasks.size(), oracles_.unmasked().runs().executor().jobs(), [&](std::size_t i) {
      Task& task = tasks[i];
      if (is_over[i] != 0) return;
      is_over[i] = 1;
      guarded(*task.entry->check, [&] {
        const bool judges = must_judge || oracles_.are_ready();
        if (!task.trace && (judges || costs_runs(task))) play_and_count(task);
        is_over[i] = judges ? 1 : 0;
        if (!judges) return;
        judge(task);
        task.trace.reset();
      });
    });
  }
}

void Scheduler::play(Task& task) {
  const Entry& entry = *task.entry;
  const CachedOracle& oracle = oracles_.unmasked();
  if (!entry.experiment.scenario.apart) oracle.runs().budget().throw_if_spent();
  task.trace = task.at ? ScenarioRunner(*entry.runner).finish(task.at->point)
                       : oracle.trace_of(entry.experiment.scenario, {.swept_steps = entry.experiment.swept_steps});
}

void Scheduler::judge(const Task& task) {
  const Entry& entry = *task.entry;
  const Check& check = *entry.check;
  const CachedOracle& oracle = oracles_.of(check);
  const auto history = std::make_shared<const History>(oracle.history_of(*task.trace));
  if (!history->fired()) return note_miss(task);

  const Judgement judgement = check.judge(*history, oracle);
  const Experiment played{.scenario = history->scenario, .shrinks = entry.experiment.shrinks};
  if (!check.sees_variation) judge_for_others(task, *history, played);

  const bool is_charted = task.at && !entry.experiment.timeline.empty();
  const bool is_followed =
      task.at && !entry.experiment.follow_ups.empty() && judgement.is_judged() && judgement.violations.empty();
  const WorldPtr& struck = task.trace->steps[entry.swept].after;
  const bool is_by_state =
      is_charted || (is_followed && history->scenario.steps[entry.swept].fault.kind == FaultKind::Kill);
  const Digest outline = is_by_state ? oracle.outline_of(struck) : Digest();
  const Stretch stretch = is_charted ? stretch_of(*task.at, *history, entry.swept, judgement, oracle) : Stretch();
  if (is_followed) {
    const auto leads = leads_.lock();
    Lead& last = (*leads)[{check.id, entry.place, is_by_state ? outline : Digest{0, task.at->number}}];
    if (last.at.number < task.at->number) last = {&entry, *task.at, history, task.trace->steps.back().view};
  }

  const auto all = tally_.lock();
  CheckTally& tally = all->checks[check.id];
  if (task.at) ++tally.hits;
  tally.own_cases += entry.round == Round::Saved || !judgement.is_judged() ? 0 : 1;
  for (const auto& [shape, count] : entry.experiment.shapes) all->shapes[shape] += count;
  // An example in which one run simply waits for the other is the one to show and save.
  const bool is_racy = history->results[entry.swept].other_stalled;
  add_judgement(tally, judgement, played, task.order() + (is_racy ? order_of(Round::Racy, 0, 0) : 0));
  if (!is_charted) return;
  for (const Violation& each : judgement.violations)
    tally.suspects[finding_key(each)].points[entry.experiment.timeline].insert(task.at->number);
  Chart& chart = all->charts[entry.place];
  add_stretch(chart.timeline, stretch);
  ++chart.judged[task.at->number];
  chart.states.insert(DigestBuilder().add(outline).add(struck->files.others).finish());
}

void Scheduler::note_miss(const Task& task) {
  const auto all = tally_.lock();
  CheckTally& tally = all->checks[task.entry->check->id];
  invariant(tally.planned > 0, "a scenario that missed was planned");
  --tally.planned;
  if (task.at) ++tally.misses;
  if (task.entry->round == Round::Saved)
    tally.notes.emplace_back("A saved case was not replayed: its point is gone from the pipeline.");
}

void Scheduler::judge_for_others(const Task& task, const History& history, const Experiment& played) {
  const auto owner = std::ranges::find(checks_, task.entry->check, &PlannedCheck::check) - checks_.begin();
  for (const PlannedCheck& other : checks_) {
    const Check& check = *other.check;
    if (check.also_judges == nullptr || &check == task.entry->check ||
        !check.also_judges(task.entry->check->id, history.scenario))
      continue;
    guarded(check, [&] {
      const Judgement judgement = check.judge(history, oracles_.of(check));
      if (!judgement.applies) return;
      const auto all = tally_.lock();
      ++all->checks[check.id].planned;
      add_judgement(all->checks[check.id], judgement, played,
                    task.order() + order_of(Round::Borrowed, 0, 0) * static_cast<std::uint64_t>(owner + 1));
    });
  }
}

}  // namespace rerunproof

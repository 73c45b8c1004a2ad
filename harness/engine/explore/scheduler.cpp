#include "engine/explore/scheduler.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "scenarios/invariant.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/fault_rules.h"
#include "scenarios/order.h"
#include "scenarios/planning.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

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

void note_miss(CheckTally& tally, const Trial& trial, bool has_a_point) {
  invariant(tally.planned > 0, "a scenario that missed was planned");
  --tally.planned;
  if (has_a_point) ++tally.misses;
  if (trial.round == Round::Saved)
    tally.notes.emplace_back("A saved case was not replayed: its point is gone from the pipeline.");
}

std::size_t suspects_in(const RunTally& tally) {
  std::size_t count = 0;
  for (const auto& [id, check] : tally.checks) count += check.suspects.size();
  return count;
}

}  // namespace

Scheduler::Scheduler(const Search& search, std::vector<PlannedCheck>& checks, std::function<bool()> goes_on)
    : search_(search),
      checks_(checks),
      goes_on_(std::move(goes_on)),
      saves_runs_(search.plan.quick || search.options.confirms_at_once) {
  for (PlannedCheck& planned : checks) ranked_.push_back(&planned);
  std::ranges::stable_sort(ranked_, {}, [](const PlannedCheck* planned) { return rank_of(*planned->check); });
}

bool Scheduler::play_plans() {
  std::vector<CheckQueue*> queues;
  for (PlannedCheck* planned : ranked_)
    queues.push_back(&queues_.emplace_back(search_, *planned->check, [=, this] { return planned_trials(*planned); }));
  if (!saves_runs_) play_ahead();
  // Without masks, nothing can be judged but the difference between the clean runs.
  if (search_.oracles.have_failed())
    std::erase_if(queues, [](const CheckQueue* queue) { return !queue->check().sees_variation; });
  return take_turns(queues, "Trying each check in turn");
}

bool Scheduler::play_follow_ups() {
  if (search_.oracles.have_failed()) return true;
  std::vector<CheckQueue*> queues;
  for (const PlannedCheck* planned : ranked_) {
    const Check& check = *planned->check;
    std::vector<Lead> leads;
    for (auto& [state, lead] : std::exchange((*leads_.lock())[&check], {})) leads.push_back(std::move(lead));
    if (leads.empty() && check.plan_pairs == nullptr) continue;
    queues.push_back(&queues_.emplace_back(
        search_, check, [this, &check, leads = std::move(leads)] { return follow_up_trials(check, leads); }));
  }
  return take_turns(queues, "Trying second faults, and faults on other data");
}

double Scheduler::share_played() const {
  std::uint64_t work = 0;
  for (const CheckQueue& queue : queues_) work += queue.work();
  return work <= work_done_ ? 1 : static_cast<double>(work_done_) / static_cast<double>(work);
}

// A plan may throw UsageError for a bad sample, which ends the run.
Plan Scheduler::plan_with(const Check& check, const Planner& planner, bool is_own_plan) {
  Plan plan;
  std::exception_ptr bad_sample;
  search_.guarded(check, [&] {
    try {
      plan = planner(search_.oracles.for_planning(check, is_own_plan), search_.plan);
    } catch (const UsageError&) {
      bad_sample = std::current_exception();
    }
  });
  if (bad_sample) std::rethrow_exception(bad_sample);
  return plan;
}

void Scheduler::add_trials(std::vector<Trial>& trials, const Check& check, const Plan& plan, Round round) const {
  std::vector<Experiment> allowed = plan.experiments;
  std::erase_if(allowed, [&](const Experiment& each) { return !is_within_order(search_.config(), each.scenario); });
  for (const std::size_t place : playing_order(check, allowed, search_.oracles.unmasked().clean_run().scenario))
    trials.push_back({&check, std::move(allowed[place]), round, place});
}

std::vector<Trial> Scheduler::planned_trials(PlannedCheck& planned) {
  const Check& check = *planned.check;
  std::vector<Trial> trials;
  for (const SavedCase& saved : search_.options.saved) {
    if (saved.check == check.id) trials.push_back({&check, {saved.scenario}, Round::Saved, trials.size()});
  }
  planned.plan = plan_with(check, check.plan, true);
  add_trials(trials, check, *planned.plan, Round::Planned);
  return trials;
}

// The other workloads are spread evenly among the follow-ups.
std::vector<Trial> Scheduler::follow_up_trials(const Check& check, std::vector<Lead> leads) {
  std::vector<Trial> pairs;
  if (check.plan_pairs != nullptr) add_trials(pairs, check, plan_with(check, check.plan_pairs, false), Round::Paired);
  std::vector<Trial> trials;
  auto pair = pairs.begin();
  for (Trial& follow_up : follow_ups_of(std::move(leads), search_.config(), search_.plan)) {
    trials.push_back(std::move(follow_up));
    if (pair != pairs.end()) trials.push_back(std::move(*pair++));
  }
  std::move(pair, pairs.end(), std::back_inserter(trials));
  return trials;
}

// Until the masks are known nothing can be judged, but the scenarios that need none to be planned can be played.
void Scheduler::play_ahead() {
  std::vector<CheckQueue*> early;
  for (CheckQueue& queue : queues_) {
    if (queue.check().plans_unmasked && !queue.check().sees_variation) early.push_back(&queue);
  }
  std::atomic<std::size_t> next = 0;
  parallel_for(early.empty() ? 0 : search_.jobs(), search_.jobs(), [&](std::size_t /*worker*/) {
    for (std::size_t slot = next++; !search_.oracles.are_ready(); slot = next++) {
      const std::size_t number = slot / early.size();
      if (std::ranges::all_of(early, [&](CheckQueue* queue) { return queue->ends_within(number); })) return;
      Turn* turn = early[slot % early.size()]->turn(number);
      if (turn == nullptr || turn->work == 0) continue;
      Task& task = turn->tasks.back();
      search_.guarded(*task.trial->check, [&] { play(task); });
    }
  });
}

// Each pass takes as many turns as all before it, so that workers seldom wait for each other.
bool Scheduler::take_turns(std::vector<CheckQueue*> queues, const char* title) {
  const std::vector<CheckQueue*> all = queues;
  const std::uint64_t done_before = work_done_;
  for (std::size_t from = 0; !queues.empty();) {
    const std::size_t to = from + std::max<std::size_t>({from, 1, search_.jobs() / queues.size()});
    std::vector<std::function<void()>> preparations;
    for (CheckQueue* queue : queues) {
      if (!saves_runs_) std::ranges::move(queue->preparations(to), std::back_inserter(preparations));
    }
    parallel_for(preparations.size(), search_.jobs(), [&](std::size_t i) { preparations[i](); });

    std::vector<Slot> slots;
    for (std::size_t turn = from; turn < to; ++turn) {
      for (CheckQueue* queue : queues) slots.push_back({queue, turn});
    }
    std::atomic<std::uint64_t> slots_done = 0;
    const bool goes_on = play_slots(slots, [&] {
      if (!search_.options.progress) return;
      if (const QuickRuns& runs = search_.quick_runs; search_.plan.quick)
        return search_.options.progress("Taking a quick sample", runs.counted(), runs.most());
      // How much there is to do is known only once each check has its plan.
      if (from == 0 && done_before == 0)
        return search_.options.progress("Trying each check once", ++slots_done, slots.size());
      std::uint64_t work = 0;
      for (const CheckQueue* queue : all) work += queue->work();
      const std::uint64_t done = work_done_ - done_before;
      search_.options.progress(title, done, from == 0 ? 0 : std::max(work, done));
    });
    if (!goes_on) return false;
    std::erase_if(queues, [&](CheckQueue* queue) { return queue->ends_within(to); });
    from = to;
  }
  return true;
}

bool Scheduler::play_slots(std::vector<Slot>& slots, const std::function<void()>& show_progress) {
  std::mutex mutex;
  std::size_t applied = 0;
  std::atomic<bool> has_news = false;
  const auto apply_those_due = [&] {
    const auto tally = search_.tally.lock();
    for (; applied < slots.size() && slots[applied].results && !has_news; ++applied) {
      const std::size_t suspects = suspects_in(*tally);
      for (const auto& result : std::exchange(*slots[applied].results, {})) result(*tally);
      has_news = search_.options.confirms_at_once && suspects_in(*tally) > suspects;
    }
  };
  while (applied < slots.size()) {
    has_news = false;
    apply_those_due();
    const std::size_t first = applied;
    parallel_for(slots.size() - first, search_.jobs(), [&](std::size_t i) {
      Slot& slot = slots[first + i];
      if (has_news || slot.results) return;
      Results results = play_turn(*slot.queue, slot.turn);
      show_progress();
      const std::lock_guard lock(mutex);
      slot.results = std::move(results);
      apply_those_due();
    });
    if (goes_on_()) continue;
    // Each check's next turn is the one after its last that counts.
    std::map<CheckQueue*, std::size_t> turns_taken;
    for (std::size_t i = 0; i < slots.size(); ++i)
      turns_taken.try_emplace(slots[i].queue, slots[i].turn).first->second += i < applied ? 1 : 0;
    for (const auto& [queue, turns] : turns_taken) {
      if (!queue->ends_within(turns)) search_.tally.lock()->checks[queue->check().id].doubt = stopped_early();
    }
    return false;
  }
  return true;
}

Scheduler::Results Scheduler::play_turn(CheckQueue& queue, std::size_t number) {
  Results results;
  Turn* turn = queue.turn(number);
  if (turn == nullptr) return results;
  bool is_played = true;
  for (Task& task : std::exchange(turn->tasks, {})) {
    is_played &= search_.guarded(queue.check(), [&] {
      if (!task.trace) play(task);
      judge(task, results);
    });
    task.trace.reset();
  }
  if (is_played) work_done_ += turn->work;
  return results;
}

void Scheduler::play(Task& task) {
  const Trial& trial = *task.trial;
  const CachedOracle& oracle = search_.oracles.unmasked();
  if (!trial.experiment.scenario.apart) oracle.runs().budget().throw_if_spent();
  task.trace = task.at ? ScenarioRunner(*trial.runner).finish(task.at->point)
                       : oracle.trace_of(trial.experiment.scenario, {.swept_steps = trial.experiment.swept_steps});
}

void Scheduler::judge(const Task& task, Results& results) {
  const Trial& trial = *task.trial;
  const Check& check = *trial.check;
  const CachedOracle& oracle = search_.oracles.of(check);
  const auto history = std::make_shared<const History>(oracle.history_of(*task.trace));
  const std::uint64_t point = task.at ? task.at->number : 0;
  if (!history->fired()) {
    results.emplace_back([&trial, point](RunTally& all) { note_miss(all.checks[trial.check->id], trial, point > 0); });
    return;
  }

  const Judgement judgement = check.judge(*history, oracle);
  const Experiment played{.scenario = history->scenario, .shrinks = trial.experiment.shrinks};
  if (!check.sees_variation) judge_for_others(task, *history, played, results);

  const bool is_charted = task.at && !trial.experiment.timeline.empty();
  const bool is_followed =
      task.at && !trial.experiment.follow_ups.empty() && judgement.is_judged() && judgement.violations.empty();
  const WorldPtr& struck = task.trace->steps[trial.swept].after;
  const bool is_by_state =
      is_charted || (is_followed && history->scenario.steps[trial.swept].fault.kind == FaultKind::Kill);
  const Digest outline = is_by_state ? oracle.outline_of(struck) : Digest();
  if (is_followed) {
    const auto leads = leads_.lock();
    Lead& last = (*leads)[&check][{trial.place, is_by_state ? outline : Digest{0, point}}];
    if (last.at.number < point) last = {&trial, *task.at, history, task.trace->steps.back().view};
  }

  // An example in which one run simply waits for the other is the one to show and save.
  const bool is_racy = history->results[trial.swept].other_stalled;
  const std::uint64_t order = task.order() + (is_racy ? order_of(Round::Racy, 0, 0) : 0);
  results.emplace_back([&trial, point, judgement, played, order](RunTally& all) {
    CheckTally& tally = all.checks[trial.check->id];
    if (point > 0) ++tally.hits;
    tally.own_cases += trial.round == Round::Saved || !judgement.is_judged() ? 0 : 1;
    for (const auto& [shape, count] : trial.experiment.shapes) all.shapes[shape] += count;
    add_judgement(tally, judgement, played, order);
    if (point == 0 || trial.experiment.timeline.empty()) return;
    for (const Violation& each : judgement.violations)
      tally.suspects[finding_key(each)].points[trial.experiment.timeline].insert(point);
  });
  if (!is_charted) return;
  results.emplace_back([&trial, point, stretch = stretch_of(*task.at, *history, trial.swept, judgement, oracle),
                        state = DigestBuilder().add(outline).add(struck->files.others).finish()](RunTally& all) {
    Chart& chart = all.charts[trial.place];
    add_stretch(chart.timeline, stretch);
    ++chart.judged[point];
    chart.states.insert(state);
  });
}

void Scheduler::judge_for_others(const Task& task, const History& history, const Experiment& played, Results& results) {
  const auto owner = std::ranges::find(checks_, task.trial->check, &PlannedCheck::check) - checks_.begin();
  const std::uint64_t order = task.order() + order_of(Round::Borrowed, 0, 0) * static_cast<std::uint64_t>(owner + 1);
  for (const PlannedCheck& other : checks_) {
    const Check& check = *other.check;
    if (check.also_judges == nullptr || &check == task.trial->check ||
        !check.also_judges(task.trial->check->id, history.scenario))
      continue;
    search_.guarded(check, [&] {
      const Judgement judgement = check.judge(history, search_.oracles.of(check));
      if (!judgement.applies) return;
      results.emplace_back([&check, judgement, played, order](RunTally& all) {
        ++all.checks[check.id].planned;
        add_judgement(all.checks[check.id], judgement, played, order);
      });
    });
  }
}

}  // namespace rerunproof

#include "explore/scheduler.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <tuple>

#include "explore/point_selection.h"
#include "scenarios/diagnosis.h"
#include "scenarios/fault_rules.h"
#include "scenarios/narration.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

constexpr std::size_t kExamplesKept = 3;
// An order is a round, then an experiment's place in its plan, then a point's number.
constexpr unsigned kPlaceShift = 28;
constexpr unsigned kRoundShift = 48;
enum Round : std::uint64_t { kSaved, kPlanned, kFollowUp, kRacy, kBorrowed };

// An experiment, to be aimed.
struct Entry {
  const PlannedCheck* owner;
  Experiment experiment;
  Round round;
  std::uint64_t place;
};

// One scenario, to be run.
struct Task {
  const Entry* entry;
  std::optional<AimedPoint> at;
  std::uint64_t repeat = 0;  // How many points of its group go before it.
  std::uint64_t turn = 0;

  std::uint64_t order() const {
    return entry->round << kRoundShift | entry->place << kPlaceShift | (at ? at->number : 0);
  }
};

const Step* swept_step(const Scenario& scenario) {
  const auto found = std::find_if(scenario.steps.begin(), scenario.steps.end(), [](const Step& step) {
    return step.fault.aim != Aim::AtPoint && step.fault.aim != Aim::Somewhere;
  });
  return found == scenario.steps.end() ? nullptr : &*found;
}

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

class Scheduler {
 public:
  Scheduler(const CachedOracle& oracle, const std::vector<PlannedCheck>& checks, const ScheduleOptions& options,
            RunTally& tally)
      : oracle_(oracle), runs_(oracle.runs()), checks_(checks), options_(options), tally_(tally) {}

  void run() {
    std::deque<Entry> entries;
    for (const PlannedCheck& planned : checks_) {
      std::uint64_t place = 0;
      for (const Experiment& saved : planned.saved) entries.push_back({&planned, saved, kSaved, place++});
      place = 0;
      for (const Experiment& each : planned.plan.experiments) entries.push_back({&planned, each, kPlanned, place++});
    }
    run_all(entries, "Checking");

    std::deque<Entry> follow_ups;
    for (const auto& [state, last] : passed_) {
      const Entry& first = *last.first.entry;
      guarded(*first.owner, [&, &history = *last.second, &task = last.first] {
        std::uint64_t variant = 0;
        for (Experiment& more : first.owner->check->follow_up(history, oracle_)) {
          // The same on whichever shard holds the state.
          const std::uint64_t place =
              (first.place << 16U | (task.at->group & 0x3FFFU) << 2U | (variant++ & 3U)) & 0xFFFFFU;
          follow_ups.push_back({first.owner, std::move(more), kFollowUp, place});
        }
      });
    }
    run_all(follow_ups, "Following up");
  }

 private:
  CheckTally& tally_of(const PlannedCheck& planned) { return tally_.checks[planned.check->id]; }

  // Whatever goes wrong within one check leaves that check in doubt, and no other.
  void guarded(const PlannedCheck& planned, const std::function<void()>& work) {
    try {
      runs_.throw_if_out_of_time();
      work();
    } catch (const OutOfTime&) {
      const std::lock_guard lock(tally_.mutex);
      tally_of(planned).cut_short = true;
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      const std::lock_guard lock(tally_.mutex);
      tally_of(planned).doubt = error.what();
    }
  }

  void run_all(const std::deque<Entry>& entries, const std::string& phase) {
    const unsigned jobs = runs_.pool().jobs();
    std::vector<std::vector<Task>> aimed(entries.size());
    parallel_for(entries.size(), jobs,
                 [&](std::size_t i) { guarded(*entries[i].owner, [&] { aimed[i] = tasks_of(entries[i]); }); });
    std::vector<Task> tasks;
    for (const std::vector<Task>& some : aimed) tasks.insert(tasks.end(), some.begin(), some.end());
    std::stable_sort(tasks.begin(), tasks.end(), [](const Task& a, const Task& b) {
      return std::tie(a.entry->round, a.repeat, a.turn) < std::tie(b.entry->round, b.repeat, b.turn);
    });
    std::atomic<std::uint64_t> done = 0;
    parallel_for(tasks.size(), jobs, [&](std::size_t i) {
      guarded(*tasks[i].entry->owner, [&] { run_task(tasks[i]); });
      if (options_.progress) options_.progress(phase, ++done, tasks.size());
    });
  }

  std::vector<Task> tasks_of(const Entry& entry) {
    std::vector<Task> tasks = {{&entry}};
    const Step* swept = swept_step(entry.experiment.scenario);
    PointSelection selection;
    if (swept != nullptr) {
      const Trace trace = perform(runs_, entry.experiment.scenario);
      selection = aim(runs_, swept->fault, trace.recordings, trace.earlier_recordings);
      tasks = in_turns(entry, selection.chosen);
    }
    // Checks that sweep the same run give a point to the same shard, so that they share its kill.
    const std::size_t elsewhere = std::erase_if(tasks, [&](const Task& task) {
      const std::uint64_t share = entry.place + (task.at ? task.at->group : 0);
      return entry.round == kPlanned && share % options_.shard.count != options_.shard.index - 1;
    });

    const std::lock_guard lock(tally_.mutex);
    CheckTally& tally = tally_of(*entry.owner);
    tally.planned += tasks.size();
    tally.other_shards += elsewhere;
    if (swept != nullptr && swept->fault.aim == Aim::Spread) {
      tally.possible_points += selection.possible;
      tally.chosen_points += selection.chosen.size();
    }
    if (swept != nullptr && !entry.experiment.timeline.empty()) {
      Chart& chart = tally_.charts[entry.place];
      chart.timeline = {entry.experiment.timeline, entry.experiment.scenario.batches[swept->batch].id,
                        selection.possible};
      ++chart.sweeps;
    }
    return tasks;
  }

  static std::vector<Task> in_turns(const Entry& entry, const std::vector<AimedPoint>& points) {
    std::vector<Task> tasks;
    std::map<std::uint64_t, std::uint64_t> repeats;
    for (const AimedPoint& point : points) tasks.push_back({&entry, point, repeats[point.group]++});
    for (Task& task : tasks) task.turn = far_apart(task.at->group, repeats.size());
    return tasks;
  }

  void run_task(const Task& task) {
    const Entry& entry = *task.entry;
    const Check& check = *entry.owner->check;
    Scenario scenario = entry.experiment.scenario;
    std::size_t swept = 0;
    if (task.at) {
      swept = static_cast<std::size_t>(swept_step(scenario) - scenario.steps.data());
      Fault& fault = scenario.steps[swept].fault;
      fault = {fault.kind, Aim::AtPoint, 0, task.at->point, fault.lasting, fault.loss, fault.other_batch};
    }
    const Trace trace = perform(runs_, scenario);
    const auto history = std::make_shared<const History>(history_of(runs_, trace));
    if (!history->fired()) return note_miss(task);

    const Judgement judgement = check.judge(*history, oracle_);
    const Experiment played{.scenario = history->scenario, .shrinks = entry.experiment.shrinks};
    judge_for_others(task, *history, played);
    const bool is_charted = task.at && !entry.experiment.timeline.empty();
    const bool is_followed = task.at && entry.round == kPlanned && check.follow_up != nullptr &&
                             judgement.is_judged() && judgement.violations.empty();
    const Digest outline = is_charted || is_followed ? outline_of(runs_, trace.steps[swept].after) : Digest();
    const Stretch stretch = is_charted ? stretch_of(task, *history, swept, judgement) : Stretch();

    const std::lock_guard lock(tally_.mutex);
    CheckTally& tally = tally_of(*entry.owner);
    tally.own_cases += entry.round == kSaved || !judgement.is_judged() ? 0 : 1;
    for (const auto& [shape, count] : entry.experiment.shapes) tally_.shapes[shape] += count;
    // An example that does not depend on timing is the one to show and save.
    const bool is_racy = history->results[swept].other_stalled;
    add_judgement(tally, judgement, played, task.order() + (is_racy ? kRacy << kRoundShift : 0));
    if (is_charted) {
      for (const Violation& each : judgement.violations)
        tally.suspects[finding_key(each)].points[entry.experiment.timeline].insert(task.at->number);
      Chart& chart = tally_.charts[entry.place];
      add_stretch(chart.timeline, stretch);
      ++chart.judged[task.at->number];
      chart.states.insert(DigestBuilder().add(outline).add(trace.steps[swept].after->files.others).finish());
    }
    if (is_followed) {
      auto& last = passed_[{check.id, entry.place, outline}];
      if (!last.second || last.first.order() < task.order()) last = {task, history};
    }
  }

  void note_miss(const Task& task) {
    const std::lock_guard lock(tally_.mutex);
    CheckTally& tally = tally_of(*task.entry->owner);
    --tally.planned;
    if (task.at) ++tally.misses;
    if (task.entry->round == kSaved)
      tally.notes.emplace_back("A saved case was not replayed: its point is gone from the pipeline.");
  }

  void judge_for_others(const Task& task, const History& history, const Experiment& played) {
    for (const PlannedCheck& other : checks_) {
      if (!other.check->judges_all || &other == task.entry->owner) continue;
      guarded(other, [&] {
        const Judgement judgement = other.check->judge(history, oracle_);
        const std::lock_guard lock(tally_.mutex);
        ++tally_of(other).planned;
        const auto owner = static_cast<std::uint64_t>(task.entry->owner - checks_.data());
        add_judgement(tally_of(other), judgement, played, task.order() + (kBorrowed * (owner + 1) << kRoundShift));
      });
    }
  }

  Stretch stretch_of(const Task& task, const History& history, std::size_t swept, const Judgement& judgement) const {
    const StepResult& killed = history.results[swept];
    const std::string operation = describe(task.at->point);
    Stretch stretch{task.at->number, task.at->number, operation, operation, seen_after(killed, oracle_)};
    if (swept + 1 < history.results.size()) stretch.retry = healing_of(judgement);
    for (const auto& [name, relation] : killed.after->relations) {
      if (!relation.is_metric) stretch.rows[name] = relation.rows;
    }
    return stretch;
  }

  const CachedOracle& oracle_;
  RunCache& runs_;
  const std::vector<PlannedCheck>& checks_;
  const ScheduleOptions& options_;
  RunTally& tally_;
  // For each check, experiment and state that its fault left, the last history that passed.
  std::map<std::tuple<std::string, std::uint64_t, Digest>, std::pair<Task, std::shared_ptr<const History>>> passed_;
};

}  // namespace

void add_judgement(CheckTally& tally, const Judgement& judgement, const Experiment& experiment, std::uint64_t order) {
  if (!judgement.is_judged()) {
    ++tally.not_judged;
    tally.why_not_judged.insert(*judgement.not_judged);
    if (judgement.unmet && (!tally.unmet || judgement.unmet->reason < tally.unmet->reason))
      tally.unmet = judgement.unmet;
    return;
  }
  ++tally.cases;
  std::set<std::string> keys;
  for (const Violation& violation : judgement.violations) {
    const std::string key = finding_key(violation);
    if (!keys.insert(key).second) continue;
    Suspect& suspect = tally.suspects[key];
    ++suspect.scenarios;
    suspect.relations.merge(relations_in(violation));
    if (suspect.examples.empty() || order < suspect.examples.begin()->first) suspect.summary = violation.summary;
    suspect.examples.emplace(order, experiment);
    if (suspect.examples.size() > kExamplesKept) suspect.examples.erase(std::prev(suspect.examples.end()));
  }
}

void run_schedule(const CachedOracle& oracle, const std::vector<PlannedCheck>& checks, const ScheduleOptions& options,
                  RunTally& tally) {
  Scheduler(oracle, checks, options, tally).run();
}

}  // namespace rerunproof

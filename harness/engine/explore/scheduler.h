#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "engine/explore/check_queue.h"
#include "engine/explore/follow_ups.h"

namespace rerunproof {

inline Unsettled stopped_early() { return {"the run stopped at its first finding", "Run it without `--fail-fast`."}; }

// Plays and judges the checks' scenarios on all workers. The checks take turns, so that each has had one scenario
// before any has a second. No scenario is started once the budget is spent.
class Scheduler {
 public:
  // `goes_on` is asked now and then, with no scenario under way; under `confirms_at_once`, after each new suspect.
  // Once it says no, the rest are not played.
  Scheduler(const Search& search, std::vector<PlannedCheck>& checks, std::function<bool()> goes_on);

  // The saved cases and the checks' plans. False if it was stopped.
  bool play_plans();
  // Then the other ways to go on from the faults that passed, and faults on other workloads.
  bool play_follow_ups();

  // The share of the known work that has been played, from 0 to 1.
  double share_played() const;

 private:
  // What a scenario adds to the tally. These are applied in the order of the turns, whichever worker ends first.
  using Results = std::vector<std::function<void(RunTally&)>>;

  struct Slot {
    CheckQueue* queue;
    std::size_t turn;
    std::optional<Results> results;
  };

  std::vector<Trial> planned_trials(PlannedCheck& planned);
  std::vector<Trial> follow_up_trials(const Check& check, std::vector<Lead> leads);
  Plan plan_with(const Check& check, const Planner& planner, bool is_own_plan);
  void add_trials(std::vector<Trial>& trials, const Check& check, const Plan& plan, Round round) const;

  void play_ahead();
  bool take_turns(std::vector<CheckQueue*> queues, const char* title);
  bool play_slots(std::vector<Slot>& slots, const std::function<void()>& show_progress);
  Results play_turn(CheckQueue& queue, std::size_t number);
  void play(Task& task);
  void judge(const Task& task, Results& results);
  void judge_for_others(const Task& task, const History& history, const Experiment& played, Results& results);

  const Search& search_;
  std::vector<PlannedCheck>& checks_;
  std::vector<PlannedCheck*> ranked_;
  std::function<bool()> goes_on_;
  const bool saves_runs_;  // Nothing is played before its turn, even if a worker is idle.
  std::deque<CheckQueue> queues_;
  std::atomic<std::uint64_t> work_done_ = 0;
  // For each check, and each experiment and state that its kill left, the last. Other faults have one for each point.
  Guarded<std::map<const Check*, std::map<std::pair<std::uint64_t, Digest>, Lead>>> leads_;
};

}  // namespace rerunproof

#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "engine/explore/point_selection.h"
#include "engine/explore/prove.h"
#include "engine/explore/tally.h"
#include "engine/explore/volatiles.h"

namespace rerunproof {

inline Unsettled stopped_early() { return {"the run stopped at its first finding", "Run it without `--fail-fast`."}; }

struct PlannedCheck {
  const Check* check = nullptr;
  std::optional<Plan> plan;  // Once its phase has come.
};

// Plans, plays and judges the checks' scenarios on all workers, the most different states first.
// No scenario is started once the budget is spent.
class Scheduler {
 public:
  Scheduler(const Oracles& oracles, std::vector<PlannedCheck>& checks, const ProofOptions& options,
            const PlanOptions& plan, Guarded<RunTally>& tally)
      : oracles_(oracles), checks_(checks), options_(options), plan_(plan), tally_(tally) {}

  // The checks of this phase. The last two also follow up the faults before them. `goes_on`, if set, is asked after
  // every few scenarios, with none under way; once it says no, the rest are not played.
  void run(Phase phase, const std::string& title, const std::function<bool()>& goes_on = {});

 private:
  // An experiment, with the steps before its fault played.
  struct Entry {
    const Check* check;
    Experiment experiment;
    Round round;
    std::uint64_t place;
    std::optional<ScenarioRunner> runner;
    std::size_t swept = 0;  // The fault's step.
  };

  // One scenario.
  struct Task {
    const Entry* entry;
    std::optional<SelectedPoint> at;
    std::uint64_t repeat = 0;  // How many points of its group go before it.
    std::uint64_t turn = 0;
    std::optional<Trace> trace;

    std::uint64_t order() const { return order_of(entry->round, entry->place, at ? at->number : 0); }
  };

  // A history that passed, and that its check wants to follow up.
  struct Lead {
    const Entry* entry;
    SelectedPoint at;
    std::shared_ptr<const History> history;
    Digest view;  // Of its last step.
  };

  void guarded(const Check& check, const std::function<void()>& work);
  const CachedOracle& planning_oracle(const Check& check, Round round) const;
  void plan(const Check& check, const Planner& planner, const Oracle& oracle, Plan& made);
  void add_entries(const Check& check, const Plan& plan, Round round);
  void add_follow_ups();
  bool is_due(const FollowUp& follow_up, const Lead& lead) const;
  std::vector<Task> tasks_of(Entry& entry);
  void run_tasks(std::vector<Task>& tasks, const std::string& title, const std::function<bool()>& goes_on);
  void run_slice(std::span<Task> tasks, const std::function<void()>& count_a_run);
  void play(Task& task);
  void judge(const Task& task);
  void note_miss(const Task& task);
  void judge_for_others(const Task& task, const History& history, const Experiment& played);

  const Oracles& oracles_;
  std::vector<PlannedCheck>& checks_;
  const ProofOptions& options_;
  const PlanOptions& plan_;
  Guarded<RunTally>& tally_;
  std::deque<Entry> entries_;
  // For each check, experiment and state that its kill left, the last. Other faults have one for each point.
  Guarded<std::map<std::tuple<std::string, std::uint64_t, Digest>, Lead>> leads_;
};

}  // namespace rerunproof

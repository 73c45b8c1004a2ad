#include "engine/explore/check_queue.h"

#include <algorithm>
#include <utility>

#include "scenarios/order.h"

namespace rerunproof {
namespace {

template <typename Item>
Item take_first(std::deque<Item>& items) {
  Item first = std::move(items.front());
  items.pop_front();
  return first;
}

}  // namespace

Turn* CheckQueue::turn(std::size_t number) {
  const std::lock_guard lock(mutex_);
  if (const Source source = std::exchange(source_, nullptr)) {
    for (Trial& trial : source()) with_firsts_.push_back(&sheets_.emplace_back(std::move(trial)));
    sheet_count_ = sheets_.size();
    // The most telling experiment is worth two turns for each one of the others.
    if (!sheets_.empty()) with_firsts_.push_front(&sheets_.front());
  }
  while (turns_.size() <= number) {
    std::optional<Turn> made = next();
    if (!made) return nullptr;
    turns_.push_back(std::move(*made));
  }
  return &turns_[number];
}

std::optional<Turn> CheckQueue::next() {
  Turn turn;
  while (turn.work == 0 && !with_firsts_.empty()) {
    Sheet* sheet = take_first(with_firsts_);
    open(*sheet);
    if (!sheet->firsts.empty()) {
      Turn part = take_first(sheet->firsts);
      turn.work = part.work;
      std::ranges::move(part.tasks, std::back_inserter(turn.tasks));
    }
    if (sheet->firsts.empty()) {
      std::erase(with_firsts_, sheet);
      if (!sheet->repeats.empty()) with_repeats_.push_back(sheet);
    } else {
      with_firsts_.push_back(sheet);
    }
  }
  if (!turn.tasks.empty()) return turn;
  if (with_repeats_.empty()) return std::nullopt;
  Sheet* sheet = take_first(with_repeats_);
  if (sheet->repeats.size() > 1) with_repeats_.push_back(sheet);
  return take_first(sheet->repeats);
}

bool CheckQueue::ends_within(std::size_t turns) {
  const std::lock_guard lock(mutex_);
  return !source_ && with_firsts_.empty() && with_repeats_.empty() && turns_.size() <= turns;
}

std::vector<std::function<void()>> CheckQueue::preparations(std::size_t turns) {
  const std::lock_guard lock(mutex_);
  std::vector<std::function<void()>> work;
  for (std::size_t i = sheets_opened_; i < std::min(turns - 1, sheets_.size()); ++i)
    work.emplace_back([this, &sheet = sheets_[i]] { open(sheet); });
  return work;
}

std::uint64_t CheckQueue::work() const {
  const std::uint64_t weighed = sheets_weighed_;
  return weighed == 0 ? sheet_count_.load() : work_ * sheet_count_ / weighed;
}

void CheckQueue::open(Sheet& sheet) {
  std::call_once(sheet.opened, [&] {
    if (search_.guarded(check_, [&] { add_turns(sheet); })) ++sheets_weighed_;
    for (const Turn& turn : sheet.firsts) work_ += turn.work;
    for (const Turn& turn : sheet.repeats) work_ += turn.work;
    ++sheets_opened_;
  });
}

// Checks that sweep the same run give a point to the same shard, so that they share its kill. Quick depth is not dealt
// out, since what it takes depends on the runs of all that came before.
bool CheckQueue::is_mine(const Trial& trial, std::uint64_t group) const {
  const Shard& shard = search_.options.shard;
  if (search_.plan.quick || trial.round == Round::FollowUp) return true;
  return (trial.round == Round::Saved ? 0 : (trial.place + group) % shard.count) == shard.index - 1;
}

PointOrder CheckQueue::points_of(Trial& trial, const Fault& fault) {
  const CachedOracle& oracle = search_.oracles.for_planning(check_, trial.round <= Round::Planned);
  RunCache& runs = oracle.runs();
  runs.budget().throw_if_spent();
  const Scenario& scenario = trial.experiment.scenario;
  ScenarioRunner& runner = trial.runner.emplace(runs, scenario);
  runner.run_to_sweep();
  const PointSelection selection =
      select_points(fault, runner.recordings(), runner.earlier_recordings(),
                    {[&](const WorldPtr& world) { return oracle.outline_of(world); }, search_.plan.exhaustive,
                     runner.source_paths(), [&](const WorldPtr& world) { return oracle.rows_of(world); }});
  PointOrder order =
      order_points(fault, selection.chosen,
                   {[&](const WorldPtr& world) { return runs.states()->state_of(world, runs.equivalence()); },
                    trial.swept + 1 < scenario.steps.size(), search_.plan.exhaustive});

  const auto all = search_.tally.lock();
  CheckTally& tally = all->checks[check_.id];
  tally.like_states += order.like_states;
  tally.like_states_taken += order.like_states_taken;
  if (fault.aim == Aim::Spread) {
    tally.possible_points += selection.possible;
    tally.chosen_points += selection.chosen.size();
  }
  if (trial.experiment.timeline.empty()) return order;
  Chart& chart = all->charts[trial.place];
  chart.timeline.run = trial.experiment.timeline;
  chart.timeline.batch = scenario.batches[scenario.steps[trial.swept].batch].id;
  chart.timeline.points = selection.possible;
  ++chart.sweeps;
  // The retries of the like states that were taken stand for these.
  for (const SelectedPoint& at : order.left_out) {
    if (is_mine(trial, at.group)) ++chart.judged[at.number];
  }
  return order;
}

void CheckQueue::add_turns(Sheet& sheet) {
  Trial& trial = sheet.trial;
  const Scenario& scenario = trial.experiment.scenario;
  const auto swept = std::ranges::find_if(scenario.steps, is_swept);
  std::uint64_t planned = 0;
  std::uint64_t elsewhere = 0;
  const auto add = [&](std::deque<Turn>& turns, const std::optional<SelectedPoint>& at, std::uint64_t work) {
    if (!is_mine(trial, at ? at->group : 0)) return void(++elsewhere);
    ++planned;
    if (work > 0 || turns.empty() || &turns == &sheet.repeats) turns.push_back({.work = work});
    turns.back().tasks.push_back({&trial, at});
  };

  if (swept == scenario.steps.end()) {
    add(sheet.firsts, std::nullopt, steps_beyond(search_.oracles.unmasked().clean_run().scenario, scenario));
  } else {
    trial.swept = static_cast<std::size_t>(swept - scenario.steps.begin());
    const PointOrder order = points_of(trial, swept->fault);
    const FaultType::Means means = means_of(swept->fault);
    const bool shares = !search_.plan.exhaustive;
    const auto runs_for = [&](const SelectedPoint& at) -> std::uint64_t {
      const bool is_recorded =
          means == FaultType::Means::CutPower || (means == FaultType::Means::KillAll && shares && at.recorded->world);
      return scenario.steps.size() - trial.swept - (is_recorded ? 1 : 0);
    };
    for (const SelectedPoint& at : order.firsts) add(sheet.firsts, at, runs_for(at));
    for (const SelectedPoint& at : order.repeats) add(sheet.repeats, at, shares ? 0 : runs_for(at));
  }
  const auto all = search_.tally.lock();
  all->checks[check_.id].planned += planned;
  all->checks[check_.id].other_shards += trial.round == Round::Saved ? 0 : elsewhere;
}

}  // namespace rerunproof

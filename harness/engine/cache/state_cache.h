#pragma once

#include <vector>

#include "engine/cache/equivalence.h"
#include "support/guarded.h"
#include "support/memo.h"

namespace rerunproof {

// Remembers what a reader sees in each world, under one set of masks. Safe to share between threads.
class StateCache {
 public:
  StateCache(Executor& executor, ReadOptions reading) : executor_(executor), reading_(std::move(reading)) {}

  const ReadOptions& reading() const { return reading_; }
  bool has_masks() const;

  StatePtr state_of(const WorldPtr& world, const Equivalence& equivalence);
  // Takes a state that has been read anyway, with these options.
  void add(const WorldPtr& world, const State& state, const Equivalence& equivalence);

  // Null without `side_effects`.
  NoticesPtr notices_of(const World& world);

  // One of the worlds in which a reader sees this state.
  WorldPtr world_of(const State& state) const { return worlds_.lock()->at(state.id); }

 private:
  StatePtr enrol(State state, const WorldPtr& world);

  Executor& executor_;
  const ReadOptions reading_;
  Memo<StatePtr> states_;
  Memo<NoticesPtr> notices_;
  Guarded<std::vector<WorldPtr>> worlds_;  // By State::id.
};

}  // namespace rerunproof

#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/explore/point_order.h"
#include "engine/explore/search.h"

namespace rerunproof {

// What a check plays before the next check gets to: one scenario that costs runs, after any that cost none.
struct Turn {
  std::vector<Task> tasks;
  std::uint64_t work = 0;  // Roughly, in runs.
};

// The scenarios of one check, in the order in which they are to be played. Plans and recordings cost runs too, so each
// is made only when a turn needs it. Safe to share between threads.
class CheckQueue {
 public:
  // Gives the trials in their order, when the first turn is asked for.
  using Source = std::function<std::vector<Trial>()>;

  CheckQueue(const Search& search, const Check& check, Source source)
      : search_(search), check_(check), source_(std::move(source)) {}

  const Check& check() const { return check_; }

  // Counted from 0. Null if there are not so many.
  Turn* turn(std::size_t number);

  // Whether it is known to have no more than so many turns.
  bool ends_within(std::size_t turns);

  // Work that the first so many turns will need, and that may be done side by side.
  std::vector<std::function<void()>> preparations(std::size_t turns);

  // Of all its turns, with a guess for the trials whose points are not known yet.
  std::uint64_t work() const;

 private:
  // A trial and its turns.
  struct Sheet {
    explicit Sheet(Trial from) : trial(std::move(from)) {}

    Trial trial;
    std::once_flag opened;
    std::deque<Turn> firsts;
    std::deque<Turn> repeats;
  };

  void open(Sheet& sheet);
  void add_turns(Sheet& sheet);
  PointOrder points_of(Trial& trial, const Fault& fault);
  bool is_mine(const Trial& trial, std::uint64_t group) const;
  std::optional<Turn> next();

  const Search& search_;
  const Check& check_;
  std::mutex mutex_;
  Source source_;
  std::deque<Sheet> sheets_;
  std::deque<Sheet*> with_firsts_;  // Each gives a turn, and goes to the back.
  std::deque<Sheet*> with_repeats_;
  std::deque<Turn> turns_;
  std::atomic<std::uint64_t> sheet_count_ = 0;
  std::atomic<std::uint64_t> sheets_opened_ = 0;
  std::atomic<std::uint64_t> sheets_weighed_ = 0;  // Those whose turns are in `work_`.
  std::atomic<std::uint64_t> work_ = 0;
};

}  // namespace rerunproof

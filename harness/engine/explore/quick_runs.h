#pragma once

#include <cstdint>
#include <functional>

#include "engine/exec/run_notes.h"
#include "model/config.h"

namespace rerunproof {

// Counts the runs that quick depth allows: every command, the clean runs too. For one thread at a time.
class QuickRuns {
 public:
  QuickRuns(const Config& config, const RunNotes& notes) : config_(config), notes_(notes) {}

  // 40, and what the two clean runs take for each batch past the third.
  std::uint64_t most() const;

  std::uint64_t counted() const { return notes_.runs() - uncounted_; }

  // Until one of these is called, every run is admitted.
  void stop_at(std::uint64_t runs) { limit_ = runs; }
  void lift() { limit_ = UINT64_MAX; }
  bool admits_a_run() const;

  // Runs that confirm a finding are not counted, or a known flaw would keep the other checks from their turns.
  bool uncounted(const std::function<bool()>& work);

 private:
  const Config& config_;
  const RunNotes& notes_;
  std::uint64_t limit_ = UINT64_MAX;
  std::uint64_t uncounted_ = 0;
};

}  // namespace rerunproof

#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/scenario.h"

namespace rerunproof {

// Which of a scenario's batches have been published so far, and which await a retry. Batches are given by their index.
class Publications {
 public:
  explicit Publications(const Scenario& scenario) : batches_(&scenario.batches) {}

  // It takes the place of any other content under its id.
  void publish(std::size_t batch);
  void leave_unfinished(std::size_t batch) { unfinished_.insert(batch); }
  void note_end(std::size_t batch, bool succeeded) { succeeded ? publish(batch) : leave_unfinished(batch); }

  bool awaits_retry() const { return !unfinished_.empty(); }
  bool awaits_retry(std::size_t batch) const { return unfinished_.contains(batch); }
  bool has(std::size_t batch) const;
  bool has_id_of(std::size_t batch) const { return published_.contains(place_of(batch)); }
  bool has_newer_than(std::size_t batch) const;
  // Whether a batch before the newest published one has yet to arrive.
  bool has_gap() const { return !published_.empty() && published_.rbegin()->first + 1 != published_.size(); }

  // In their clean order.
  std::vector<Batch> batches() const;
  std::vector<Batch> batches_with(std::size_t batch) const;

 private:
  std::size_t place_of(std::size_t batch) const;

  const std::vector<Batch>* batches_;
  std::map<std::size_t, std::size_t> published_;  // By the place of its id in the clean order.
  std::set<std::size_t> unfinished_;
};

}  // namespace rerunproof

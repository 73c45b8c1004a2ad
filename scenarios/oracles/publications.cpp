#include "scenarios/oracles/publications.h"

#include <algorithm>

#include "scenarios/invariant.h"

namespace rerunproof {

std::size_t Publications::place_of(std::size_t batch) const {
  invariant(batch < batches_->size(), "a step's batch is one of its scenario's");
  return static_cast<std::size_t>(std::ranges::find(*batches_, (*batches_)[batch].id, &Batch::id) - batches_->begin());
}

void Publications::publish(std::size_t batch) {
  published_[place_of(batch)] = batch;
  unfinished_.erase(batch);
}

bool Publications::has(std::size_t batch) const { return has_id_of(batch) && published_.at(place_of(batch)) == batch; }

bool Publications::has_newer_than(std::size_t batch) const {
  return published_.upper_bound(place_of(batch)) != published_.end();
}

std::vector<Batch> Publications::batches() const {
  std::vector<Batch> batches;
  for (const auto& [place, batch] : published_) batches.push_back((*batches_)[batch]);
  return batches;
}

std::vector<Batch> Publications::batches_with(std::size_t batch) const {
  Publications more = *this;
  more.publish(batch);
  return more.batches();
}

}  // namespace rerunproof

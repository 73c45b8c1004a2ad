#include "engine/exec/worker_pool.h"

namespace rerunproof {

WorkerPool::WorkerPool(std::unique_ptr<Worker> first, unsigned most, Maker make) : most_(most), make_(std::move(make)) {
  free_.push_back(workers_.emplace_back(std::move(first)).get());
}

WorkerPool::Lease WorkerPool::lease() {
  std::unique_lock lock(mutex_);
  if (free_.size() <= tickets_given_ - tickets_served_ && workers_.size() < most_)
    free_.push_back(workers_.emplace_back(make_(workers_.size() + 1)).get());
  const std::uint64_t ticket = tickets_given_++;
  freed_.wait(lock, [&] { return ticket == tickets_served_ && !free_.empty(); });
  ++tickets_served_;
  freed_.notify_all();
  Worker* worker = free_.back();
  free_.pop_back();
  return {worker, [this](Worker* returned) {
            const std::lock_guard relock(mutex_);
            free_.push_back(returned);
            freed_.notify_all();
          }};
}

}  // namespace rerunproof

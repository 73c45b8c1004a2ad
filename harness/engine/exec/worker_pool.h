#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/exec/worker.h"

namespace rerunproof {

// Workers, made as they are needed, and lent to threads in the order of asking.
class WorkerPool {
 public:
  using Maker = std::function<std::unique_ptr<Worker>(std::size_t number)>;
  WorkerPool(std::unique_ptr<Worker> first, unsigned most, Maker make);

  // Waits for a free worker. Never ask for a second while holding one.
  using Lease = std::unique_ptr<Worker, std::function<void(Worker*)>>;
  Lease lease();

  // Only while none is lent.
  const std::vector<std::unique_ptr<Worker>>& all() const { return workers_; }

 private:
  unsigned most_;
  Maker make_;

  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Worker*> free_;
  std::uint64_t tickets_given_ = 0;
  std::uint64_t tickets_served_ = 0;
};

}  // namespace rerunproof

#include "engine/exec/observers.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostChangesKept = 100000;

}  // namespace

ChangeListener::ChangeListener(Worker& worker, Observer& observer) : endpoints_(worker.targets().endpoints()) {
  for (Endpoint* endpoint : endpoints_) endpoint->report_changes(std::bind_front(&Observer::after, &observer));
}

ChangeListener::~ChangeListener() {
  for (Endpoint* endpoint : endpoints_) endpoint->report_changes(nullptr);
}

Action RunObserver::before(const Operation& operation, bool by_first_process) {
  const std::lock_guard lock(mutex_);
  if (recovery) recovery->before(operation);
  if (recorder && (locks_are_points || operation.effect != Effect::Lock)) recorder->before(operation, by_first_process);
  return {};
}

void RunObserver::after(const Operation& operation) {
  const std::lock_guard lock(mutex_);
  if (recovery) recovery->after(operation);
  if (recorder) recorder->after(operation);
  if (!changes || changes->size() == kMostChangesKept || operation.effect >= Effect::Send ||
      layout_.is_of_a_store(operation.path))
    return;
  const bool repeats =
      !changes->empty() && changes->back().call == operation.call && changes->back().path == operation.path;
  if (!repeats) changes->push_back(operation);
}

void RunObserver::finish() {
  const std::lock_guard lock(mutex_);
  if (recorder) recorder->finish();
}

void RunObserver::taken(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (recorder) recorder->taken(path);
}

}  // namespace rerunproof

#pragma once

#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "model/digest.h"

namespace rerunproof {

// Computes each key's value once. A thread that asks for a value under way waits for it, and shares its exception.
// An exception is not remembered: the next to ask tries again.
template <typename Value>
class Memo {
 public:
  template <typename Compute>
  Value get(const Digest& key, const Compute& compute) {
    std::unique_lock lock(mutex_);
    if (const auto found = values_.find(key); found != values_.end()) {
      const std::shared_future<Value> value = found->second;
      lock.unlock();
      return value.get();
    }
    std::promise<Value> promise;
    values_.emplace(key, promise.get_future().share());
    lock.unlock();
    try {
      Value value = compute();
      promise.set_value(value);
      return value;
    } catch (...) {
      promise.set_exception(std::current_exception());
      lock.lock();
      values_.erase(key);
      throw;
    }
  }

  // Waits for a value under way, as `get` does.
  std::optional<Value> find(const Digest& key) const {
    std::unique_lock lock(mutex_);
    const auto found = values_.find(key);
    if (found == values_.end()) return std::nullopt;
    const std::shared_future<Value> value = found->second;
    lock.unlock();
    return value.get();
  }

  bool contains(const Digest& key) const {
    const std::lock_guard lock(mutex_);
    return values_.contains(key);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    values_.clear();
  }

 private:
  mutable std::mutex mutex_;
  std::map<Digest, std::shared_future<Value>> values_;
};

}  // namespace rerunproof

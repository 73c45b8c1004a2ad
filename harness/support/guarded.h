#pragma once

#include <mutex>

namespace rerunproof {

// A value that threads share. The only way to it is through its lock, so the compiler checks what a comment would say.
template <typename Value>
class Guarded {
 public:
  // Holds the lock for as long as it lives.
  template <typename Held>
  class Access {
   public:
    Access(std::mutex& mutex, Held& value) : lock_(mutex), value_(value) {}
    Held* operator->() const { return &value_; }
    Held& operator*() const { return value_; }

   private:
    std::unique_lock<std::mutex> lock_;
    Held& value_;
  };

  Access<Value> lock() { return {mutex_, value_}; }
  Access<const Value> lock() const { return {mutex_, value_}; }

 private:
  mutable std::mutex mutex_;
  Value value_ = Value();
};

}  // namespace rerunproof

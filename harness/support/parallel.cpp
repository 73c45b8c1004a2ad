#include "support/parallel.h"

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "support/cancellation.h"

namespace rerunproof {

void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::once_flag first_failure;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        throw_if_cancelled();
        work(index);
      }
    } catch (...) {
      next = count;
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
    }
  };
  {
    std::vector<std::jthread> threads;
    while (threads.size() < std::min<std::size_t>(jobs, count)) threads.emplace_back(take_turns);
  }
  throw_if_cancelled();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rerunproof

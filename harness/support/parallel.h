#pragma once

#include <cstddef>
#include <functional>

namespace rerunproof {

// Calls `work` for 0 to count - 1, starting them in that order, on up to `jobs` new threads. After an exception no
// more are started, and the first is thrown once the rest have ended.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work);

}  // namespace rerunproof

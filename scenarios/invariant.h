#pragma once

#include <stdexcept>
#include <string>

namespace rerunproof {

// A broken invariant leaves its check inconclusive. It throws, since an abort would leave the pipeline's processes and
// servers running.
inline void invariant(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("rerunproof has a bug, for it must hold that ") + claim);
}

}  // namespace rerunproof

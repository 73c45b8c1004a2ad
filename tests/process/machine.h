#pragma once

#include <string>
#include <vector>

#include "model/text.h"
#include "tests/process/fixture.h"

namespace rerunproof::test {

inline std::vector<std::string> blind_spots_of(const Outcome& outcome) {
  std::vector<std::string> names;
  for (const BlindSpot& spot : outcome.blind_spots) names.push_back(spot.name);
  return names;
}

// A shell command for Python code, in which `c` is the C library and `show` prints how a call to that ended.
inline std::string python(const std::string& code) {
  return "python3 -BS -c " + shell_quote(R"(import ctypes, errno, os
c = ctypes.CDLL(None, use_errno=True)
def show(*calls): print(*("ok" if call() >= 0 else errno.errorcode[ctypes.get_errno()] for call in calls))
)" + code);
}

}  // namespace rerunproof::test

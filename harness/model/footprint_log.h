#pragma once

#include <functional>
#include <string_view>

#include "model/footprint.h"

namespace rerunproof {

// While one exists, its listener is told each path that is added to any footprint, which itself keeps only a hash. It
// is told on the tracing threads, one at a time. Only one may exist at once.
class FootprintLog {
 public:
  using Listener = std::function<void(std::string_view path, Aspect)>;

  explicit FootprintLog(Listener listener);
  FootprintLog(const FootprintLog&) = delete;
  FootprintLog& operator=(const FootprintLog&) = delete;
  ~FootprintLog();

  static bool is_open();
};

}  // namespace rerunproof

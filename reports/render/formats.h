#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace rerunproof {

struct Format {
  const char* name;  // For `rerunproof report --format`.
  const char* file;  // In the output folder; null for a format that a run only prints.
  std::string (*render)(const Report&);
};

const std::vector<Format>& report_formats();

}  // namespace rerunproof

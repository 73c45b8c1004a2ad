#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace rerunproof {

struct ShardReport {
  std::string file;  // For messages.
  Report report;
};

// The report that one machine would have given, with no baseline. A finding keeps the `case_file` and `replay` of the
// shard that its example came from. Throws UsageError if a shard is missing, repeated or from another run.
Report merge_shards(std::vector<ShardReport> shards);

}  // namespace rerunproof

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/oracle.h"

namespace rc {
template <typename T>
class Gen;
}

// Batches shaped like the user's samples, for checks that do not look inside records. Each function gives nothing if
// the config has no `records`, or the samples are in no format that can be generated.
namespace rerunproof {

struct GeneratedBatches {
  std::vector<Batch> batches;  // Two to four, with unused ids, to follow all the samples in this order.
  std::map<std::string, std::uint64_t> shapes;
};

// For a pipeline that applies late batches, the right result is the same in any order. Shrinks rows and values.
std::optional<rc::Gen<GeneratedBatches>> generated_batches(const Oracle& oracle);

// A batch with no records and an unused id, to follow all the samples.
std::optional<Batch> empty_batch(const Oracle& oracle);

// Two batches to follow all the samples, such that running the second first makes the first as late as
// `promises.max_lateness` allows, and no later.
std::optional<std::vector<Batch>> barely_late_pair(const Oracle& oracle);

// How far the oldest record of `late` lies behind the newest record of `earlier`, by `records.version`; zero if it
// does not. Also nothing if versions are not instants.
std::optional<Duration> lateness(const Oracle& oracle, const Batch& late, const std::vector<Batch>& earlier);

}  // namespace rerunproof

#pragma once

#include <cstdint>
#include <functional>
#include <set>

#include "scenarios/records/generate/draft.h"

namespace rerunproof::records {

// What a pipeline may refuse outright, however the records are cut.
enum class Feature {
  Updates,
  Repeats,
  Nulls,
  NullKeys,
  ForeignText,
  Gaps,
  Deletes,
  Returns,
  Ties,
  Moves,
  NullVersions
};
using Features = std::set<Feature>;

Features all_features();
// Whether the config and the samples allow it.
bool applies(const Profile& profile, Feature feature);
const char* words_for(Feature feature);

// The source of chance: a number below `bound`.
using Pick = std::function<std::uint64_t(std::uint64_t bound)>;

// An admissible draft of three or four batches, told as short stories, one to a key, each of which reaches an awkward
// shape on purpose. Each story is there with a chance of `percent`; at 100 all are, whatever `pick` gives.
DraftSeries compose_draft(const Profile& profile, const Features& features, int percent, const Pick& pick);

}  // namespace rerunproof::records

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/scenario.h"
#include "scenarios/records/generate/draft.h"

// Spells drafts out as the samples are spelt.
namespace rerunproof::records {

// Only columns that tell of the loading depend on the batch, and on the record's position in it.
std::vector<RecordValue> values_of(const Profile& profile, const DraftRecord& record, const DraftBatch& batch,
                                   std::size_t position);
Digest key_of(const Profile& profile, const DraftRecord& record, const DraftBatch& batch);

// With `records.whole` a batch also holds the live records of the last sample and, in a series, of the batches before.
// `edit` may change each file of records just before it is written.
Batch batch_of(const Profile& profile, const DraftBatch& draft, const std::function<void(Table&)>& edit = {});
std::vector<Batch> batches_of(const Profile& profile, const DraftSeries& draft);

// The config's batches, and then these.
std::vector<Batch> after_samples(const Config& config, const std::vector<Batch>& batches);

// For a finding: the key and version of each record in the generated ones among these batches, in a few lines.
std::string listing_of(const Profile& profile, const std::vector<Batch>& batches, const Oracle& oracle);

}  // namespace rerunproof::records

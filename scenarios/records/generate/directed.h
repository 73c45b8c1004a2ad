#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "scenarios/records/generate/source.h"

// Drafts that each aim at one kind of flaw which random ones would not reach, or only at great cost.
namespace rerunproof::records {

inline constexpr int kFewRecords = 40;
// Just past the usual sizes of a chunk or a page: 100; 1,000 and 1,024; 10,000.
inline constexpr int kPastHundred = 130;
inline constexpr int kPastThousand = 1'030;
inline constexpr int kPastTenThousand = 10'030;

// One batch of `count` new keys. Runs of them share a version, even across each round number. Nullable and optional
// fields are filled only in the last few, and the very last is an older record of the first key.
DraftBatch large_batch(const Source& source, int count);

// The same records in two batches, the first just short of a round number. Nothing if no record may change its batch.
std::optional<DraftSeries> cut_in_two(const Profile& profile, const DraftBatch& large);

// Whether such a batch may be sent: it is within the limits, and the config is no contract, which has its own batches.
bool allows_directed(const Source& source, const Config& config, int count = 1);

// The experiment for `count`, which shrinks to those for smaller counts.
Experiment sized_experiment(int count, const std::function<Experiment(int)>& make);

// The size of the largest generated batch that a scenario sends, if it is one of these.
std::optional<std::size_t> large_batch_in(const Scenario& scenario, const Oracle& oracle);

// A record with few fields comes late, beside one with all, in each order. On time it has a batch of its own kind.
// Empty unless the samples' records differ in their fields.
std::vector<DraftSeries> uneven_drafts(const Source& source);

// `count` new keys with NULL for a version, enough to fill a page, and then a few with one. Nothing unless the pipeline
// takes such a NULL.
std::optional<DraftBatch> page_of_nulls(const Source& source, int count);

// `count` new keys, of which the lowest have the newest versions, so that a source read by key is not in order of
// version. The batch is sorted by key too, unless `order: arrival` has it sorted by version.
DraftBatch unsorted_batch(const Source& source, int count);

// Two batches whose keys and partitions end in each of these texts. The second also updates the first one's keys.
DraftSeries suffixed_draft(const Source& source, const std::vector<std::string>& suffixes);

// A night on which the clocks change in the US or in Europe.
struct ClockNight {
  const char* words;  // "go back in the US"
  DraftSeries draft;
  DraftSeries week_later;  // The same records on an ordinary night.
};

// The next ones after the samples. Where times have no zone, only those on which no hour is skipped.
std::vector<ClockNight> clock_nights(const Source& source, bool autumn_only);

// Whether the samples have times of day with no zone.
bool has_local_times(const Profile& profile);

// All of these, for a check that needs no second cut. A pipeline may refuse any of them, or time out.
std::vector<Experiment> directed_experiments(const Source& source, const ToExperiment& convert, const Oracle& oracle,
                                             const PlanOptions& options);

}  // namespace rerunproof::records

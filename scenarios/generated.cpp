#include "scenarios/generated.h"

#include <algorithm>

#include "scenarios/records/generate/render.h"

namespace rerunproof {
namespace {
using namespace records;

std::shared_ptr<const Profile> profile_if_any(const Oracle& oracle) {
  try {
    return profile_of(oracle);
  } catch (const CannotGenerate&) {
    return nullptr;
  }
}

std::vector<Instant> versions_in(const Batch& batch, const Profile& profile, const Oracle& oracle) {
  std::vector<Instant> versions;
  for (const std::vector<RecordValue>& values : records_in(batch, profile.samples, oracle)) {
    if (const auto time = profile.columns[*profile.version].time->read(values[*profile.version].text)) {
      versions.push_back(*time);
    }
  }
  return versions;
}

}  // namespace

std::optional<Batch> empty_batch(const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_if_any(oracle);
  return profile ? std::optional(batch_of(*profile, {})) : std::nullopt;
}

std::optional<std::vector<Batch>> barely_late_pair(const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_if_any(oracle);
  if (!profile || !profile->versions_are_instants()) return std::nullopt;
  const Duration unit = profile->unit;
  const Duration promised = profile->promises.max_lateness.value_or(profile->calendar.step() + unit);
  const Duration apart = std::max(promised / unit * unit - unit, Duration::zero());

  // One record ends the first period, and the other lies in whichever period is that much later.
  const DraftBatch early = ordinary_batch(*profile, 1, 1);
  const Instant version = profile->end(1) + apart;
  DraftBatch later = ordinary_batch(*profile, 2, 1);
  while (profile->end(later.period) < version) ++later.period;
  later.records[0].version = later.records[0].subject.born = version;
  if (profile->whole_partitions && apart == Duration::zero()) return std::nullopt;
  return batches_of(*profile, {early, later});
}

std::optional<Duration> lateness(const Oracle& oracle, const Batch& late, const std::vector<Batch>& earlier) {
  const std::shared_ptr<const Profile> profile = profile_if_any(oracle);
  if (!profile || !profile->versions_are_instants()) return std::nullopt;
  const std::vector<Instant> own = versions_in(late, *profile, oracle);
  Duration behind = Duration::zero();
  for (const Batch& batch : earlier) {
    const std::vector<Instant> others = versions_in(batch, *profile, oracle);
    if (!own.empty() && !others.empty()) behind = std::max(behind, std::ranges::max(others) - std::ranges::min(own));
  }
  return behind;
}

}  // namespace rerunproof

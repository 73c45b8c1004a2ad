#include "scenarios/records/generate/directed.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <map>
#include <memory>
#include <utility>

#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

// No usual size of a chunk is a multiple of it, and no page is smaller.
constexpr int kTiedRecords = 7;
constexpr int kRecordsAfterCut = 31;
constexpr int kFilledRecords = 20;
constexpr std::size_t kMostOrdinaryRecords = 120;
constexpr std::size_t kMostLargeValues = 1'000'000;

bool takes(const Source& source, Feature feature) {
  return source.features.contains(feature) && applies(*source.profile, feature);
}

DraftRecord new_key_at(const Profile& profile, int serial, Instant version) {
  const std::size_t model = static_cast<std::size_t>(serial) % profile.models.size();
  return {.subject = {.model = model, .serial = serial, .born = version}, .version = version, .serial = serial};
}

struct NightRule {
  const char* words;
  std::chrono::month month;
  unsigned sunday;  // Which of the month; 0 is the last.
  int first_hour;   // In UTC, from the hour before the change in the first zone to the hour after it in the last.
  int last_hour;

  bool is_in_autumn() const { return month != std::chrono::March; }

  Instant midnight_in(std::chrono::year year) const {
    using namespace std::chrono;
    return sunday == 0 ? sys_days(year / month / Sunday[last]) : sys_days(year / month / Sunday[sunday]);
  }
};

// The US changes at 02:00 by the local clock, from New York to Los Angeles; all of Europe at 01:00 UTC.
constexpr NightRule kClockChanges[] = {{"go back in the US", std::chrono::November, 1, 5, 9},
                                       {"go back in Europe", std::chrono::October, 0, 0, 1},
                                       {"go forward in the US", std::chrono::March, 2, 6, 10},
                                       {"go forward in Europe", std::chrono::March, 0, 0, 1}};

int period_holding(const Profile& profile, Instant time) {
  const auto ends_before = [&](int period) {
    return profile.versions_are_instants() ? profile.end(period) < round_down(time, profile.unit)
                                           : profile.calendar.start(period + 1) <= time;
  };
  const Instant origin = profile.versions_are_instants() ? profile.newest : profile.calendar.start(0);
  auto period = static_cast<int>((time - origin) / profile.calendar.step());
  while (period > 1 && !ends_before(period - 1)) --period;
  while (ends_before(period)) ++period;
  return period;
}

// A new key in each hour. Around the change each also has an update in the next hour, at an earlier minute, so that it
// looks the older by a clock that has gone back.
DraftSeries night_draft(const Source& source, const NightRule& change, Instant midnight) {
  using std::chrono::hours;
  const Profile& profile = *source.profile;
  const bool has_instants = profile.versions_are_instants();
  midnight += has_instants ? profile.columns[*profile.version].time->offset() : profile.calendar.offset_of_ids();
  const bool spans_days = profile.calendar.step() >= one_day;
  const bool updates = has_instants && takes(source, Feature::Updates) && takes(source, Feature::Repeats);
  std::map<int, std::vector<DraftRecord>> by_period;
  std::optional<DraftRecord> to_update;
  int serial = 0;
  for (int hour = spans_days ? -12 : change.first_hour; hour <= (spans_days ? 35 : change.last_hour); ++hour) {
    const int since_first = std::clamp(hour - change.first_hour, 0, change.last_hour - change.first_hour);
    const Instant time = midnight + hours(hour) + std::chrono::minutes(50 - 10 * since_first);
    const int period = period_holding(profile, time);
    const Instant version = has_instants ? round_down(time, profile.unit) : profile.end(period);
    std::vector<DraftRecord>& records = by_period[period];
    if (std::optional<DraftRecord> update = std::exchange(to_update, std::nullopt)) {
      records.push_back({.subject = update->subject, .version = version, .variant = 1, .serial = ++serial});
    }
    records.push_back(new_key_at(profile, ++serial, version));
    if (updates && hour >= change.first_hour && hour < change.last_hour)
      records.push_back(to_update.emplace(new_key_at(profile, ++serial, version)));
  }
  DraftSeries draft;
  for (auto& [period, records] : by_period)
    draft.push_back({period, static_cast<int>(draft.size()) + 1, std::move(records)});
  draft = admissible(profile, std::move(draft));
  std::erase_if(draft, [](const DraftBatch& batch) { return batch.records.empty(); });
  return draft;
}

}  // namespace

DraftBatch large_batch(const Source& source, int count) {
  const Profile& profile = *source.profile;
  const int head = count - kRecordsAfterCut;
  const std::int64_t room = profile.calendar.step() / 2 / profile.unit;
  // Where there are few units to a period, the runs have to be longer.
  const std::int64_t run = kTiedRecords * (head / kTiedRecords / std::max<std::int64_t>(room, 1) + 1);
  DraftBatch batch;
  for (int i = 0; i < count; ++i) {
    const std::int64_t back = i < head ? std::min((head - 1) / run - i / run + 1, room) : 0;
    DraftRecord record = new_key_at(profile, i + 2, profile.end(1) - back * profile.unit);
    const bool is_filled = i >= count - kFilledRecords;
    if (source.features.contains(Feature::Nulls))
      record.optionals = is_filled ? DraftRecord::Optionals::Filled : DraftRecord::Optionals::Null;
    if (is_filled) record.fields = DraftRecord::Fields::All;
    batch.records.push_back(record);
  }
  if (takes(source, Feature::Updates) && takes(source, Feature::Repeats) && room > 2) {
    DraftRecord& first = batch.records.front();
    first.subject.born -= profile.unit;
    const DraftRecord older{.subject = first.subject, .version = first.subject.born, .variant = 1, .serial = 1};
    batch.records.push_back(older);
  }
  return admissible(profile, {std::move(batch)}).front();
}

std::optional<DraftSeries> cut_in_two(const Profile& profile, const DraftBatch& large) {
  if (profile.allowed_lateness() < Duration::zero() || std::ssize(large.records) <= kRecordsAfterCut)
    return std::nullopt;
  DraftSeries cut = on_time(profile, {large});
  std::vector<DraftRecord>& records = cut.front().records;
  DraftBatch rest{2, 2, {records.end() - kRecordsAfterCut, records.end()}};
  records.resize(records.size() - kRecordsAfterCut);
  cut.push_back(std::move(rest));
  return cut;
}

bool allows_directed(const Source& source, const Config& config, int count) {
  return !source.unusable && !config.records->has_model &&
         source.profile->columns.size() * static_cast<std::size_t>(count) <= kMostLargeValues;
}

Experiment sized_experiment(int count, const std::function<Experiment(int)>& make) {
  Experiment experiment = make(count);
  experiment.shrinks = [count, make]() -> Shrinks {
    return [count, make, next = std::size_t{0}]() mutable -> std::optional<Experiment> {
      static constexpr int sizes[] = {kFewRecords, kPastHundred, kPastThousand};
      if (next == std::size(sizes) || sizes[next] >= count) return std::nullopt;
      return make(sizes[next++]);
    };
  };
  return experiment;
}

std::optional<std::size_t> large_batch_in(const Scenario& scenario, const Oracle& oracle) {
  const auto is_generated = [](const Batch& batch) { return batch.sample.empty() && !batch.files.empty(); };
  if (std::ranges::none_of(scenario.batches, is_generated) || oracle.config().records->has_model) return std::nullopt;
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  const auto is_carried = [&](const SampleRecord& record) {
    return profile->whole && record.batch + 1 == profile->batches.size();
  };
  const auto carried = static_cast<std::size_t>(std::ranges::count_if(profile->samples.records, is_carried));
  std::size_t most = 0;
  for (const Step& step : scenario.steps) {
    const Batch& batch = scenario.batches[step.batch];
    if (is_generated(batch)) most = std::max(most, records_in(batch, profile->samples, oracle).size());
  }
  return most > carried + kMostOrdinaryRecords ? std::optional(most) : std::nullopt;
}

std::vector<DraftSeries> uneven_drafts(const Source& source) {
  const Profile& profile = *source.profile;
  if (!profile.sparsest || !takes(source, Feature::Updates)) return {};
  const auto full = [&](int serial, int period) {
    DraftRecord record = new_key_at(profile, serial, profile.end(period));
    record.fields = DraftRecord::Fields::All;
    return record;
  };
  const auto patch = [&](const DraftRecord& of, int serial, int period) {
    return DraftRecord{.subject = of.subject,
                       .version = profile.end(period),
                       .variant = 1,
                       .serial = serial,
                       .fields = DraftRecord::Fields::Fewest};
  };
  const DraftRecord one = full(1, 1), other = full(2, 1);
  const DraftRecord late = patch(other, 4, profile.allowed_lateness() < Duration::zero() ? 3 : 2);
  std::vector<DraftSeries> drafts;
  for (const std::vector<DraftRecord>& mixed : {std::vector{late, full(5, 3)}, std::vector{full(5, 3), late}})
    drafts.push_back(admissible(profile, {{1, 1, {one, other}}, {2, 2, {patch(one, 3, 2)}}, {3, 3, mixed}}));
  std::erase_if(drafts, [](const DraftSeries& draft) {
    return std::ranges::any_of(draft, [](const DraftBatch& batch) { return batch.records.empty(); });
  });
  return drafts;
}

std::optional<DraftBatch> page_of_nulls(const Source& source, int count) {
  if (!takes(source, Feature::NullVersions)) return std::nullopt;
  const Profile& profile = *source.profile;
  DraftBatch batch;
  for (int serial = 1; serial <= count + kTiedRecords; ++serial)
    batch.records.emplace_back(new_key_at(profile, serial, profile.end(1))).unversioned = serial <= count;
  return admissible(profile, {std::move(batch)}).front();
}

DraftBatch unsorted_batch(const Source& source, int count) {
  const Profile& profile = *source.profile;
  const std::int64_t room = std::min<std::int64_t>(profile.calendar.step() / 2 / profile.unit, count);
  DraftBatch batch;
  for (int i = 0; i < count; ++i) {
    batch.records.push_back(new_key_at(profile, i + 1, profile.end(1) - room * i / count * profile.unit));
    batch.records.back().serial = count - i;
  }
  return admissible(profile, {std::move(batch)}).front();
}

DraftSeries suffixed_draft(const Source& source, const std::vector<std::string>& suffixes) {
  const Profile& profile = *source.profile;
  DraftSeries draft{{1, 1}, {2, 2}};
  int serial = 0;
  for (DraftBatch& batch : draft) {
    const Instant version = profile.end(batch.period);
    for (std::size_t i = 0; i < suffixes.size(); ++i) {
      if (batch.period > 1 && takes(source, Feature::Updates))
        batch.records.push_back(
            {.subject = draft.front().records[i].subject, .version = version, .variant = 1, .serial = ++serial});
      ++serial;
      // With one model, the partitions differ in their suffixes alone.
      batch.records.push_back({.subject = {.serial = serial, .born = version, .suffix = suffixes[i]},
                               .version = version,
                               .serial = serial});
    }
  }
  return admissible(profile, std::move(draft));
}

bool has_local_times(const Profile& profile) {
  return profile.calendar.ids_may_be_local() || std::ranges::any_of(profile.columns, [](const ColumnProfile& column) {
           return column.time && column.time->may_be_local();
         });
}

std::vector<ClockNight> clock_nights(const Source& source, bool autumn_only) {
  const Profile& profile = *source.profile;
  const bool has_dates =
      profile.versions_are_instants() || (profile.calendar.ids_are_times() && profile.calendar.step() <= one_day);
  if (!has_dates || !source.features.contains(Feature::Gaps)) return {};
  const Instant earliest = (profile.versions_are_instants() ? profile.end(0) : profile.calendar.start(1)) + one_day;
  std::vector<ClockNight> nights;
  for (const NightRule& change : kClockChanges) {
    if (!change.is_in_autumn() && (autumn_only || has_local_times(profile))) continue;
    std::chrono::year year = std::chrono::year_month_day(std::chrono::floor<std::chrono::days>(earliest)).year();
    if (change.midnight_in(year) < earliest) ++year;
    const Instant midnight = change.midnight_in(year);
    ClockNight night{change.words, night_draft(source, change, midnight),
                     night_draft(source, change, midnight + 7 * one_day)};
    if (!night.draft.empty() && !night.week_later.empty()) nights.push_back(std::move(night));
  }
  return nights;
}

std::vector<Experiment> directed_experiments(const Source& source, const ToExperiment& convert, const Oracle& oracle,
                                             const PlanOptions& options) {
  const Config& config = oracle.config();
  std::vector<Experiment> experiments;
  if (!allows_directed(source, config)) return experiments;
  for (const DraftSeries& draft : uneven_drafts(source))
    experiments.push_back(shrinkable_experiment(source.profile, draft, convert));
  if (source.profile->whole) experiments.push_back(convert({DraftBatch{.is_all = true}}));
  for (const ClockNight& night : clock_nights(source, options.light)) experiments.push_back(convert(night.draft));

  const auto make = [source, convert](int count) { return convert({large_batch(source, count)}); };
  if (!allows_directed(source, config, kPastThousand)) return experiments;
  experiments.push_back(sized_experiment(kPastThousand, make));
  if (takes(source, Feature::NullVersions)) {
    experiments.push_back(sized_experiment(
        kPastThousand, [source, convert](int count) { return convert({*page_of_nulls(source, count)}); }));
  }
  // A pipeline that cannot take the smaller would only time out on the larger.
  if (!options.light && allows_directed(source, config, kPastTenThousand) &&
      oracle.clean(after_samples(config, {batch_of(*source.profile, large_batch(source, kPastThousand))}))->succeeded())
    experiments.push_back(sized_experiment(kPastTenThousand, make));
  return experiments;
}

}  // namespace rerunproof::records

#include "scenarios/records/learn/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/error.h"
#include "model/text.h"
#include "scenarios/records/answer/answer.h"
#include "scenarios/records/learn/markers.h"
#include "scenarios/records/learn/roles.h"

namespace rerunproof::records {
namespace {

constexpr std::size_t max_models = 64;
constexpr int units_per_period = 100;

std::vector<std::string_view> texts_in(const Samples& samples, std::size_t column) {
  std::vector<std::string_view> texts;
  for (const SampleRecord& record : samples.records) {
    if (!record.values[column].is_null()) texts.push_back(record.values[column].text);
  }
  return texts;
}

// As 1,5 and 0,250 and 1.200,500 must, but not 1,200.
bool must_have_decimal_comma(std::string_view text) {
  text = trim(text);
  const std::size_t comma = text.rfind(',');
  if (comma == std::string_view::npos || text.find_first_not_of("-0123456789.,") != std::string_view::npos)
    return false;
  if (const std::size_t point = text.rfind('.'); point != std::string_view::npos) return point < comma;
  return text.size() - comma != 4 || text.starts_with("0,") || text.starts_with("-0,");
}

// Of two readings, such as day first and month first, the one that puts records nearer to their batches.
std::optional<TimeSpelling> nearest_reading(const std::vector<TimeSpelling>& readings, const Profile& profile,
                                            std::size_t column) {
  if (readings.size() == 1) return readings.front();
  std::multimap<double, const TimeSpelling*> by_distance;
  for (const TimeSpelling& reading : readings) {
    double distance = 0;
    for (const SampleRecord& record : profile.samples.records) {
      const std::optional<Instant> landmark = profile.calendar.landmark(record.batch);
      const std::optional<Instant> time = reading.read(record.values[column].text);
      if (landmark && time) distance += static_cast<double>(std::chrono::abs(*time - *landmark).count());
    }
    by_distance.emplace(distance, &reading);
  }
  if (by_distance.empty() || by_distance.count(by_distance.begin()->first) > 1) return std::nullopt;
  return *by_distance.begin()->second;
}

std::optional<TimeSpelling> time_spelling_of(const Profile& profile, std::size_t column) {
  const std::string& name = profile.samples.columns[column];
  const bool is_version = column == profile.version;
  const bool breaks_ties = std::ranges::count(profile.tie_breakers, column) != 0;
  const std::vector<std::string_view> texts = texts_in(profile.samples, column);
  const bool named_as_time = has_word(name, {"at", "time", "timestamp", "ts", "date", "day", "dt", "ds", "epoch"});
  const bool bare_digits =
      !texts.empty() && without_zero_fraction(trim(texts.back())).find_first_not_of("0123456789") == std::string::npos;
  if (bare_digits && !named_as_time && !is_version && column != profile.partition) return std::nullopt;
  const std::vector<TimeSpelling> readings = TimeSpelling::fitting(texts, named_as_time || is_version);
  std::optional<TimeSpelling> reading = nearest_reading(readings, profile, column);
  if (!reading && !readings.empty() && (is_version || breaks_ties || column == profile.partition)) {
    const auto example = std::ranges::find_if(profile.samples.records,
                                              [&](const auto& record) { return !record.values[column].is_null(); });
    throw UsageError(fmt::format("{}: in '{}', {} could have the day or the month first; give a batch an `at` to tell",
                                 profile.samples.place_of(*example), name, example->values[column].text));
  }
  return reading;
}

ColumnProfile column_of(const Profile& profile, std::size_t index, const RecordsSpec& spec) {
  ColumnProfile column{.name = profile.samples.columns[index], .time = time_spelling_of(profile, index)};
  column.in_key = std::ranges::count(profile.key, index) != 0;
  column.has_decimal_comma = std::ranges::any_of(texts_in(profile.samples, index), must_have_decimal_comma);
  column.nullable = find_column(spec.nullable, column.name).has_value();
  column.null.kind = RecordValue::Kind::Null;
  const bool is_json = profile.samples.parts.begin()->second.dialect.format != Format::Delimited;
  bool spelt_null = false;
  std::optional<std::int64_t> highest;
  for (const SampleRecord& record : profile.samples.records) {
    const RecordValue& value = record.values[index];
    if (value.is_null()) {
      // In JSON an empty string is no NULL; in CSV a short row is no spelling.
      const bool is_spelling = value.kind != (is_json ? RecordValue::Kind::Quoted : RecordValue::Kind::Absent);
      if (is_spelling && !spelt_null) column.null = value;
      spelt_null = spelt_null || value.kind == RecordValue::Kind::Null;
    } else if (const auto number = last_number(value.text); column.highest.is_null() || number > highest) {
      column.highest = value;
      highest = number;
    }
  }
  return column;
}

// Totals, units and notes below or above the records would hide what the records have in common.
void drop_rows_that_are_no_records(Profile& profile) {
  std::vector<std::size_t> required = profile.key;
  if (profile.version) required.push_back(*profile.version);
  if (profile.partition) required.push_back(*profile.partition);
  const auto is_no_record = [&](const SampleRecord& record) {
    const auto lacks = [&](std::size_t index) {
      return record.values[index].is_null() && !profile.columns[index].nullable;
    };
    if (profile.is_delete(record.values)) return std::ranges::any_of(profile.key, lacks);
    const std::string first = lower_case(trim(record.values.front().text));
    return std::ranges::any_of(required, lacks) || ((first == "total" || first == "totals" || first == "```") &&
                                                    std::ranges::any_of(record.values, &RecordValue::is_null));
  };
  std::vector<SampleRecord>& records = profile.samples.records;
  if (!std::ranges::all_of(records, is_no_record)) std::erase_if(records, is_no_record);
}

// A counter may have a fixed prefix, as in v12, but nothing else may vary.
void refuse_unordered_versions(const Profile& profile, std::size_t index) {
  const ColumnProfile& column = profile.columns[index];
  if (column.time) return;
  if (column.highest.is_null()) throw CannotGenerate(fmt::format("'{}' is NULL in every sample", column.name));
  const auto form = [](std::string_view text) {
    text = without_zero_fraction(trim(text));
    return text.substr(0, text.find_last_not_of("0123456789") + 1);
  };
  for (const SampleRecord& record : profile.samples.records) {
    const RecordValue& value = record.values[index];
    const std::string_view prefix = form(value.text);
    if (value.is_null() || (prefix == form(column.highest.text) && !last_number(prefix) && last_number(value.text))) {
      continue;
    }
    throw CannotGenerate(fmt::format("{}: the versions in '{}' are neither counters nor times in one known spelling",
                                     profile.samples.file_names[record.file], column.name));
  }
}

std::size_t column_named_by(const Profile& profile, const char* key, const std::string& name) {
  const std::vector<std::string>& names = profile.samples.columns;
  if (const std::optional<std::size_t> index = find_column(names, name)) return *index;
  throw UsageError(fmt::format("{}:1: `records.{}` names '{}', which no sample has; the nearest is '{}'",
                               profile.samples.file_names.back(), key, name, nearest(name, names)));
}

void learn_marker(Profile& profile, const RecordsSpec& spec) {
  for (const auto& [name, value] : spec.deleted) profile.deleted[column_named_by(profile, "deleted", name)] = value;
  if (!spec.deleted.empty()) return;
  const std::optional<MarkerGuess> guess = guess_marker(profile.samples.columns, [&](std::size_t column) {
    const std::vector<std::string_view> texts = texts_in(profile.samples, column);
    return std::set<std::string>(texts.begin(), texts.end());
  });
  if (guess && guess->is_seen && std::ranges::count(profile.key, guess->column) == 0 &&
      guess->column != profile.version)
    profile.deleted[guess->column] = guess->value;
}

void learn_axis(Profile& profile) {
  if (!profile.versions_are_instants()) {
    profile.unit = std::max(profile.calendar.step() / units_per_period, Duration(1));
    profile.newest = profile.calendar.start(0);
    return;
  }
  const TimeSpelling& spelling = *profile.columns[*profile.version].time;
  profile.unit = spelling.unit();
  profile.calendar.lengthen_step_to(profile.unit);
  profile.newest = Instant::min();
  for (const SampleRecord& record : profile.samples.records) {
    profile.newest =
        std::max(profile.newest, spelling.read(record.values[*profile.version].text).value_or(Instant::min()));
  }
}

// Returns, for each record, the first one with its key.
std::vector<const SampleRecord*> learn_keys(Profile& profile) {
  const std::vector<SampleRecord>& records = profile.samples.records;
  std::vector<std::pair<Digest, std::size_t>> by_key;
  by_key.reserve(records.size());
  for (const SampleRecord& record : records) by_key.emplace_back(profile.key_of(record.values), by_key.size());
  std::ranges::sort(by_key);

  std::vector<const SampleRecord*> firsts(records.size());
  const SampleRecord* first = nullptr;
  for (const auto& [key, index] : by_key) {
    if (first == nullptr || key != profile.sample_keys.back()) {
      profile.sample_keys.push_back(key);
      first = &records[index];
    }
    firsts[index] = first;
    profile.keys_return = profile.keys_return || first->batch != records[index].batch;
    if (!profile.partition) continue;
    const RecordValue& home = first->values[*profile.partition];
    const RecordValue& place = records[index].values[*profile.partition];
    profile.keys_move = profile.keys_move || (!home.is_null() && !place.is_null() && home.text != place.text);
  }
  return firsts;
}

bool keys_need_spelling(const Profile& profile) {
  std::vector<Digest> plain;
  for (const SampleRecord& record : profile.samples.records) {
    DigestBuilder key;
    for (const std::size_t index : profile.key) {
      const RecordValue& value = record.values[index];
      profile.columns[index].time ? key.add(trim(value.text)) : key.add(plain_form(profile.columns[index], value));
    }
    plain.push_back(key.finish());
  }
  return count_distinct(std::move(plain)) < profile.sample_keys.size();
}

// Whether generated records may be made from each record. First versions, since an update's dates may lie far behind
// its version; but of whole batches the last one's records, which are the live ones. Deleted keys only if there is no
// other.
std::vector<bool> fit_as_models(const Profile& profile, const std::vector<const SampleRecord*>& firsts) {
  const std::vector<SampleRecord>& records = profile.samples.records;
  std::set<const SampleRecord*> deleted;
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (profile.is_delete(records[index].values)) deleted.insert(firsts[index]);
  }
  const bool some_key_lasts = deleted.size() < profile.sample_keys.size();
  std::vector<bool> fit;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const SampleRecord& record = records[index];
    const auto is_null = [&](std::size_t column) { return record.values[column].is_null(); };
    const bool has_place = profile.whole ? record.batch == records.back().batch
                                         : firsts[index] == &record && !(some_key_lasts && deleted.contains(&record));
    fit.push_back(has_place && !profile.is_delete(record.values) && std::ranges::none_of(profile.key, is_null));
  }
  // Where rows start without a version, their later records have to do.
  const auto lacks_version = [&](std::size_t index) {
    return profile.version && records[index].values[*profile.version].is_null();
  };
  std::set<const SampleRecord*> waiting;
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (lacks_version(index)) {
      if (fit[index]) waiting.insert(firsts[index]);
      fit[index] = false;
    } else if (!profile.is_delete(records[index].values) && waiting.erase(firsts[index]) > 0) {
      fit[index] = true;
    }
  }
  return fit;
}

// Where versions are no times, a generated record's times lie in its period as its model's do in theirs. A model from
// the history that a first sample holds would then be late. This unfits those, by each time that grows with the
// batches.
void unfit_late_models(const Profile& profile, std::vector<bool>& fit) {
  const std::vector<SampleRecord>& records = profile.samples.records;
  const Calendar& calendar = profile.calendar;
  for (std::size_t column = 0; column < profile.columns.size(); ++column) {
    if (!profile.columns[column].time) continue;
    std::map<std::size_t, Duration> offsets;  // By record, from the start of its period.
    std::map<std::size_t, std::set<Instant>> by_batch;
    for (std::size_t index = 0; index < records.size(); ++index) {
      const std::optional<Instant> time = profile.columns[column].time->read(records[index].values[column].text);
      if (!fit[index] || !time) continue;
      offsets[index] = *time - calendar.start_of_sample(records[index].batch);
      by_batch[records[index].batch].insert(*time);
    }
    const auto overlap = [](const auto& one, const auto& next) { return *next.second.begin() < *one.second.rbegin(); };
    if (offsets.empty() || std::ranges::adjacent_find(by_batch, overlap) != by_batch.end()) continue;
    const Duration latest = std::ranges::max_element(offsets, {}, [](const auto& each) { return each.second; })->second;
    const bool is_alone = by_batch.size() == 1;
    if (is_alone && (!calendar.ids_are_times() || std::chrono::abs(latest) > calendar.step())) continue;
    // The later samples show how early in its period a record may be. With none, the period itself does.
    Duration earliest = !is_alone ? latest : latest < Duration::zero() ? -calendar.step() : Duration::zero();
    for (const auto& [index, offset] : offsets) {
      if (records[index].batch != by_batch.begin()->first) earliest = std::min(earliest, offset);
    }
    const auto is_late = [&](Duration offset) { return offset < earliest || offset <= latest - calendar.step(); };
    for (const auto& [index, offset] : offsets) fit[index] = !is_late(offset);
  }
}

// They are spread over all the samples.
void choose_models(Profile& profile, const std::vector<const SampleRecord*>& firsts) {
  const std::vector<SampleRecord>& records = profile.samples.records;
  const Table& part = profile.samples.parts.rbegin()->second;
  std::vector<bool> fit = fit_as_models(profile, firsts);
  if (!profile.versions_are_instants() && !profile.whole && profile.allowed_lateness() < Duration::zero())
    unfit_late_models(profile, fit);
  std::vector<std::size_t> whole, any;
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (!fit[index]) continue;
    const std::vector<RecordValue>& values = records[index].values;
    any.push_back(index);
    const auto end = values.begin() + static_cast<std::ptrdiff_t>(part.columns.size());
    const bool is_short = std::ranges::count(values.begin(), end, RecordValue::Kind::Absent, &RecordValue::kind) != 0;
    if (!is_short || part.dialect.format != Format::Delimited) whole.push_back(index);
  }
  const std::vector<std::size_t>& pool = whole.empty() ? any : whole;
  if (pool.empty()) throw CannotGenerate("no sample record has a whole key and version");
  const std::size_t count = std::min(pool.size(), max_models);
  for (std::size_t i = 0; i < count; ++i) profile.models.push_back(pool[i * pool.size() / count]);
}

}  // namespace

Digest Profile::key_of(const std::vector<RecordValue>& values) const {
  DigestBuilder digest;
  for (const std::size_t column : key)
    digest.add(values[column].is_null() ? "" : without_zero_fraction(trim(values[column].text)));
  return digest.finish();
}

bool Profile::is_delete(const std::vector<RecordValue>& values) const {
  return !deleted.empty() && std::ranges::all_of(deleted, [&](const auto& marker) {
    return !values[marker.first].is_null() && is_marker_value(values[marker.first].text, marker.second);
  });
}

Instant Profile::time_of(const SampleRecord& record) const {
  if (!versions_are_instants()) return calendar.start_of_sample(record.batch);
  return columns[*version].time->read(record.values[*version].text).value_or(newest);
}

Instant Profile::end(int period) const {
  const Instant in_step = newest + (calendar.start(period) - calendar.start(0));
  if (!versions_are_instants()) return in_step;
  // At the very end of the period, lateness behind the newest record is also lateness behind the batch's own date.
  const bool in_own_period = calendar.ids_are_times() && newest >= calendar.start(0) && newest < calendar.start(1);
  if (!in_own_period || columns[*version].time->offset() != Duration::zero()) return round_down(in_step, unit);
  const Instant last = calendar.start(period + 1) - unit;
  return round_down(std::min(last, std::max(calendar.at(period).value_or(last), in_step)), unit);
}

Duration Profile::allowed_lateness() const {
  if (whole_partitions || whole || promises.on_late == OnLate::Reject) return -unit;
  if (!promises.max_lateness) return promises.order == BatchOrder::Arrival ? -unit : Duration::max();
  if (!versions_are_instants()) return -unit;
  // One unit inside the promise, so that it does not matter whether a window includes its edge.
  return std::max(*promises.max_lateness / unit * unit - unit, Duration::zero());
}

Profile learn_profile(const Oracle& oracle) {
  const Config& config = oracle.config();
  Profile profile{read_samples(oracle), Calendar(config.batches), config.batches, config.promises};
  if (!config.extract) profile.manifest = config.manifest;
  const RecordsSpec& spec = *config.records;
  const std::vector<std::string>& names = profile.samples.columns;
  for (const std::string& name : spec.key) profile.key.push_back(*find_column(names, name));
  if (!spec.version.empty()) profile.version = find_column(names, spec.version);
  if (!spec.partition.empty()) profile.partition = find_column(names, spec.partition);
  for (const std::string& name : spec.nullable) column_named_by(profile, "nullable", name);
  for (const std::string& name : spec.tie_breakers)
    profile.tie_breakers.push_back(column_named_by(profile, "version", name));
  profile.whole = spec.whole;
  learn_marker(profile, spec);
  for (std::size_t index = 0; index < names.size(); ++index) profile.columns.push_back(column_of(profile, index, spec));
  drop_rows_that_are_no_records(profile);
  if (profile.version) refuse_unordered_versions(profile, *profile.version);
  for (const std::size_t index : profile.tie_breakers) refuse_unordered_versions(profile, index);
  learn_axis(profile);
  const std::vector<const SampleRecord*> firsts = learn_keys(profile);
  profile.keys_need_spelling = keys_need_spelling(profile);
  choose_models(profile, firsts);
  assign_roles(profile, firsts);
  return profile;
}

bool names_the_loading(std::string_view column) {
  return has_word(column, {"batch",     "load",      "loaded",   "run",      "attempt", "ingest",  "ingested",
                           "ingestion", "extracted", "imported", "synced",   "arrived", "arrival", "received",
                           "emitted",   "etl",       "file",     "filename", "offset",  "lsn"});
}

}  // namespace rerunproof::records

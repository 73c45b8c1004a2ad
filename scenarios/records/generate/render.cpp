#include "scenarios/records/generate/render.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/text.h"
#include "scenarios/records/generate/manifest.h"
#include "scenarios/records/learn/markers.h"

namespace rerunproof::records {
namespace {

using Change = DraftRecord::Change;
using Origin = Subject::Origin;
using Role = ColumnProfile::Role;

constexpr std::string_view foreign_text = "Zoë Åß 東京";
constexpr std::int64_t offsets_per_batch = 20'000;

const SampleRecord& model_at(const Profile& profile, std::size_t model) {
  return profile.samples.records[profile.models[model % profile.models.size()]];
}

// The n-th model after this one that has other values in the columns that change. Taking them all from one record
// keeps whatever holds between them.
const SampleRecord& donor_for(const Profile& profile, std::size_t model, int variant) {
  std::vector<const SampleRecord*> donors{&model_at(profile, model)};
  for (std::size_t step = 1; step < profile.models.size() && std::ssize(donors) <= variant; ++step) {
    const SampleRecord& candidate = model_at(profile, model + step);
    const auto differs = [&](const SampleRecord* donor) {
      for (std::size_t index = 0; index < profile.columns.size(); ++index) {
        const ColumnProfile& column = profile.columns[index];
        if (column.changes && !column.time && donor->values[index] != candidate.values[index]) return true;
      }
      return false;
    };
    if (std::ranges::all_of(donors, differs)) donors.push_back(&candidate);
  }
  return *donors[static_cast<std::size_t>(variant) % donors.size()];
}

// A record of another partition than the model's, whose changing columns go with that partition.
const SampleRecord& donor_elsewhere(const Profile& profile, std::size_t model) {
  const SampleRecord& own = model_at(profile, model);
  const auto is_elsewhere = [&](const SampleRecord& other) {
    const RecordValue& place = other.values[*profile.partition];
    return !place.is_null() && place.text != own.values[*profile.partition].text && !profile.is_delete(other.values);
  };
  const auto found = std::ranges::find_if(profile.samples.records, is_elsewhere);
  return found == profile.samples.records.end() ? own : *found;
}

// A time as far from `to` as the value was from `from`. A date moves by the days between them.
RecordValue moved(const ColumnProfile& column, RecordValue value, Instant from, Instant to) {
  const std::optional<Instant> time = column.time ? column.time->read(value.text) : std::nullopt;
  if (!time) return value;
  const Duration unit = column.time->unit();
  value.text = column.time->write(*time + (round_down(to, unit) - round_down(from, unit)));
  return value;
}

int period_of(const Profile& profile, Instant version) {
  auto period = static_cast<int>((version - profile.newest) / profile.calendar.step());
  while (profile.end(period) < version) ++period;
  return period;
}

// Without instants for versions, dates move by whole periods.
Instant anchor_of(const Profile& profile, Instant version) {
  return profile.versions_are_instants() ? version : profile.calendar.start(period_of(profile, version));
}

RecordValue edge_value(const Profile& profile, const ColumnProfile& column, Subject::Edge edge, int period) {
  const Calendar& calendar = profile.calendar;
  return {column.highest.kind,
          column.time->write(edge == Subject::Edge::Start ? calendar.start(period)
                                                          : calendar.start(period + 1) - column.time->unit())};
}

RecordValue plain_value(const Profile& profile, std::size_t index, const DraftRecord& record,
                        const SampleRecord& donor) {
  const ColumnProfile& column = profile.columns[index];
  const Subject& subject = record.subject;
  const SampleRecord* source = column.changes ? &donor : &model_at(profile, subject.model);
  const bool may_be_null =
      column.nullable && !column.in_key && index != profile.partition && !profile.deleted.contains(index);
  if (may_be_null && record.optionals == DraftRecord::Optionals::Null) return column.null;
  if (column.is_optional && record.fields == DraftRecord::Fields::Fewest &&
      profile.samples.records[*profile.sparsest].values[index].kind == RecordValue::Kind::Absent)
    return {};
  const bool wants_a_value = (may_be_null && record.optionals == DraftRecord::Optionals::Filled) ||
                             (column.is_optional && record.fields != DraftRecord::Fields::AsModel);
  if (wants_a_value && source->values[index].is_null()) {
    const auto& records = profile.samples.records;
    const auto filled = std::ranges::find_if(records, [&](const auto& some) { return !some.values[index].is_null(); });
    if (filled != records.end()) source = &*filled;
  }
  RecordValue value = source->values[index];
  if (subject.foreign && index == profile.free_text) return {column.highest.kind, std::string(foreign_text)};
  const bool keeps_dates = subject.origin == Origin::Sampled || subject.origin == Origin::Neighbour;
  if (keeps_dates && !column.changes) return value;
  return moved(column, value, profile.time_of(*source),
               anchor_of(profile, column.changes ? record.version : subject.born));
}

RecordValue period_value(const Profile& profile, std::size_t index, const SampleRecord& model,
                         const DraftBatch& batch) {
  const ColumnProfile& column = profile.columns[index];
  const Calendar& calendar = profile.calendar;
  if (column.holds_id) return {column.highest.kind, calendar.id(batch.period, batch.serial)};
  // Times of loading start from the last one, so that they lie after all the samples' own.
  const SampleRecord& last = profile.samples.records.back();
  const SampleRecord& source = names_the_loading(column.name) && !last.values[index].is_null() ? last : model;
  return moved(column, source.values[index], calendar.start_of_sample(source.batch), calendar.start(batch.period));
}

RecordValue offset_value(const ColumnProfile& column, const DraftBatch& batch, std::size_t position) {
  const std::int64_t step = batch.serial * offsets_per_batch + static_cast<std::int64_t>(position) + 1;
  return {column.highest.kind, successor(column.highest.text, step)};
}

// Later than the samples' own and than the record's version, and later for each newer record.
RecordValue tie_breaking_time(const Profile& profile, std::size_t index, const DraftRecord& record) {
  const ColumnProfile& column = profile.columns[index];
  const Instant start = std::max(column.latest, anchor_of(profile, record.version));
  return {column.highest.kind, column.time->write(start + record.serial * column.time->unit())};
}

// What a delete holds in a column that it marks or leaves empty. A time of deletion is the record's version.
RecordValue delete_value(const Profile& profile, const ColumnProfile& column, const DraftRecord& record) {
  RecordValue value = *column.in_delete;
  if (value.is_null() || !profile.versions_are_instants()) return value;
  if (column.time) value.text = column.time->write(record.version);
  if (value.text != any_value) return value;
  const ColumnProfile& version = profile.columns[*profile.version];
  return {version.highest.kind, version.time->write(record.version)};
}

RecordValue bare_value(const Profile& profile, std::size_t index, const DraftRecord& record, const DraftBatch& batch,
                       std::size_t position, const SampleRecord& donor) {
  const ColumnProfile& column = profile.columns[index];
  const Subject& subject = record.subject;
  const auto after_highest = [&](std::int64_t step) {
    return RecordValue{column.highest.kind, successor(column.highest.text, step)};
  };
  if (subject.origin == Origin::NullKey && column.in_key && column.nullable) return column.null;
  if (record.change == Change::Delete && column.in_delete) return delete_value(profile, column, record);
  const bool is_update = subject.origin == Origin::Sampled || record.version > subject.born || record.rank > 0;
  if (record.change == Change::Upsert && is_update && column.in_update) return *column.in_update;
  if (column.spans_period && subject.edge != Subject::Edge::None) {
    return edge_value(profile, column, subject.edge,
                      column.role == Role::Period ? batch.period : period_of(profile, subject.born));
  }
  switch (column.role) {
    case Role::TieBreaker:
      return column.time ? tie_breaking_time(profile, index, record) : after_highest(record.serial);
    case Role::Version:
      if (record.unversioned) return column.null;
      if (column.time) return {column.highest.kind, column.time->write(record.version)};
      return after_highest(std::max<std::int64_t>((record.version - profile.newest) / profile.unit, 0));
    case Role::Identity:
      return subject.origin == Origin::Sampled ? model_at(profile, subject.model).values[index]
                                               : after_highest(subject.serial);
    case Role::Serial:
      return after_highest(record.serial);
    case Role::Period:
      return period_value(profile, index, model_at(profile, subject.model), batch);
    case Role::Offset:
      return offset_value(column, batch, position);
    case Role::Plain:
      break;
  }
  return plain_value(profile, index, record, donor);
}

RecordValue value_of(const Profile& profile, std::size_t index, const DraftRecord& record, const DraftBatch& batch,
                     std::size_t position, const SampleRecord& donor) {
  RecordValue value = bare_value(profile, index, record, batch, position, donor);
  if (profile.columns[index].takes_suffix && !value.is_null()) value.text += record.subject.suffix;
  return value;
}

using Values = std::vector<RecordValue>;

// The records from `first` up to `end`, as a file like `part`.
Table table_of(const Profile& profile, Table part, const std::vector<Values>& records, std::size_t first,
               std::size_t end) {
  if (part.dialect.format != Format::Delimited) part.columns = profile.samples.columns;
  std::vector<std::size_t> sources;
  for (const std::string& name : part.columns) sources.push_back(*find_column(profile.samples.columns, name));
  for (std::size_t position = first; position < end; ++position) {
    Record& record = part.records.emplace_back();
    for (const std::size_t source : sources) record.values.push_back(records[position][source]);
  }
  return part;
}

// Gives the records of each batch in turn. With `records.whole` those are all the live ones, not only the draft's.
class BatchContents {
 public:
  explicit BatchContents(const Profile& profile) : profile_(profile) {
    if (!profile.whole) return;
    for (const SampleRecord& record : profile.samples.records) {
      if (record.batch + 1 == profile.batches.size()) carried_.push_back({record.values, &record});
    }
  }

  std::vector<Values> next(const DraftBatch& batch) {
    std::vector<Values> records;
    if (!profile_.whole) {
      for (const DraftRecord& record : batch.records)
        records.push_back(values_of(profile_, record, batch, records.size()));
      return records;
    }
    if (batch.is_all) carried_.clear();
    for (Carried& each : carried_) restamp(each, batch, 0);
    apply(batch);
    for (Carried& each : carried_) {
      if (each.is_gone) continue;
      restamp(each, batch, records.size());
      records.push_back(each.values);
    }
    return records;
  }

 private:
  struct Carried {
    Values values;
    const SampleRecord* model;
    bool is_gone = false;
  };

  void restamp(Carried& each, const DraftBatch& batch, std::size_t position) const {
    for (std::size_t index = 0; index < profile_.columns.size(); ++index) {
      const ColumnProfile& column = profile_.columns[index];
      if (column.role == Role::Period) each.values[index] = period_value(profile_, index, *each.model, batch);
      if (column.role == Role::Offset) each.values[index] = offset_value(column, batch, position);
    }
  }

  void apply(const DraftBatch& batch) {
    std::map<Digest, std::size_t> places;
    for (std::size_t place = 0; place < carried_.size(); ++place)
      places[profile_.key_of(carried_[place].values)] = place;
    for (const DraftRecord& record : batch.records) {
      Carried changed{values_of(profile_, record, batch, 0), &model_at(profile_, record.subject.model),
                      record.change == Change::Delete};
      const auto place = places.find(profile_.key_of(changed.values));
      // A row that is restored comes back with the version that it had, unless no record may be so old.
      const bool is_restored = record.change == Change::Return && record.variant == 0 &&
                               !profile_.promises.max_lateness && profile_.promises.on_late == OnLate::Apply;
      if (place == places.end()) {
        if (!changed.is_gone) carried_.push_back(std::move(changed));
      } else if (changed.is_gone || is_restored) {
        carried_[place->second].is_gone = changed.is_gone;
      } else {
        carried_[place->second] = std::move(changed);
      }
    }
  }

  const Profile& profile_;
  std::vector<Carried> carried_;
};

Batch batch_holding(const Profile& profile, const DraftBatch& draft, const std::vector<Values>& records,
                    const std::function<void(Table&)>& edit) {
  const Samples& samples = profile.samples;
  Batch batch{.id = profile.calendar.id(draft.period, draft.serial), .at = profile.calendar.at(draft.period)};
  const bool is_fixed =
      samples.pattern.is_fixed || std::ranges::count(profile.batches, samples.pattern.input, &BatchSpec::input) > 1;
  batch.input = is_fixed ? samples.pattern.input : input_for(batch.id, samples.pattern, profile.batches);
  std::vector<Rewritten> files;
  const auto add = [&](const std::string& path, std::string content, std::size_t rows) {
    const bool id_is_telling = samples.pattern.id.size() > 3;  // In part-3.csv, the 3 is no batch id.
    const std::string name = id_is_telling ? with_other_id(path, samples.pattern.id, batch.id).value_or(path) : path;
    const auto old_rows = samples.pattern_rows.find(path);
    const bool is_table = old_rows != samples.pattern_rows.end();
    files.push_back({{path, samples.pattern_files.at(path), is_table ? old_rows->second : 0}, {name, content, rows}});
    batch.files[name] = std::move(content);
  };
  const std::size_t per_part = (records.size() + samples.parts.size() - 1) / samples.parts.size();
  std::size_t first = 0;
  for (const auto& [path, part] : samples.parts) {
    const std::size_t end = std::min(first + per_part, records.size());
    Table table = table_of(profile, part, records, std::exchange(first, end), end);
    if (edit) edit(table);
    add(path, write_table(table), table.records.size());
  }
  for (const auto& [path, content] : samples.companions) {
    const bool is_whole = content == samples.pattern_files.at(path) && samples.pattern_rows.contains(path);
    if (path != profile.manifest) add(path, content, is_whole ? samples.pattern_rows.at(path) : 0);
  }
  if (const auto manifest = samples.companions.find(profile.manifest); manifest != samples.companions.end()) {
    batch.files[manifest->first] = rewrite_manifest(manifest->second, files, samples.pattern.id, batch.id);
  }
  return batch;
}

}  // namespace

std::vector<RecordValue> values_of(const Profile& profile, const DraftRecord& record, const DraftBatch& batch,
                                   std::size_t position) {
  const SampleRecord& donor = record.moved ? donor_elsewhere(profile, record.subject.model)
                                           : donor_for(profile, record.subject.model, record.variant);
  std::vector<RecordValue> values;
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    values.push_back(value_of(profile, index, record, batch, position, donor));
  }
  return values;
}

Digest key_of(const Profile& profile, const DraftRecord& record, const DraftBatch& batch) {
  std::vector<RecordValue> values(profile.columns.size());
  for (const std::size_t index : profile.key) {
    values[index] = value_of(profile, index, record, batch, 0, model_at(profile, record.subject.model));
  }
  return profile.key_of(values);
}

Batch batch_of(const Profile& profile, const DraftBatch& draft, const std::function<void(Table&)>& edit) {
  return batch_holding(profile, draft, BatchContents(profile).next(draft), edit);
}

std::vector<Batch> batches_of(const Profile& profile, const DraftSeries& draft) {
  std::vector<Batch> batches;
  BatchContents contents(profile);
  for (const DraftBatch& batch : draft) batches.push_back(batch_holding(profile, batch, contents.next(batch), {}));
  return batches;
}

std::vector<Batch> after_samples(const Config& config, const std::vector<Batch>& batches) {
  std::vector<Batch> all = sample_batches(config);
  all.insert(all.end(), batches.begin(), batches.end());
  return all;
}

std::string listing_of(const Profile& profile, const std::vector<Batch>& batches, const Oracle& oracle) {
  constexpr std::size_t most_lines = 8;
  std::vector<std::string> lines;
  for (const Batch& batch : batches) {
    if (!batch.sample.empty() || batch.files.empty()) continue;
    const std::vector<std::vector<RecordValue>> records = records_in(batch, profile.samples, oracle);
    if (records.empty()) lines.push_back(fmt::format("  batch {}: no records", batch.id));
    for (const std::vector<RecordValue>& values : records) {
      std::vector<std::string> cells;
      for (std::size_t index = 0; index < values.size(); ++index) {
        const ColumnProfile& column = profile.columns[index];
        const bool marks_it = profile.deleted.contains(index) && profile.is_delete(values);
        if (!column.in_key && column.role != Role::Version && column.role != Role::TieBreaker && !marks_it) continue;
        cells.push_back(column.name + "=" + (values[index].is_null() ? "NULL" : values[index].text));
      }
      lines.push_back(fmt::format("  batch {}: {}", batch.id, join(cells, " ")));
    }
  }
  if (lines.size() > most_lines) {
    const std::size_t more = lines.size() - most_lines + 1;
    lines.resize(most_lines - 1);
    lines.push_back(fmt::format("  and {} more", more));
  }
  return join(lines, "\n");
}

}  // namespace rerunproof::records

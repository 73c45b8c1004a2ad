#include "scenarios/records/render.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/text.h"
#include "scenarios/records/manifest.h"

namespace rerunproof::records {
namespace {

using Origin = Subject::Origin;
using Role = ColumnProfile::Role;

constexpr std::string_view foreign_text = "Zoë Åß 東京";
constexpr std::int64_t offsets_per_batch = 1000;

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

// A time as far from `to` as the value was from `from`. A date moves by the days between them.
RecordValue moved(const ColumnProfile& column, RecordValue value, Instant from, Instant to) {
  const std::optional<Instant> time = column.time ? column.time->read(value.text) : std::nullopt;
  if (!time) return value;
  const Duration unit = column.time->unit();
  value.text = column.time->write(*time + (round_down(to, unit) - round_down(from, unit)));
  return value;
}

// Without instants for versions, dates move by whole periods.
Instant anchor_of(const Profile& profile, Instant version) {
  if (profile.versions_are_instants()) return version;
  auto period = static_cast<int>((version - profile.newest) / profile.calendar.step());
  while (profile.end(period) < version) ++period;
  return profile.calendar.start(period);
}

RecordValue plain_value(const Profile& profile, std::size_t index, const DraftRecord& record,
                        const SampleRecord& donor) {
  const ColumnProfile& column = profile.columns[index];
  const Subject& subject = record.subject;
  const SampleRecord* source = column.changes ? &donor : &model_at(profile, subject.model);
  if (column.nullable && !column.in_key && index != profile.partition) {
    if (record.optionals == DraftRecord::Optionals::Null) return column.null;
    if (record.optionals == DraftRecord::Optionals::Filled && source->values[index].is_null()) {
      const auto& records = profile.samples.records;
      const auto filled =
          std::ranges::find_if(records, [&](const auto& some) { return !some.values[index].is_null(); });
      if (filled != records.end()) source = &*filled;
    }
  }
  RecordValue value = source->values[index];
  if (subject.foreign && index == profile.free_text) return {column.highest.kind, std::string(foreign_text)};
  const bool keeps_dates = subject.origin == Origin::Sampled || subject.origin == Origin::Neighbour;
  if (keeps_dates && !column.changes) return value;
  return moved(column, value, profile.time_of(*source),
               anchor_of(profile, column.changes ? record.version : subject.born));
}

RecordValue period_value(const Profile& profile, std::size_t index, const DraftRecord& record,
                         const DraftBatch& batch) {
  const ColumnProfile& column = profile.columns[index];
  const Calendar& calendar = profile.calendar;
  if (column.holds_id) return {column.highest.kind, calendar.id(batch.period, batch.serial)};
  // Times of loading start from the last one, so that they lie after all the samples' own.
  const SampleRecord& source =
      names_the_loading(column.name) ? profile.samples.records.back() : model_at(profile, record.subject.model);
  return moved(column, source.values[index], calendar.start_of_sample(source.batch), calendar.start(batch.period));
}

RecordValue value_of(const Profile& profile, std::size_t index, const DraftRecord& record, const DraftBatch& batch,
                     std::size_t position, const SampleRecord& donor) {
  const ColumnProfile& column = profile.columns[index];
  const Subject& subject = record.subject;
  const auto after_highest = [&](std::int64_t step) {
    return RecordValue{column.highest.kind, successor(column.highest.text, step)};
  };
  if (subject.origin == Origin::NullKey && column.in_key && column.nullable) return column.null;
  switch (column.role) {
    case Role::Version:
      if (column.time) return {column.highest.kind, column.time->write(record.version)};
      return after_highest(std::max<std::int64_t>((record.version - profile.newest) / profile.unit, 0));
    case Role::Identity:
      return subject.origin == Origin::Sampled ? model_at(profile, subject.model).values[index]
                                               : after_highest(subject.serial);
    case Role::Serial:
      return after_highest(record.serial);
    case Role::Period:
      return period_value(profile, index, record, batch);
    case Role::Offset:
      return after_highest(batch.serial * offsets_per_batch + static_cast<std::int64_t>(position) + 1);
    case Role::Plain:
      break;
  }
  return plain_value(profile, index, record, donor);
}

// The records from `first` up to `end`, as a file like `part`.
Table table_of(const Profile& profile, Table part, const DraftBatch& batch, std::size_t first, std::size_t end) {
  if (part.dialect.format != Format::Delimited) part.columns = profile.samples.columns;
  for (std::size_t position = first; position < end; ++position) {
    const std::vector<RecordValue> values = values_of(profile, batch.records[position], batch, position);
    Record& record = part.records.emplace_back();
    for (const std::string& name : part.columns)
      record.values.push_back(values[*find_column(profile.samples.columns, name)]);
  }
  return part;
}

}  // namespace

std::vector<RecordValue> values_of(const Profile& profile, const DraftRecord& record, const DraftBatch& batch,
                                   std::size_t position) {
  const SampleRecord& donor = donor_for(profile, record.subject.model, record.variant);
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
  const Samples& samples = profile.samples;
  Batch batch{.id = profile.calendar.id(draft.period, draft.serial), .at = profile.calendar.at(draft.period)};
  batch.input = input_for(batch.id, samples.pattern, profile.batches);
  std::vector<Rewritten> files;
  const auto add = [&](const std::string& path, std::string content, std::size_t rows) {
    const bool id_is_telling = samples.pattern.id.size() > 3;  // In part-3.csv, the 3 is no batch id.
    const std::string name = id_is_telling ? with_other_id(path, samples.pattern.id, batch.id).value_or(path) : path;
    const auto old_rows = samples.pattern_rows.find(path);
    const bool is_table = old_rows != samples.pattern_rows.end();
    files.push_back({{path, samples.pattern_files.at(path), is_table ? old_rows->second : 0}, {name, content, rows}});
    batch.files[name] = std::move(content);
  };
  const std::size_t per_part = (draft.records.size() + samples.parts.size() - 1) / samples.parts.size();
  std::size_t first = 0;
  for (const auto& [path, part] : samples.parts) {
    const std::size_t end = std::min(first + per_part, draft.records.size());
    Table table = table_of(profile, part, draft, std::exchange(first, end), end);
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

std::vector<Batch> batches_of(const Profile& profile, const DraftSeries& draft) {
  std::vector<Batch> batches;
  for (const DraftBatch& batch : draft) batches.push_back(batch_of(profile, batch));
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
        if (!column.in_key && index != profile.version) continue;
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

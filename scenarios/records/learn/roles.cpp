#include "scenarios/records/learn/roles.h"

#include <algorithm>
#include <map>

#include "model/text.h"
#include "scenarios/records/learn/markers.h"

namespace rerunproof::records {
namespace {

using Role = ColumnProfile::Role;

// With fewer keys than this, a column's values may all differ by chance.
constexpr std::size_t keys_to_call_unique = 8;

struct Evidence {
  std::size_t distinct = 0;
  bool changes = false;  // Between two records of one key.
  bool numeric = true;
  bool spaced = false;
  bool structured = false;
  bool in_period = true;  // Each value is a time in the period that its batch's id names.
  bool ascends = true;    // Each sample's values lie above those of the one before.
};

bool is_number(std::string_view text) {
  return text.find_first_not_of("0123456789+-.,eE ") == std::string_view::npos && last_number(text);
}

bool ascends_by_batch(const Profile& profile, std::size_t index) {
  const ColumnProfile& column = profile.columns[index];
  std::map<std::size_t, std::pair<std::int64_t, std::int64_t>> ranges;
  for (const SampleRecord& record : profile.samples.records) {
    const RecordValue& value = record.values[index];
    if (value.is_null() && profile.is_delete(record.values)) continue;
    if (value.is_null()) return false;
    const std::int64_t place =
        column.time ? column.time->read(value.text)->time_since_epoch().count() : last_number(value.text).value_or(0);
    auto& [low, high] = ranges.try_emplace(record.batch, place, place).first->second;
    low = std::min(low, place);
    high = std::max(high, place);
  }
  const auto overlap = [](const auto& one, const auto& next) { return next.second.first <= one.second.second; };
  return std::ranges::adjacent_find(ranges, overlap) == ranges.end();
}

Evidence evidence_on(const Profile& profile, std::size_t index, const std::vector<const SampleRecord*>& firsts) {
  const ColumnProfile& column = profile.columns[index];
  Evidence evidence{.in_period = column.time && profile.calendar.ids_are_times(),
                    .ascends = names_the_loading(column.name) && ascends_by_batch(profile, index)};
  std::vector<Digest> seen;
  std::size_t numbers = 0, values = 0;
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    const SampleRecord& record = profile.samples.records[i];
    const RecordValue& value = record.values[index];
    // A delete may hold no more than its key.
    const bool is_delete = profile.is_delete(record.values);
    if (is_delete && value.is_null()) continue;
    const bool is_update = !is_delete && !profile.is_delete(firsts[i]->values);
    evidence.changes = evidence.changes || (is_update && value.text != firsts[i]->values[index].text);
    if (evidence.in_period) {
      const Instant start = profile.calendar.start_of_sample(record.batch);
      const std::optional<Instant> time = column.time->read(value.text);
      evidence.in_period = time && *time >= start && *time < start + profile.calendar.step();
    }
    if (value.is_null()) continue;
    seen.push_back(digest_of(value.text));
    if (is_number(value.text)) ++numbers;
    ++values;
    evidence.spaced = evidence.spaced || trim(value.text).find(' ') != std::string_view::npos;
    evidence.structured = evidence.structured || value.text == "true" || value.text == "false" ||
                          value.text.starts_with('{') || value.text.starts_with('[');
  }
  evidence.distinct = count_distinct(std::move(seen));
  evidence.numeric = numbers * 4 >= values * 3;  // A stray n/a does not make it text.
  return evidence;
}

bool names_an_identifier(std::string_view name) {
  return has_word(name, {"id", "key", "uuid", "guid", "email", "ref", "reference", "number", "no", "sku", "code"});
}

void find_period_columns(Profile& profile, const std::vector<Evidence>& evidence) {
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    ColumnProfile& column = profile.columns[index];
    column.holds_id = std::ranges::all_of(profile.samples.records, [&](const SampleRecord& record) {
      const RecordValue& value = record.values[index];
      if (value.is_null()) return profile.is_delete(record.values) && !column.highest.is_null();
      return trim(value.text) == profile.batches[record.batch].id;
    });
    if (profile.deleted.contains(index)) continue;
    const bool named_by_id = column.holds_id || evidence[index].in_period;
    const bool of_loading = names_the_loading(column.name) && index != profile.partition && !column.in_key;
    // A date that the config does not call the partition may still be one, unless versions say that records move.
    const bool partitions = index == profile.partition || (!profile.partition && !profile.version && !of_loading);
    if (named_by_id && partitions) profile.whole_partitions = true;
    if (column.role != Role::Plain) continue;
    if ((named_by_id && (partitions || of_loading)) || (of_loading && evidence[index].ascends && column.time)) {
      column.role = Role::Period;
    } else if (of_loading && evidence[index].ascends && evidence[index].numeric && evidence[index].distinct > 1) {
      column.role = Role::Offset;
    }
  }
}

void find_unique_columns(Profile& profile, const std::vector<Evidence>& evidence) {
  std::optional<std::size_t> widest;
  for (const std::size_t index : profile.key) {
    const ColumnProfile& column = profile.columns[index];
    if (column.role != Role::Plain || column.time || (index == profile.partition && profile.key.size() > 1)) continue;
    if (!widest || evidence[index].distinct > evidence[*widest].distinct) widest = index;
  }
  if (widest) profile.columns[*widest].role = Role::Identity;

  const std::size_t keys = profile.sample_keys.size();
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    ColumnProfile& column = profile.columns[index];
    if (column.role != Role::Plain || column.in_key || column.time || index == profile.partition) continue;
    if (!names_an_identifier(column.name) || evidence[index].distinct < keys) continue;
    const bool names_a_change = has_word(column.name, {"event", "change", "message"});
    if (evidence[index].distinct == profile.samples.records.size() && (evidence[index].changes || names_a_change)) {
      column.role = Role::Serial;
    } else if (keys >= keys_to_call_unique) {
      column.role = Role::Identity;
    }
  }
}

// What updates change in the samples. If they show none: the measures, or failing that the text.
void find_changing_columns(Profile& profile, const std::vector<Evidence>& evidence) {
  const auto mark = [&](const auto& fits) {
    bool any = false;
    for (std::size_t index = 0; index < profile.columns.size(); ++index) {
      ColumnProfile& column = profile.columns[index];
      if (column.role != Role::Plain || column.in_key || column.highest.is_null() || !fits(index)) continue;
      if (profile.deleted.contains(index) && (column.in_update || !evidence[index].changes)) continue;
      column.changes = true;
      any = any || !column.time;
    }
    return any;
  };
  const auto is_payload = [&](std::size_t index) {
    const ColumnProfile& column = profile.columns[index];
    return !column.time && index != profile.partition && !names_an_identifier(column.name);
  };
  if (mark([&](std::size_t index) { return evidence[index].changes; })) return;
  if (mark([&](std::size_t index) { return is_payload(index) && evidence[index].numeric; })) return;
  mark(is_payload);
}

void find_free_text(Profile& profile, const std::vector<Evidence>& evidence) {
  const auto rank = [&](std::size_t index) { return std::pair(evidence[index].spaced, evidence[index].distinct); };
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    const ColumnProfile& column = profile.columns[index];
    if (column.role != Role::Plain || column.in_key || column.time || index == profile.partition) continue;
    if (evidence[index].numeric || evidence[index].structured || profile.deleted.contains(index)) continue;
    if (!profile.free_text || rank(index) > rank(*profile.free_text)) profile.free_text = index;
  }
}

void find_columns_for_suffixes(Profile& profile, const std::vector<Evidence>& evidence) {
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    ColumnProfile& column = profile.columns[index];
    const bool is_text = !column.time && !evidence[index].numeric && !evidence[index].structured;
    const bool names_it =
        column.role == Role::Identity ? column.in_key : column.role == Role::Plain && index == profile.partition;
    column.takes_suffix = is_text && names_it;
  }
}

void find_columns_that_span_periods(Profile& profile) {
  const Calendar& calendar = profile.calendar;
  // A run that starts before its period has ended would be sent records of the future.
  if (profile.versions_are_instants() || !calendar.ids_are_times() || calendar.offset_of_ids() != Duration::zero() ||
      calendar.at(1).value_or(calendar.start(2)) < calendar.start(2))
    return;
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    ColumnProfile& column = profile.columns[index];
    if (!column.time || column.time->unit() >= std::min(one_day, calendar.step()) ||
        column.time->offset() != Duration::zero() || column.holds_id || column.changes ||
        names_the_loading(column.name) || (column.role != Role::Plain && column.role != Role::Period))
      continue;
    column.spans_period = std::ranges::all_of(profile.models, [&](std::size_t model) {
      const SampleRecord& record = profile.samples.records[model];
      const Instant start = calendar.start_of_sample(record.batch);
      const std::optional<Instant> time = column.time->read(record.values[index].text);
      return time && *time >= start && *time < start + calendar.step();
    });
  }
}

void mark_tie_breaker(Profile& profile, std::size_t index) {
  ColumnProfile& column = profile.columns[index];
  column.role = Role::TieBreaker;
  if (!column.time) return;
  for (const SampleRecord& record : profile.samples.records)
    column.latest = std::max(column.latest, column.time->read(record.values[index].text).value_or(column.latest));
}

// A marker that no sample shows is spelt as the column's other values are.
RecordValue marker_like(const Profile& profile, const ColumnProfile& column, const std::string& text) {
  const bool is_json = profile.samples.parts.begin()->second.dialect.format != Format::Delimited;
  const bool is_literal =
      text == "true" || text == "false" || text.find_first_not_of("0123456789") == std::string::npos;
  if (is_json && !is_literal) return {RecordValue::Kind::Quoted, text};
  return {column.highest.is_null() ? RecordValue::Kind::Bare : column.highest.kind, text};
}

void find_values_of_deletes(Profile& profile) {
  std::vector<const SampleRecord*> deletes;
  for (const SampleRecord& record : profile.samples.records) {
    if (profile.is_delete(record.values)) deletes.push_back(&record);
  }
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    ColumnProfile& column = profile.columns[index];
    const auto marker = profile.deleted.find(index);
    const auto lacks_it = [&](const SampleRecord* record) { return record->values[index].is_null(); };
    if (marker != profile.deleted.end()) {
      column.in_delete = deletes.empty() ? marker_like(profile, column, marker->second) : deletes.back()->values[index];
    } else if (!deletes.empty() && !column.in_key && column.role != Role::Version && column.role != Role::TieBreaker &&
               std::ranges::all_of(deletes, lacks_it)) {
      column.in_delete = deletes.back()->values[index];
    }
  }
}

// A marker's column tells updates from inserts if later records of a key hold a word such as u there.
void find_values_of_updates(Profile& profile, const std::vector<const SampleRecord*>& firsts) {
  const std::vector<SampleRecord>& records = profile.samples.records;
  for (const auto& marker : profile.deleted) {
    const std::size_t index = marker.first;
    std::map<std::string, std::size_t> later;
    const SampleRecord* commonest = nullptr;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const RecordValue& value = records[i].values[index];
      if (profile.is_delete(records[i].values) || value == firsts[i]->values[index]) continue;
      const std::size_t count = ++later[value.text];
      if (commonest == nullptr || count > later[commonest->values[index].text]) commonest = &records[i];
    }
    if (commonest != nullptr &&
        has_word(commonest->values[index].text, {"u", "update", "updated", "modify", "modified"}))
      profile.columns[index].in_update = commonest->values[index];
  }
}

void find_optional_columns(Profile& profile) {
  if (profile.samples.parts.begin()->second.dialect.format == Format::Delimited) return;
  std::size_t most = 0;
  for (std::size_t i = 0; i < profile.samples.records.size(); ++i) {
    const std::vector<RecordValue>& values = profile.samples.records[i].values;
    if (profile.is_delete(values)) continue;
    std::size_t absent = 0;
    for (std::size_t index = 0; index < values.size(); ++index) {
      ColumnProfile& column = profile.columns[index];
      if (values[index].kind != RecordValue::Kind::Absent || column.role != Role::Plain || column.in_key ||
          profile.deleted.contains(index) || column.highest.is_null())
        continue;
      column.is_optional = true;
      ++absent;
    }
    if (absent > most) profile.sparsest = i;
    most = std::max(most, absent);
  }
}

}  // namespace

void assign_roles(Profile& profile, const std::vector<const SampleRecord*>& firsts) {
  std::vector<Evidence> evidence;
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    evidence.push_back(evidence_on(profile, index, firsts));
  }
  if (profile.version) profile.columns[*profile.version].role = Role::Version;
  for (const std::size_t index : profile.tie_breakers) mark_tie_breaker(profile, index);
  find_period_columns(profile, evidence);
  find_unique_columns(profile, evidence);
  find_values_of_deletes(profile);
  find_values_of_updates(profile, firsts);
  find_optional_columns(profile);
  find_changing_columns(profile, evidence);
  find_free_text(profile, evidence);
  find_columns_for_suffixes(profile, evidence);
  find_columns_that_span_periods(profile);
}

}  // namespace rerunproof::records

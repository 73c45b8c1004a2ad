#include "scenarios/records/roles.h"

#include <algorithm>
#include <map>

#include "model/text.h"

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
    evidence.changes = evidence.changes || value.text != firsts[i]->values[index].text;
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
      return trim(record.values[index].text) == profile.batches[record.batch].id;
    });
    const bool named_by_id = column.holds_id || evidence[index].in_period;
    const bool of_loading = names_the_loading(column.name) && index != profile.partition && !column.in_key;
    // A date that the config does not call the partition may still be one, unless versions say that records move.
    const bool partitions = index == profile.partition || (!profile.partition && !profile.version && !of_loading);
    if (named_by_id && partitions) profile.whole_partitions = true;
    if (index == profile.version) continue;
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
    if (evidence[index].numeric || evidence[index].structured) continue;
    if (!profile.free_text || rank(index) > rank(*profile.free_text)) profile.free_text = index;
  }
}

}  // namespace

void assign_roles(Profile& profile, const std::vector<const SampleRecord*>& firsts) {
  std::vector<Evidence> evidence;
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    evidence.push_back(evidence_on(profile, index, firsts));
  }
  if (profile.version) profile.columns[*profile.version].role = Role::Version;
  find_period_columns(profile, evidence);
  find_unique_columns(profile, evidence);
  find_changing_columns(profile, evidence);
  find_free_text(profile, evidence);
}

}  // namespace rerunproof::records

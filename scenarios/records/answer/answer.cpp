#include "scenarios/records/answer/answer.h"

#include <algorithm>
#include <set>

#include "model/text.h"

namespace rerunproof::records {
namespace {

std::string plain_number(const ColumnProfile& column, std::string text) {
  const bool is_number = text.find_first_not_of("-0123456789.,") == std::string::npos;
  if (is_number && text.find(',') != std::string::npos)
    text = column.has_decimal_comma ? replace_all(replace_all(text, ".", ""), ",", ".") : replace_all(text, ",", "");
  const bool is_decimal = is_number && std::ranges::count(text, '.') == 1;
  std::string_view plain = without_zero_fraction(text);
  while (is_decimal && plain.find('.') != std::string_view::npos && plain.ends_with('0')) plain.remove_suffix(1);
  while (plain.size() > 1 && plain.starts_with('0')) plain.remove_prefix(1);
  return std::string(plain);
}

// Where the samples have both a7 and A07, a pipeline that keeps them apart is right.
std::string key_part(const Profile& profile, std::size_t index, std::string_view text) {
  const ColumnProfile& column = profile.columns[index];
  return (profile.keys_need_spelling && !column.time ? std::string(trim(text)) : plain_form(column, text)) + '\0';
}

std::optional<std::int64_t> rank_of(const ColumnProfile& column, const RecordValue& value) {
  if (value.is_null()) return std::nullopt;
  if (!column.time) return last_number(value.text);
  const std::optional<Instant> time = column.time->read(value.text);
  return time ? std::optional(time->time_since_epoch().count()) : std::nullopt;
}

bool has_same_fields(const std::vector<RecordValue>& one, const std::vector<RecordValue>& other) {
  return std::ranges::equal(one, other, [](const RecordValue& left, const RecordValue& right) {
    return (left.kind == RecordValue::Kind::Absent) == (right.kind == RecordValue::Kind::Absent);
  });
}

}  // namespace

std::string plain_form(const ColumnProfile& column, std::string_view text) {
  text = trim(text);
  if (column.time) {
    std::optional<Instant> time = column.time->read(text);
    if (!time && (time = parse_instant(text))) *time += column.time->offset();
    if (time) return format_instant(*time);
  }
  if (text == "\\N") return "";
  const std::string lower = lower_case(text);
  if (lower == "null") return "";
  if (lower == "true" || lower == "false") return lower == "true" ? "1" : "0";
  return plain_number(column, lower);
}

std::string plain_form(const ColumnProfile& column, const RecordValue& value) {
  return value.is_null() ? "" : plain_form(column, std::string_view(value.text));
}

std::string plain_key(const Profile& profile, const std::vector<RecordValue>& values) {
  std::string key;
  for (const std::size_t index : profile.key)
    key += key_part(profile, index, values[index].is_null() ? std::string_view() : values[index].text);
  return key;
}

std::string plain_key(const Profile& profile, const Row& row, const std::vector<std::size_t>& cells) {
  std::string key;
  for (std::size_t part = 0; part < cells.size(); ++part)
    key += key_part(profile, profile.key[part], row[cells[part]].text);
  return key;
}

void Answer::add(const Batch& batch, const Oracle& oracle) {
  std::vector<const std::vector<RecordValue>*> records;
  if (!batch.sample.empty() && batch.files.empty()) {
    for (const SampleRecord& record : profile_.samples.records) {
      if (profile_.batches[record.batch].id == batch.sample) records.push_back(&record.values);
    }
  } else {
    for (std::vector<RecordValue>& values : records_in(batch, profile_.samples, oracle))
      records.push_back(&generated_.emplace_back(std::move(values)));
  }
  uneven_.push_back(
      std::ranges::any_of(records, [&](const auto* values) { return !has_same_fields(*values, *records[0]); }));
  for (const std::vector<RecordValue>* values : records) add_record(*values);
  if (!profile_.whole) return;
  for (auto& entry : keys_) {
    KeyAnswer& key = entry.second;
    if (key.sent.back().batch + 1 == uneven_.size()) continue;
    key.fate = KeyAnswer::Fate::Gone;
    key.was_gone = true;
  }
}

void Answer::add_published(const History& history, std::size_t last_step, const Oracle& oracle) {
  std::set<std::size_t> added;
  for (std::size_t step = 0; step <= last_step; ++step) {
    const std::size_t batch = history.scenario.steps[step].batch;
    if (history.results[step].exit.succeeded && added.insert(batch).second)
      add(history.scenario.batches[batch], oracle);
  }
}

void Answer::add_record(const std::vector<RecordValue>& values) {
  if (std::ranges::all_of(profile_.key, [&](std::size_t index) { return values[index].is_null(); })) return;
  KeyAnswer& key = keys_[plain_key(profile_, values)];
  SentRecord record{&values, uneven_.size() - 1, profile_.is_delete(values)};
  if (profile_.version)
    record.version.push_back(rank_of(profile_.columns[*profile_.version], values[*profile_.version]));
  for (const std::size_t index : profile_.tie_breakers)
    record.version.push_back(rank_of(profile_.columns[index], values[index]));
  key.was_gone = key.was_gone || record.is_delete;
  key.sent.push_back(std::move(record));
  choose_newest(key);

  const auto deletes = static_cast<std::size_t>(
      std::ranges::count_if(key.newest, [&](std::size_t index) { return key.sent[index].is_delete; }));
  key.fate = deletes == 0                   ? KeyAnswer::Fate::Live
             : deletes == key.newest.size() ? KeyAnswer::Fate::Gone
                                            : KeyAnswer::Fate::Either;
}

// Weighs the record that came last against the newest so far.
void Answer::choose_newest(KeyAnswer& key) const {
  const SentRecord& next = key.sent.back();
  if (!key.newest.empty()) {
    const auto by_version = [&](std::size_t index) -> const auto& { return key.sent[index].version; };
    const SentRecord& best = key.sent[*std::ranges::max_element(key.newest, {}, by_version)];
    const bool is_later = next.batch > key.winner().batch;
    // A NULL after a version may be an old record, or a change that nobody stamped.
    const bool is_ordered = !next.version.empty() && next.version.front().has_value();
    // With no versions a later batch may still delete a key, or bring it back.
    const bool changes_fate = !profile_.version && next.is_delete != key.winner().is_delete;
    if ((is_later && (profile_.later_batch_wins() || changes_fate)) || (is_ordered && next.version > best.version)) {
      key.newest.clear();
    } else if (is_ordered && next.version < best.version) {
      return;
    }
  }
  key.newest.push_back(key.sent.size() - 1);
}

}  // namespace rerunproof::records

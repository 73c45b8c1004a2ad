#include <algorithm>

#include "model/text.h"
#include "scenarios/records/generate/draft.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

using Change = DraftRecord::Change;
using Counts = std::map<std::string, std::uint64_t>;

struct Sent {
  const DraftRecord* record;
  std::size_t batch;
  std::vector<RecordValue> values;
};

// Whether some nullable column is NULL in the first record and not in the second.
bool gains_a_value(const Profile& profile, const Sent& from, const Sent& to) {
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    if (index == profile.version || from.record->change == Change::Delete || to.record->change == Change::Delete)
      continue;
    if (profile.columns[index].nullable && from.values[index].is_null() && !to.values[index].is_null()) return true;
  }
  return false;
}

// `history` is one key's records, in order of arrival.
void count_versions(const Profile& profile, std::vector<Sent> history, Counts& counts) {
  for (auto sent = history.begin(); sent != history.end(); ++sent) {
    const auto any_earlier = [&](const auto& holds) { return std::any_of(history.begin(), sent, holds); };
    const Instant version = sent->record->version;
    const auto is_updated = [&](const Sent& other) {
      return other.batch < sent->batch && other.record->version < version;
    };
    if (sent->record->subject.origin == Subject::Origin::Sampled || any_earlier(is_updated))
      ++counts["update to an old key"];
    if (any_earlier([&](const Sent& other) { return other.record->version > version; })) {
      ++counts["older version after a newer one"];
    }
    if (any_earlier([&](const Sent& other) { return other.batch == sent->batch; })) ++counts["key twice in a batch"];
    const auto is_its_delete = [&](const Sent& other) {
      return other.record->change == Change::Delete && other.record->age() > sent->record->age();
    };
    if (any_earlier(is_its_delete)) ++counts["delete before an older change"];
  }
  std::ranges::sort(history, {}, [](const Sent& sent) { return sent.record->age(); });
  for (std::size_t i = 1; i < history.size(); ++i) {
    if (history[i].record->version - history[i - 1].record->version == profile.unit)
      ++counts["versions one unit apart"];
    if (gains_a_value(profile, history[i], history[i - 1])) ++counts["value going to NULL"];
    if (gains_a_value(profile, history[i - 1], history[i])) ++counts["value back from NULL"];
    if (history[i].record->version == history[i - 1].record->version && !profile.tie_breakers.empty())
      ++counts["two changes at one instant"];
    if (history[i - 1].record->change == Change::Delete) ++counts["key back after its delete"];
    if (history[i].record->moved != history[i - 1].record->moved) ++counts["key moving to another partition"];
  }
}

void count_lateness(const Profile& profile, Duration lateness, Counts& counts) {
  if (profile.version && lateness == Duration::zero()) ++counts["version tied across batches"];
  if (!profile.versions_are_instants() || lateness < std::chrono::hours(1)) return;
  ++counts[lateness >= 30 * one_day ? "event a month late"
           : lateness >= one_day    ? "event a day late"
                                    : "event an hour late"];
}

}  // namespace

Counts shapes_in(const Profile& profile, const DraftSeries& draft) {
  Counts counts;
  std::map<int, std::vector<Sent>> by_subject;
  Instant newest = profile.newest;
  for (std::size_t batch = 0; batch < draft.size(); ++batch) {
    if (draft[batch].records.empty())
      ++counts[profile.whole && !draft[batch].is_all ? "batch with no change" : "empty batch"];
    for (const std::size_t size : {100U, 1'000U, 10'000U}) {
      if (draft[batch].records.size() > size) ++counts["batch of over " + count_of(size, "record")];
    }
    const Instant newest_before = newest;
    for (const DraftRecord& record : draft[batch].records) {
      const std::vector<RecordValue> values = values_of(profile, record, draft[batch], 0);
      if (std::ranges::any_of(profile.key, [&](std::size_t key) { return values[key].is_null(); }))
        ++counts["NULL in a key"];
      if (record.subject.foreign && profile.free_text) ++counts["non-ASCII text"];
      if (record.subject.edge != Subject::Edge::None) ++counts["time at the edge of its period"];
      if (!record.subject.suffix.empty()) ++counts["space, slash or percent sign in a key or partition"];
      if (record.change == Change::Delete) ++counts["delete"];
      if (record.unversioned) ++counts["NULL for a version"];
      if (record.fields == DraftRecord::Fields::Fewest) ++counts["record with fewer fields"];
      count_lateness(profile, newest_before - record.version, counts);
      newest = std::max(newest, record.version);
      by_subject[record.subject.serial].push_back({&record, batch, values});
    }
  }
  for (const auto& [serial, history] : by_subject) count_versions(profile, history, counts);
  return counts;
}

}  // namespace rerunproof::records

#include "scenarios/records/generate/draft.h"

#include <algorithm>
#include <functional>
#include <set>

#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

using Origin = Subject::Origin;

bool is_in_time(const Profile& profile, const DraftRecord& record, int period) {
  return record.version > profile.newest && record.version <= profile.end(period) &&
         profile.end(period - 1) - record.version <= profile.allowed_lateness();
}

// Whether it is beyond doubt which of two records with one key is the newer. `one` is sent first.
bool can_be_ordered(const Profile& profile, const DraftRecord& one, const DraftRecord& other, bool in_one_batch) {
  if (one.subject.serial != other.subject.serial || !profile.orders_changes()) return false;
  if (profile.later_batch_wins()) return !in_one_batch;
  // In order of arrival a record may be late, but a key's own changes are seen as they happened.
  if (profile.promises.order == BatchOrder::Arrival && !in_one_batch && other.age() < one.age()) return false;
  if (profile.tie_breakers.empty()) return one.version != other.version;
  // A pipeline may go by a log position alone, so that must not contradict the version.
  return one.age() != other.age() && (one.age() < other.age()) == (one.serial < other.serial);
}

// Collects the distinct results of small edits to one draft.
class Variants {
 public:
  Variants(const Profile& profile, const DraftSeries& draft)
      : profile_(profile), draft_(draft), keeps_rules_(admissible(profile, draft) == draft) {}

  void add(const std::function<void(DraftSeries&)>& edit) {
    DraftSeries edited = draft_;
    edit(edited);
    if (keeps_rules_) edited = admissible(profile_, std::move(edited));
    if (edited != draft_ && std::ranges::find(found_, edited) == found_.end()) found_.push_back(std::move(edited));
  }

  void add_for_all(const std::function<void(DraftRecord&)>& edit) {
    add([&](DraftSeries& draft) {
      for (DraftBatch& batch : draft) std::ranges::for_each(batch.records, edit);
    });
  }

  void add_without(const std::function<bool(const DraftRecord&)>& drop) {
    add([&](DraftSeries& draft) {
      for (DraftBatch& batch : draft) std::erase_if(batch.records, drop);
    });
  }

  std::vector<DraftSeries> take() { return std::move(found_); }

 private:
  const Profile& profile_;
  const DraftSeries& draft_;
  bool keeps_rules_;  // A backfill is made outside them, and stays so.
  std::vector<DraftSeries> found_;
};

// Halves of the keys, then quarters, and so on down to each one.
void add_fewer_subjects(Variants& variants, const DraftSeries& draft) {
  std::set<int> distinct;
  for (const DraftBatch& batch : draft) {
    for (const DraftRecord& record : batch.records) distinct.insert(record.subject.serial);
  }
  const std::vector<int> serials(distinct.begin(), distinct.end());
  for (std::size_t chunk = (serials.size() + 1) / 2; chunk > 0; chunk = chunk == 1 ? 0 : (chunk + 1) / 2) {
    for (std::size_t first = 0; first < serials.size(); first += chunk) {
      const int low = serials[first];
      const int high = serials[std::min(first + chunk, serials.size()) - 1];
      variants.add_without(
          [&](const auto& record) { return record.subject.serial >= low && record.subject.serial <= high; });
    }
  }
}

// Each record that lies before the end of an earlier batch moves to that end, or to a round time before it.
void add_less_lateness(Variants& variants, const Profile& profile, const DraftSeries& draft) {
  using namespace std::chrono_literals;
  if (!profile.versions_are_instants()) return;
  for (std::size_t batch = 1; batch < draft.size(); ++batch) {
    const Instant edge = profile.end(draft[batch - 1].period);
    for (std::size_t index = 0; index < draft[batch].records.size(); ++index) {
      const DraftRecord& late = draft[batch].records[index];
      for (const Duration lateness : std::initializer_list<Duration>{0s, 1h, 4h, 24h, 96h, 192h}) {
        if (edge - lateness <= late.version) break;
        variants.add([&](DraftSeries& edited) {
          edited[batch].records[index].version = round_down(edge - lateness, profile.unit);
        });
      }
    }
  }
}

}  // namespace

DraftBatch ordinary_batch(const Profile& profile, int period, int count) {
  DraftBatch batch{.period = period, .serial = std::max(period, 0)};
  const bool has_room = profile.unit * count < profile.calendar.step();
  for (int i = 1; i <= count; ++i) {
    const Instant version = profile.end(period) - (has_room ? count - i : 0) * profile.unit;
    const int serial = std::max(period - 1, 0) * count + i;
    const Subject subject{
        .model = static_cast<std::size_t>(serial) % profile.models.size(), .serial = serial, .born = version};
    batch.records.push_back({.subject = subject, .version = version, .serial = serial});
  }
  return batch;
}

DraftSeries admissible(const Profile& profile, DraftSeries draft) {
  std::map<Digest, std::vector<std::pair<DraftRecord, int>>> admitted;  // Each with its period.
  std::map<int, int> periods;
  for (DraftBatch& batch : draft) {
    std::erase_if(batch.records, [&](const DraftRecord& record) {
      const Subject& subject = record.subject;
      if (!is_in_time(profile, record, batch.period)) return true;
      const Digest key = key_of(profile, record, batch);
      const bool may_be_known =
          profile.orders_changes() && (subject.origin == Origin::Sampled || subject.origin == Origin::NullKey);
      if (!may_be_known && std::ranges::binary_search(profile.sample_keys, key)) return true;
      // Where each key has stayed in its own partition so far, nothing says what a second one would mean.
      const bool stays = profile.whole_partitions && !profile.keys_return && !profile.whole;
      const bool moves = subject.origin == Origin::Sampled ||
                         periods.try_emplace(subject.serial, batch.period).first->second != batch.period;
      if (stays && moves) return true;
      const auto clashes = [&](const std::pair<DraftRecord, int>& other) {
        return !can_be_ordered(profile, other.first, record, other.second == batch.period);
      };
      if (std::ranges::any_of(admitted[key], clashes)) return true;
      admitted[key].emplace_back(record, batch.period);
      return false;
    });
    if (profile.promises.order == BatchOrder::Arrival) std::ranges::stable_sort(batch.records, {}, &DraftRecord::age);
  }
  return draft;
}

DraftSeries on_time(const Profile& profile, const DraftSeries& draft) {
  DraftSeries result;
  for (const DraftBatch& batch : draft) {
    if (!batch.records.empty()) result.push_back({batch.period, batch.serial, {}});
  }
  for (const DraftBatch& batch : draft) {
    for (const DraftRecord& record : batch.records) {
      const auto home = std::ranges::find_if(result, [&](const DraftBatch& candidate) {
        return candidate.period == batch.period || profile.end(candidate.period) >= record.version;
      });
      home->records.push_back(record);
    }
  }
  std::erase_if(result, [](const DraftBatch& batch) { return batch.records.empty(); });
  for (DraftBatch& batch : result) std::ranges::stable_sort(batch.records, {}, &DraftRecord::age);
  return result;
}

std::vector<DraftSeries> smaller_drafts(const Profile& profile, const DraftSeries& draft, std::size_t fewest_batches) {
  Variants variants(profile, draft);
  for (std::size_t batch = 0; batch < draft.size() && draft.size() > fewest_batches; ++batch) {
    variants.add([&](DraftSeries& edited) { edited.erase(edited.begin() + static_cast<std::ptrdiff_t>(batch)); });
  }
  add_fewer_subjects(variants, draft);
  for (const DraftBatch& batch : draft) {
    for (const DraftRecord& gone : batch.records)
      variants.add_without([&](const auto& record) { return record == gone; });
  }
  variants.add_for_all([](DraftRecord& record) { record.subject.foreign = false; });
  variants.add_for_all([](DraftRecord& record) { record.subject.edge = Subject::Edge::None; });
  variants.add_for_all([](DraftRecord& record) { record.optionals = DraftRecord::Optionals::AsModel; });
  variants.add_for_all([](DraftRecord& record) { record.change = DraftRecord::Change::Upsert; });
  variants.add_for_all([](DraftRecord& record) { record.moved = record.unversioned = false; });
  variants.add_for_all([](DraftRecord& record) { record.variant = 0; });
  variants.add([](DraftSeries& edited) {
    for (DraftBatch& batch : edited) std::ranges::stable_sort(batch.records, {}, &DraftRecord::age);
  });
  add_less_lateness(variants, profile, draft);

  // Emptying a batch would bring in a shape of its own, which a pipeline may refuse.
  const auto empty_batches = [](const DraftSeries& some) {
    return std::ranges::count_if(some, [](const DraftBatch& batch) { return batch.records.empty(); });
  };
  std::vector<DraftSeries> smaller = variants.take();
  for (DraftSeries& candidate : smaller) {
    if (candidate.size() != draft.size()) continue;
    for (std::size_t batch = draft.size(); batch-- > 0 && candidate.size() > fewest_batches;) {
      const bool emptied = candidate[batch].records.empty() && !draft[batch].records.empty();
      if (emptied) candidate.erase(candidate.begin() + static_cast<std::ptrdiff_t>(batch));
    }
  }
  std::erase_if(smaller, [&](const DraftSeries& candidate) { return empty_batches(candidate) > empty_batches(draft); });
  return smaller;
}

}  // namespace rerunproof::records

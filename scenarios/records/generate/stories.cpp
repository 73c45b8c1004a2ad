#include "scenarios/records/generate/stories.h"

#include <algorithm>
#include <array>

#include "scenarios/records/learn/markers.h"

namespace rerunproof::records {
namespace {
using namespace std::chrono_literals;

using Change = DraftRecord::Change;
using Optionals = DraftRecord::Optionals;
using Origin = Subject::Origin;

constexpr Duration one_month = 30 * one_day;

// The batches that hold records. An empty one and a leap in time may lie between the first two.
enum Act { First, Middle, Last };

// One record of a story.
struct Beat {
  Act arrives;
  Instant version;
  int variant = 0;
  Optionals optionals = Optionals::AsModel;
  Change change = Change::Upsert;
  int rank = 0;
  bool moved = false;
  bool unversioned = false;
};

Beat deleting(Act arrives, Instant version, int rank = 0) {
  return {.arrives = arrives, .version = version, .change = Change::Delete, .rank = rank};
}

Beat returning(Act arrives, Instant version, int variant) {
  return {.arrives = arrives, .version = version, .variant = variant, .change = Change::Return};
}

// The later of two changes at one instant.
Beat tying(Act arrives, Instant version) { return {.arrives = arrives, .version = version, .variant = 1, .rank = 1}; }

class Composer {
 public:
  Composer(const Profile& profile, const Features& features, int percent, const Pick& pick)
      : profile_(profile), features_(features), percent_(percent), pick_(pick) {
    const bool gaps = features.contains(Feature::Gaps);
    has_empty_ = gaps && chance();
    // A leap leaves a reader's window of dates empty. Without it, a record a month late would also be older than the
    // samples, and so late however it is cut.
    const bool leaps = gaps && (profile.versions_are_instants() || profile.calendar.ids_are_times()) && chance();
    const int middle = 2 + (has_empty_ ? 1 : 0) + (leaps ? static_cast<int>(one_month / profile.calendar.step()) : 0);
    const int serial = has_empty_ ? 3 : 2;
    acts_ = {{{1, 1}, {middle, serial}, {middle + 1, serial + 1}}};
  }

  DraftSeries compose() {
    // Each batch ends with a record at the end of its period, which is what a watermark would be set to.
    for (const Act act : {First, Middle, Last}) add({}, {{act, end(act)}});
    tell_single_records();
    tell_late_records();
    if (has(Feature::NullVersions)) tell_null_versions();
    if (has(Feature::Updates)) {
      tell_updates();
      if (has(Feature::Repeats)) tell_repeats();
      if (has(Feature::Deletes)) tell_deletes();
      if (has(Feature::Ties)) tell_ties();
      if (has(Feature::Moves)) tell_moves();
    }
    for (DraftBatch& batch : acts_) shuffle(batch.records);
    number_by_age();
    DraftSeries draft(acts_.begin(), acts_.end());
    if (has_empty_) draft.insert(draft.begin() + 1, DraftBatch{2, 2});
    return admissible(profile_, std::move(draft));
  }

 private:
  bool has(Feature feature) const { return features_.contains(feature) && applies(profile_, feature); }

  void tell_single_records() {
    for (const Act act : {First, Middle, Last}) tell({}, {{act, some_time(act)}});
    if (std::ranges::any_of(profile_.columns, &ColumnProfile::spans_period)) {
      for (const Subject::Edge edge : {Subject::Edge::Start, Subject::Edge::End}) {
        for (const Act act : {Middle, Last}) tell({.edge = edge}, {{act, end(act)}});
      }
    }
    if (features_.contains(Feature::ForeignText)) tell({.foreign = true}, {{Middle, some_time(Middle)}});
    if (features_.contains(Feature::Nulls)) tell({}, {{First, some_time(First), 0, Optionals::Null}});
    const auto is_nullable = [&](std::size_t index) { return profile_.columns[index].nullable; };
    if (!features_.contains(Feature::NullKeys) || std::ranges::none_of(profile_.key, is_nullable)) return;
    std::vector<Beat> beats{{Middle, some_time(Middle)}};
    if (features_.contains(Feature::Updates)) beats.push_back({Last, some_time(Last), 1});
    tell({.origin = Origin::NullKey}, beats);
  }

  void tell_late_records() {
    tell({}, {{Last, end(Middle)}});  // A tie across the boundary.
    tell({}, {{Last, before(Middle, 1)}});
    tell({}, {{Middle, some_time(First)}});
    if (!profile_.versions_are_instants()) return;
    const Duration furthest = std::min(profile_.allowed_lateness(), end(Middle) - profile_.newest - profile_.unit);
    const auto between = static_cast<std::int64_t>(
        pick_(static_cast<std::uint64_t>(std::max(furthest / profile_.unit, Duration::rep{1}))));
    for (const Duration lateness : {Duration(1h), one_day, one_month, between * profile_.unit}) {
      tell({}, {{Last, round_down(end(Middle) - lateness, profile_.unit)}});
    }
    if (profile_.promises.max_lateness) tell({}, {{Last, end(Middle) - std::max(furthest, Duration::zero())}});
  }

  void tell_updates() {
    tell({.origin = Origin::Sampled}, {{First, some_time(First), 1}});
    tell({}, {{First, some_time(First)}, {Last, some_time(Last), 1}});
    // The newer version comes first: by a whole period, and by one unit. Then the older, by one unit.
    tell({}, {{Middle, some_time(Middle), 1}, {Last, some_time(First)}});
    tell({}, {{Middle, end(Middle), 1}, {Last, before(Middle, 1)}});
    tell({}, {{Middle, end(Middle)}, {Last, end(Middle) + profile_.unit, 1}});
    // Together here, apart when on time. Twice, with values going each way, in case the greater one wins.
    const Subject twin{.model = pick_(profile_.models.size())};
    for (const int older : {0, 1}) {
      tell(twin, {{Last, before(Middle, 1), older}, {Last, some_time(Last), 1 - older}}, false);
    }
    // A value that comes back.
    tell({}, {{First, some_time(First)}, {Middle, some_time(Middle), 1}, {Last, some_time(Last)}});
    if (!features_.contains(Feature::Nulls)) return;
    tell({}, {{First, some_time(First), 0, Optionals::Filled},
              {Middle, some_time(Middle), 1, Optionals::Null},
              {Last, some_time(Last), 2, Optionals::Filled}});
    tell({}, {{Middle, end(Middle), 1, Optionals::Null}, {Last, before(Middle, 1), 0, Optionals::Filled}});
  }

  // These need no lateness: on time, the same batch has them in the other order.
  void tell_repeats() {
    tell({}, {{First, end(First), 1}, {First, before(First, 1)}});
    tell({}, {{Last, before(Last, 2), 1}, {Last, end(Last), 2}, {Last, before(Last, 4)}});
    if (!features_.contains(Feature::Nulls)) return;
    tell({}, {{First, end(First), 1, Optionals::Null}, {First, before(First, 2), 0, Optionals::Filled}});
  }

  void tell_deletes() {
    tell({.origin = Origin::Sampled}, {deleting(Middle, some_time(Middle))});
    tell({}, {{First, some_time(First)}, deleting(Last, some_time(Last))});
    if (!profile_.later_batch_wins()) {
      // The delete comes before its insert, and before an older update. Then an old delete comes after a newer change.
      tell({}, {deleting(Middle, end(Middle)), {Last, before(Middle, 1)}});
      tell({}, {{First, some_time(First)}, deleting(Middle, end(Middle)), {Last, before(Middle, 1), 1}});
    }
    if (has(Feature::Repeats)) {
      tell({}, {{Last, before(Last, 2)}, deleting(Last, before(Last, 1))});
      tell({}, {deleting(Last, before(Last, 1)), {Last, before(Last, 2)}});
    }
    if (!has(Feature::Returns)) return;
    for (const int variant : {0, 1}) {
      tell({},
           {{First, some_time(First)}, deleting(Middle, some_time(Middle)), returning(Last, some_time(Last), variant)});
    }
    if (profile_.later_batch_wins()) return;
    tell({}, {{First, some_time(First)}, returning(Middle, end(Middle), 1), deleting(Last, before(Middle, 1))});
    if (has(Feature::Repeats))
      tell({}, {{First, some_time(First)}, deleting(Last, before(Last, 2)), returning(Last, before(Last, 1), 1)});
  }

  // In one batch and across two, each way round, since either the first or the last to come may win.
  void tell_ties() {
    const Instant time = end(Middle);
    for (const Act second : {Middle, Last}) {
      if (second == Middle && !has(Feature::Repeats)) continue;
      tell({}, {{Middle, time}, tying(second, time)});
      tell({}, {tying(Middle, time), {second, time}});
      if (!has(Feature::Deletes)) continue;
      tell({}, {{Middle, time}, deleting(second, time, 1)});
      tell({}, {deleting(Middle, time, 1), {second, time}});
    }
  }

  void tell_moves() {
    const auto moving = [](Act arrives, Instant time) {
      return Beat{.arrives = arrives, .version = time, .moved = true};
    };
    tell({}, {{First, some_time(First)}, moving(Last, some_time(Last))});
    tell({}, {{First, some_time(First)}, moving(Middle, some_time(Middle)), {Last, some_time(Last)}});
    tell({}, {moving(Middle, end(Middle)), {Last, before(Middle, 1)}});
  }

  void tell_null_versions() {
    const auto unstamped = [&](Act act) {
      return Beat{.arrives = act, .version = some_time(act), .unversioned = true};
    };
    tell({}, {unstamped(Last)});
    if (has(Feature::Updates)) tell({}, {unstamped(First), {Last, some_time(Last), 1}});
  }

  Instant end(Act act) const { return profile_.end(acts_[act].period); }
  Instant before(Act act, std::int64_t units) const { return end(act) - units * profile_.unit; }

  // In the last quarter of the period.
  Instant some_time(Act act) const {
    const auto units = static_cast<std::uint64_t>(profile_.calendar.step() / 4 / profile_.unit);
    return before(act, static_cast<std::int64_t>(pick_(units + 1)));
  }

  bool chance() const { return static_cast<int>(pick_(100)) < percent_; }

  void tell(Subject subject, const std::vector<Beat>& beats, bool any_model = true) {
    if (chance()) add(std::move(subject), beats, any_model);
  }

  void add(Subject subject, const std::vector<Beat>& beats, bool any_model = true) {
    if (any_model) subject.model = pick_(profile_.models.size());
    subject.serial = ++subjects_;
    subject.born = std::ranges::min(beats, {}, &Beat::version).version;
    for (const Beat& beat : beats) {
      acts_[beat.arrives].records.push_back({.subject = subject,
                                             .version = beat.version,
                                             .variant = beat.variant,
                                             .optionals = beat.optionals,
                                             .change = beat.change,
                                             .rank = beat.rank,
                                             .moved = beat.moved,
                                             .unversioned = beat.unversioned});
    }
  }

  // The records of one key keep the order that their story gave them.
  void shuffle(std::vector<DraftRecord>& records) const {
    std::vector<DraftRecord> told = records;
    for (std::size_t i = records.size(); i > 1; --i) std::swap(records[i - 1], records[pick_(i)]);
    for (DraftRecord& record : records) {
      const auto next = std::ranges::find(told, record.subject, &DraftRecord::subject);
      record = *next;
      told.erase(next);
    }
  }

  // Keys and serial numbers grow with time, as a source's would.
  void number_by_age() {
    std::vector<DraftRecord*> records;
    for (DraftBatch& batch : acts_) {
      for (DraftRecord& record : batch.records) records.push_back(&record);
    }
    std::ranges::stable_sort(records, {}, &DraftRecord::age);
    std::map<int, int> renumbered;
    int serial = 0;
    for (DraftRecord* record : records) {
      record->serial = ++serial;
      const int next = static_cast<int>(renumbered.size()) + 1;
      record->subject.serial = renumbered.try_emplace(record->subject.serial, next).first->second;
    }
  }

  const Profile& profile_;
  const Features& features_;
  int percent_;
  const Pick& pick_;
  bool has_empty_ = false;
  std::array<DraftBatch, 3> acts_;
  int subjects_ = 0;
};

}  // namespace

Features all_features() {
  return {Feature::Updates, Feature::Repeats, Feature::Nulls, Feature::NullKeys, Feature::ForeignText, Feature::Gaps,
          Feature::Deletes, Feature::Returns, Feature::Ties,  Feature::Moves,    Feature::NullVersions};
}

bool applies(const Profile& profile, Feature feature) {
  // With no sample of it, a time of deletion can only be copied from the version.
  const auto can_be_spelt = [&](const auto& marker) {
    return profile.columns[marker.first].in_delete->text != any_value || profile.versions_are_instants();
  };
  const bool can_delete =
      profile.whole || (!profile.deleted.empty() && std::ranges::all_of(profile.deleted, can_be_spelt));
  switch (feature) {
    case Feature::Updates:
      return profile.orders_changes();
    case Feature::Repeats:
      return profile.version && !profile.whole;
    case Feature::Deletes:
    case Feature::Returns:
      return profile.orders_changes() && can_delete;
    case Feature::Ties:
      return !profile.tie_breakers.empty() && !profile.whole;
    case Feature::Moves:
      return profile.orders_changes() && profile.keys_move && !profile.whole_partitions;
    case Feature::NullVersions:
      return profile.version && profile.columns[*profile.version].nullable;
    case Feature::Nulls:
    case Feature::NullKeys:
    case Feature::ForeignText:
    case Feature::Gaps:
      break;
  }
  return true;
}

const char* words_for(Feature feature) {
  constexpr std::array words{"a second version of a key",
                             "a key twice in a batch",
                             "NULL in a nullable column",
                             "NULL in a key",
                             "non-ASCII text",
                             "a gap between batches",
                             "a delete",
                             "a key that comes back after its delete",
                             "two changes of a key at one instant",
                             "a key that moves to another partition",
                             "NULL for a version"};
  return words[static_cast<std::size_t>(feature)];
}

DraftSeries compose_draft(const Profile& profile, const Features& features, int percent, const Pick& pick) {
  return Composer(profile, features, percent, pick).compose();
}

}  // namespace rerunproof::records

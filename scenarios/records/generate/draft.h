#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/records/learn/profile.h"

// Generated batches before they are spelt out: small plain values that can be cut again, measured and shrunk.
namespace rerunproof::records {

// What the records of one key have in common.
struct Subject {
  enum class Origin {
    New,        // A new key, whose dates follow `born`.
    Neighbour,  // A new key, with the dates and the partition of its model.
    Sampled,    // The model's own key.
    NullKey,    // As New, with NULL wherever the key allows it.
  };
  enum class Edge { None, Start, End };  // Of its period, for the columns that span one.

  Origin origin = Origin::New;
  std::size_t model = 0;  // In Profile::models.
  int serial = 0;         // From 1. It tells subjects apart, and makes the new key.
  Instant born;
  bool foreign = false;  // Has text outside ASCII.
  Edge edge = Edge::None;
  std::string suffix;  // Of its key and its partition, where those are text.

  bool operator==(const Subject&) const = default;
};

struct DraftRecord {
  enum class Optionals { AsModel, Null, Filled };  // What the nullable columns hold.
  enum class Change { Upsert, Delete, Return /* The first record after a delete. */ };
  enum class Fields { AsModel, Fewest, All };  // Of those that the samples' records may leave out.

  Subject subject;
  Instant version;
  int variant = 0;  // Records with different variants differ in the columns that change. 0 is the model.
  Optionals optionals = Optionals::AsModel;
  int serial = 0;  // From 1, for columns in which every record differs.
  Change change = Change::Upsert;
  int rank = 0;              // Orders a key's records that have one version, as the tie-breakers will.
  bool moved = false;        // To another partition than its model's.
  bool unversioned = false;  // Its version is spelt as NULL. It is the oldest record of its key.
  Fields fields = Fields::AsModel;

  bool operator==(const DraftRecord&) const = default;
  std::pair<Instant, int> age() const { return {version, rank}; }
};

struct DraftBatch {
  int period = 1;
  int serial = 1;  // See Calendar::id.
  std::vector<DraftRecord> records;
  bool is_all = false;  // With `records.whole`: the keys of earlier batches are gone, not carried on.

  bool operator==(const DraftBatch&) const = default;
};

using DraftSeries = std::vector<DraftBatch>;

// A batch for this period with `count` ordinary records of new keys, the last at the period's end.
DraftBatch ordinary_batch(const Profile& profile, int period, int count);

// Without each record that is later than the promises allow, or whose right result would be ambiguous: a second one
// with the same key and version, a second one of a key if nothing orders them, a new key that is not new.
DraftSeries admissible(const Profile& profile, DraftSeries draft);

// The same records as they would come on a good day: each in the first batch that can hold it, in order of version,
// and no empty batch.
DraftSeries on_time(const Profile& profile, const DraftSeries& draft);

// Admissible drafts with fewer batches or records, plainer values or less lateness. The boldest come first.
std::vector<DraftSeries> smaller_drafts(const Profile& profile, const DraftSeries& draft, std::size_t fewest_batches);

// How often each awkward shape occurs, measured on the draft itself.
std::map<std::string, std::uint64_t> shapes_in(const Profile& profile, const DraftSeries& draft);

}  // namespace rerunproof::records

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/records/learn/calendar.h"
#include "scenarios/records/learn/samples.h"

namespace rerunproof::records {

// What the samples show about one column.
struct ColumnProfile {
  enum class Role {
    Plain,
    Version,
    TieBreaker,  // Grows from each record to the next newer one.
    Identity,    // Each new key gets a new value.
    Serial,      // Each record gets a new value.
    Period,      // Belongs to the batch that carries the record: its id, its date, or a time of loading.
    Offset,      // Counts records as they arrive.
  };

  std::string name;
  Role role = Role::Plain;
  bool in_key = false;
  bool nullable = false;
  bool changes = false;  // An update may give it another value.
  bool holds_id = false;
  bool spans_period = false;       // A time of day that is not the version, and may lie anywhere in its batch's period.
  bool takes_suffix = false;       // Text that tells keys or partitions apart.
  bool has_decimal_comma = false;  // Else a comma in a number only groups its digits.
  std::optional<TimeSpelling> time;
  RecordValue null;          // How it spells NULL.
  RecordValue highest;       // The value with the greatest number in it; absent if it is always NULL.
  Instant latest;            // Of a tie-breaker that is a time.
  bool is_optional = false;  // Some JSON record that is no delete leaves it out.
  std::optional<RecordValue>
      in_delete;  // What every delete holds here: its marker, or the NULL of the samples' deletes.
  std::optional<RecordValue> in_update;  // The same for updates, in a column such as op.
};

// All that is learnt from the samples and the config.
//
// Generated records are placed on one axis of time. Where versions are instants, that is the version itself. Where
// they are counters, or there are none, each period is cut into 100 units and a counter goes up by one for each.
struct Profile {
  Samples samples;
  Calendar calendar;
  std::vector<BatchSpec> batches;
  Promises promises;
  std::string manifest;

  std::vector<ColumnProfile> columns;
  std::vector<std::size_t> key;
  std::optional<std::size_t> version, partition;
  std::vector<std::size_t> tie_breakers;
  std::map<std::size_t, std::string> deleted;  // `records.deleted`, or else a common marker that the samples show.
  std::optional<std::size_t> sparsest;         // The sample record that leaves out the most fields, if any does.
  std::optional<std::size_t> free_text;        // The column most likely to take any text.

  bool whole_partitions = false;    // Each batch holds just the records of the period that its id names.
  bool whole = false;               // `records.whole`
  bool keys_need_spelling = false;  // Two keys differ only in case, or in leading zeros.
  bool keys_move = false;           // Some key is in two partitions.
  bool keys_return = false;         // Some key is in two samples.
  std::vector<Digest> sample_keys;  // Sorted, and each once.
  std::vector<std::size_t> models;  // The sample records that generated ones are made from, each of another key.

  Duration unit{1};  // The least difference between two versions.
  Instant newest;    // Of the samples' versions.

  bool versions_are_instants() const { return version && columns[*version].time; }
  // Whether a key's record in a later batch is the newer one, whatever the versions say.
  bool later_batch_wins() const { return whole || (!version && keys_return && promises.order == BatchOrder::Arrival); }
  bool orders_changes() const { return version || later_batch_wins(); }
  bool is_delete(const std::vector<RecordValue>& values) const;
  Digest key_of(const std::vector<RecordValue>& values) const;
  Instant time_of(const SampleRecord& record) const;

  // The newest version that a period's batch may hold.
  Instant end(int period) const;

  // How far before the end of the period before its batch's a record may lie, and so how far behind any record sent
  // earlier. Negative if it may not even tie.
  Duration allowed_lateness() const;
};

// Throws as read_samples does.
Profile learn_profile(const Oracle& oracle);

// The same, learnt once for all who ask about the same samples and config. Every judge does, for every case.
std::shared_ptr<const Profile> profile_of(const Oracle& oracle);

// Whether a column's name says that it tells of the loading, not of the record.
bool names_the_loading(std::string_view column);

}  // namespace rerunproof::records

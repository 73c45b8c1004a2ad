#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history.h"
#include "scenarios/records/learn/profile.h"

// What a table of the records should hold, worked out from the batches alone.
namespace rerunproof::records {

// A form in which a record's value equals the cell that a pipeline made of it: 007 is 7, 1.50 is 1.5, and a time is its
// instant. NULL is the empty text.
std::string plain_form(const ColumnProfile& column, std::string_view text);
std::string plain_form(const ColumnProfile& column, const RecordValue& value);

// That form of a record's key, and of the key that a row holds in these cells.
std::string plain_key(const Profile& profile, const std::vector<RecordValue>& values);
std::string plain_key(const Profile& profile, const Row& row, const std::vector<std::size_t>& cells);

struct SentRecord {
  const std::vector<RecordValue>* values = nullptr;  // Owned by the profile or the answer.
  std::size_t batch = 0;                             // Counts the batches that the answer was given.
  bool is_delete = false;
  std::vector<std::optional<std::int64_t>> version;  // With its tie-breakers. NULL is the lowest.

  bool lacks_version() const { return !version.empty() && !version.front(); }
};

// All that was sent of one key.
struct KeyAnswer {
  enum class Fate { Live, Gone, Either };

  std::vector<SentRecord> sent;     // In order of arrival.
  std::vector<std::size_t> newest;  // In `sent`. Several if nothing says which of them wins.
  Fate fate = Fate::Live;
  bool was_gone = false;  // A delete was sent, or a whole batch lacked it.

  const SentRecord& winner() const { return sent[newest.back()]; }
};

class Answer {
 public:
  explicit Answer(const Profile& profile) : profile_(profile) {}
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;

  // Takes in the next batch that was published.
  void add(const Batch& batch, const Oracle& oracle);
  // The same for each batch that a step up to `last_step` published, once.
  void add_published(const History& history, std::size_t last_step, const Oracle& oracle);

  // By plain_key. A record whose whole key is NULL has none.
  const std::map<std::string, KeyAnswer>& keys() const { return keys_; }

  // Whether some record of this batch leaves out a field that another has.
  bool is_uneven(std::size_t batch) const { return uneven_[batch]; }

 private:
  void add_record(const std::vector<RecordValue>& values);
  void choose_newest(KeyAnswer& key) const;

  const Profile& profile_;
  std::deque<std::vector<RecordValue>> generated_;
  std::map<std::string, KeyAnswer> keys_;
  std::vector<bool> uneven_;  // For each batch so far.
};

}  // namespace rerunproof::records

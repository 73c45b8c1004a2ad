#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/config.h"
#include "scenarios/records/learn/spelling.h"

namespace rerunproof::records {

// Continues the series of the config's batches. Period 0 is the newest sample's, 1 the next, and so on.
class Calendar {
 public:
  explicit Calendar(const std::vector<BatchSpec>& batches);

  bool ids_are_times() const { return id_spelling_.has_value(); }
  bool ids_may_be_local() const { return id_spelling_ && id_spelling_->may_be_local() && id_suffix_ != "Z"; }
  Duration offset_of_ids() const { return id_spelling_ ? id_spelling_->offset() : Duration::zero(); }
  Duration step() const { return step_; }
  void lengthen_step_to(Duration shortest) { step_ = std::max(step_, shortest); }

  // Where ids are times, the time that a period's id names. Otherwise only differences have a meaning.
  Instant start(int period) const;
  Instant start_of_sample(std::size_t batch) const { return starts_[batch]; }

  // Ids that are times follow the period. Others count on from the last sample's, by `serial`, and skip used ones.
  std::string id(int period, int serial) const;
  std::optional<Instant> at(int period) const;

  // Times near which the samples' own must lie, where the config gives any.
  std::optional<Instant> landmark(std::size_t batch) const;

 private:
  void learn_id_times();

  std::vector<BatchSpec> batches_;
  std::vector<Instant> starts_;
  std::size_t newest_ = 0;
  Duration step_ = one_day;
  bool monthly_ = false;
  std::optional<TimeSpelling> id_spelling_;
  std::string id_prefix_, id_suffix_;
};

// `text` with the last mention of one batch's id replaced by another's, or nothing if it has none.
std::optional<std::string> with_other_id(const std::string& text, const std::string& old_id, const std::string& id);

// Where the input of a batch with this id belongs, going by the samples' paths.
std::string input_for(const std::string& id, const BatchSpec& pattern, const std::vector<BatchSpec>& batches);

}  // namespace rerunproof::records

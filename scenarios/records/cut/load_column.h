#pragma once

#include <vector>

#include "scenarios/records/cut/feed.h"
#include "scenarios/records/cut/scale.h"

namespace rerunproof::records {

// Gives a load column its values in the order of delivery. The n-th delivery gets those of the n-th batch, whichever
// rows it holds. So the clean order keeps the feed's own values, and every order ends at the same highest one, which
// is what a pipeline's watermark holds.
class LoadColumn {
 public:
  LoadColumn(const Feed& feed, std::size_t column);

  // For the next delivery.
  void stamp(std::vector<Record>& records);

 private:
  // Goes on past the feed's own.
  RecordValue value_at(std::size_t index) const;

  std::size_t column_;
  Scale scale_;
  std::vector<RecordValue> values_;  // Rising, and each once.
  std::vector<std::size_t> ends_;    // For each batch with rows, how many of them it has used up.
  bool counts_rows_ = false;         // No two rows share a value.
  std::size_t deliveries_ = 0;
  std::size_t used_ = 0;
};

}  // namespace rerunproof::records

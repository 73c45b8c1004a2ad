#pragma once

#include <cstddef>
#include <vector>

#include "model/digest.h"
#include "model/state.h"

namespace rerunproof {

// Whether two numbers differ by at most `relative` times the larger. NaN is close only to NaN.
bool within_tolerance(double one, double other, double relative);

struct TolerantValues {
  struct Entry {
    Digest exact;           // The hash of the rest of the row.
    std::size_t first = 0;  // Where its values start.
  };

  std::vector<double> tolerances;  // One for each such column.
  std::vector<Entry> entries;      // One for each row.
  std::vector<double> values;      // A cell that is no number is part of `exact`, and 0 here.

  // Call once, after the last row.
  void sort();
};

// Whether the rows of two sorted sets can be paired off, each pair within tolerance.
bool same_values(const TolerantValues& one, const TolerantValues& other);

}  // namespace rerunproof

#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace rerunproof {

// A row diff's samples, cut down to what a format has room for. All of its text is printable.
struct DiffTable {
  struct Entry {
    std::string text;
    bool changed = false;
  };
  struct Line {
    bool expected = false;  // A row of the clean run; otherwise one that was found.
    std::string label;      // missing, extra, expected or found, with how many times if more than once.
    std::vector<Entry> values;
  };

  std::vector<std::string> columns;
  std::vector<Line> lines;
  std::string omitted;  // "95 more rows and 3 more columns not shown", or nothing.
};

struct DiffLimits {
  std::size_t rows;
  std::size_t columns;  // The key and the changed columns are kept first.
  std::size_t cell_length;
};

DiffTable diff_table(const RowDiff& diff, const DiffLimits& limits);

// The table as aligned text, starting with its header. A line starts with - if expected, and + if found.
std::vector<std::string> aligned_lines(const DiffTable& table);

}  // namespace rerunproof

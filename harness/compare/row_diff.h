#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "model/state.h"

namespace rerunproof {

// Streams a relation's rows. May be called several times, and gives the same rows each time, in any order.
using RowSource = std::function<void(const RowVisitor&)>;

struct DiffOptions {
  // Candidates for pairing rows, best first. The first whose columns both sides have is used.
  std::vector<std::vector<std::string>> keys;
  std::map<std::string, double> tolerance;  // column: relative
  // If set, both sources have these columns, and have been sieved already. Each is then read once, not twice.
  std::optional<std::vector<std::string>> sieved_columns;
  std::size_t samples = 5;  // Of each kind: missing, extra, changed. The same ones on every run.
};

// The difference of two multisets of rows. Memory is bounded, however many rows there are or differ.
RowDiff diff_rows(const RowSource& expected, const RowSource& actual, const DiffOptions& options);

}  // namespace rerunproof

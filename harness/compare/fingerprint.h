#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compare/row_sketch.h"
#include "compare/value.h"
#include "model/state.h"
#include "model/tolerance.h"

namespace rerunproof {

// Hashes chosen cells of a row: XXH3-128 over each cell's type tag, length and bytes.
class RowHasher {
 public:
  Digest operator()(std::span<const Value> row, std::span<const std::size_t> columns);

 private:
  std::vector<char> buffer_;
};

// Gives what is compared in place of a cell that is not NULL. Its bytes last as long as some copy of the function.
using Recoding = std::function<Value(const Value&)>;

// How the columns of one relation are compared. Names are those that the store gives. A column has at most one rule.
struct ColumnRules {
  std::set<std::string> masked;
  std::map<std::string, double> tolerance;
  std::set<std::string> clocks;
  std::map<std::string, Recoding> surrogates;
  std::map<std::string, Recoding> references;
  bool may_be_diffed = true;  // If not, no sketch is made, which saves a twentieth of the time.
};

// Replaces the cells of clocks, surrogates and references by what is compared of them.
class Recoder {
 public:
  Recoder() = default;
  Recoder(const std::vector<std::string>& columns, const ColumnRules& rules);

  bool changes_nothing() const { return recodings_.empty(); }
  // Valid until the next call.
  std::span<const Value> operator()(std::span<const Value> row);

 private:
  std::vector<std::pair<std::size_t, Recoding>> recodings_;
  std::vector<Value> row_;
};

// The columns that are not masked, sorted by name.
struct Projection {
  Projection(const std::vector<std::string>& columns, const std::set<std::string>& masked);

  std::vector<std::string> names;
  std::vector<std::size_t> positions;  // In the store's rows.
};

// Sums the rows of one relation, in one pass. Memory is constant unless a column has a tolerance.
class Fingerprinter : public RowSink {
 public:
  Fingerprinter(const std::vector<std::string>& columns, const ColumnRules& rules);

  void add(std::span<const Value> row) override;
  // Takes in another part of the same relation, if no column has a tolerance.
  void merge(const Fingerprinter& part);
  // With the same columns and rules, and no rows.
  Fingerprinter blank() const;
  // Equal for those that make the same of any row. Nothing if that depends on other rows, or parts cannot be merged.
  const std::optional<Digest>& rules() const { return rules_; }
  std::uint64_t rows() const { return rows_; }

  Digest whole() const;                             // Of the names and cells of all columns, exactly.
  Digest order() const { return {.low = order_}; }  // Of the same, in the order in which one part's rows came.
  Digest sum() const { return compared_sum_; }      // Of the compared cells of the rows so far.
  Relation finish();                                // Of the compared columns. Call it last.

 private:
  Digest add_tolerant(std::span<const Value> row);

  Projection all_;
  Projection compared_;
  Recoder recode_;
  std::optional<Digest> rules_;
  Relation outline_;  // All but what the rows add up to.
  std::vector<std::size_t> surrogate_positions_;
  std::vector<std::size_t> tolerant_positions_;
  TolerantValues tolerant_;
  std::vector<Value> exact_row_;
  RowHasher hash_;
  std::uint64_t rows_ = 0;
  Digest all_sum_;
  Digest compared_sum_;
  Digest numbering_;
  std::uint64_t order_ = 0;
  std::optional<RowSketch> sketch_;
};

// One hash of a relation's column names, row count and rows. All relations without rows have the same.
Digest checksum_of(const Relation& relation);

// Passes on the projected cells of each row that the sieve passes.
class CellSink : public RowSink {
 public:
  CellSink(Projection projection, RowVisitor visit, RowSieve sieve = {}, Recoder recode = {})
      : projection_(std::move(projection)),
        visit_(std::move(visit)),
        sieve_(std::move(sieve)),
        recode_(std::move(recode)) {}
  void add(std::span<const Value> stored) override;

 private:
  Projection projection_;
  RowVisitor visit_;
  RowSieve sieve_;
  Recoder recode_;
  RowHasher hash_;
  Row row_ = Row(projection_.positions.size());
};

}  // namespace rerunproof

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/blind_spot.h"
#include "model/digest.h"

namespace rerunproof {

enum class CellKind { Null, Integer, Real, Text, Blob };

// One value, in the form that every store agrees on. Equal cells have equal hashes.
struct Cell {
  CellKind kind = CellKind::Null;
  std::string text;  // Numbers in their shortest exact spelling, text and blobs as their bytes.

  auto operator<=>(const Cell&) const = default;
};
using Row = std::vector<Cell>;

// Receives each row of a relation in turn, with the names of its cells.
using RowVisitor = std::function<void(const std::vector<std::string>& columns, const Row& row)>;

// The columns of a relation that have a tolerance. They cannot be hashed, so their values are kept.
struct TolerantValues;
// Narrows down the rows in which two large relations differ.
class RowSketch;

struct Relation {
  std::vector<std::string> columns;  // The compared ones, sorted by name.
  std::uint64_t rows = 0;
  Digest digest;     // The sum of the rows' hashes.
  Digest numbering;  // Of which row has which surrogate value. Zero if it has no such column.
  // The columns that are not compared exactly, spelt as in `columns`. The cells of the last three are replaced by what
  // is compared of them, in `digest` and in a scan alike.
  std::map<std::string, double> tolerance;  // column: relative
  std::set<std::string> clocks;             // NULL, or one fixed text.
  std::set<std::string> surrogates;  // NULL, one fixed text if the value is unique, or a text for its duplicates.
  std::set<std::string> references;  // To a surrogate: NULL, or a text that names the row pointed to.
  std::shared_ptr<const TolerantValues> tolerant;
  std::shared_ptr<const RowSketch> sketch;
  bool is_metric = false;
  std::vector<Row> shown;  // A metric's first rows in sorted order, with cells in the order of `columns`.
  std::size_t target = 0;  // Its place among the config's targets, unless it is a metric.
};

// One thing that a reader gets besides rows: a key, an index, a view, a trigger, a marker file, a header.
struct ShapePart {
  std::string relation;     // What it belongs to, named as in State::relations. A view is its own.
  std::string description;  // With no cell values, to follow "lacks" or "has an extra": "primary key (id)".
  Digest definition;        // Of whatever else must be equal.
  std::string file;         // If it is the content of a file that is not data, or of a member of one.

  auto operator<=>(const ShapePart&) const = default;
};

// What a query of `expect` gave in place of no row.
struct Unexpected {
  std::optional<std::string> error;
  std::uint64_t rows = 0;
  std::vector<std::string> columns;
  std::vector<Row> shown;  // The first in sorted order.
};

// The fingerprints of everything compared, at one moment.
struct State {
  std::map<std::string, Relation> relations;     // Tables, files and metrics, less what is masked.
  std::vector<Row> watermark;                    // The watermark query's rows, with cells in the query's order.
  std::map<std::string, Unexpected> unexpected;  // By the name of the query.
  std::optional<std::string> unreadable;         // Why a target could not be read. Never the same as empty.
  std::set<ShapePart> shape;                     // Less that of ignored relations.
  std::set<BlindSpot> blind_spots;               // EmptyTarget for each target that has no row in this state.
  // Every stored row and schema object, masked or not: equal only if a pipeline would find the same.
  Digest whole;
  // The same for databases alone, with their rows as they are ordered and numbered. That is no difference to a reader,
  // but a pipeline may tell.
  Digest databases;
  std::uint64_t id = 0;  // Given by the engine, to find the rows again.
};
using StatePtr = std::shared_ptr<const State>;

// Empty if the state has no such relation.
const Relation& relation_in(const State& state, const std::string& name);

// Equal columns and rows, within tolerance. Relations without rows are all equal.
bool same_rows(const Relation& one, const Relation& other);

// Some of a relation's rows, as a scan gives them.
struct Rows {
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

// Whether two multisets of rows are equal, with Relation::tolerance. Columns are matched by name, and one that a side
// lacks is NULL there. `float_noise` is the tolerance of each other column that holds a float, for sums whose order
// differs; with it, a float within a billionth of zero is zero.
bool same_rows(const Rows& one, const Rows& other, const std::map<std::string, double>& tolerance,
               double float_noise = 0);

// The names of the relations that differ, sorted. A missing relation equals an empty one.
std::vector<std::string> differing_relations(const State& one, const State& other);

// The order in which a person expects rows: NULL, then numbers by value, then text, then blobs.
bool sorts_before(const Row& one, const Row& other);

// The value of an Integer or a Real, to the nearest double.
std::optional<double> number_in(const Cell& cell);

// A cell as a person reads it: NULL, 12, 1.5, 'text', x'00ff'.
std::string display(const Cell& cell);

}  // namespace rerunproof

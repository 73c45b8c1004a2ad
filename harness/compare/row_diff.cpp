// Two passes. The first makes a sketch of each side. The second keeps only the rows that may differ, in a temporary
// SQLite database, whose sorter brings equal rows and equal keys together on disk.
#include "compare/row_diff.h"

#include <algorithm>
#include <cstring>

#include "compare/row_sketch.h"
#include "compare/row_tally.h"
#include "model/text.h"
#include "support/cancellation.h"
#include "support/sqlite.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

void encode(std::string& out, const Cell& cell) {
  const auto size = static_cast<std::uint32_t>(cell.text.size());
  out += static_cast<char>(cell.kind);
  out.append(reinterpret_cast<const char*>(&size), sizeof size);
  out += cell.text;
}

Row decode(std::string_view bytes) {
  Row row;
  for (std::uint32_t size = 0; !bytes.empty(); bytes.remove_prefix(1 + sizeof size + size)) {
    std::memcpy(&size, bytes.data() + 1, sizeof size);
    row.push_back({static_cast<CellKind>(bytes[0]), std::string(bytes.substr(1 + sizeof size, size))});
  }
  return row;
}

Digest hash_of(const Row& row, std::string& buffer) {
  buffer.clear();
  for (const Cell& cell : row) encode(buffer, cell);
  return digest_of(buffer);
}

struct Side {
  std::optional<Names> columns;  // Unknown if it has no rows.
  RowSketch sketch;

  bool lacks(const std::string& name) const { return columns && std::ranges::count(*columns, name) == 0; }
};

Side summarise(const RowSource& source) {
  Side side;
  std::string buffer;
  source([&](const Names& columns, const Row& row) {
    if (!side.columns) side.columns = columns;
    side.sketch.add(hash_of(row, buffer));
  });
  side.sketch.finish();
  return side;
}

// The columns of both sides, and the first key that both have. Keys may be spelt in any case.
RowDiff outline(const Side& expected, const Side& actual, const std::vector<Names>& keys) {
  RowDiff diff{.columns = expected.columns.value_or(actual.columns.value_or(Names{}))};
  for (const std::string& name : actual.columns.value_or(Names{})) {
    if (expected.lacks(name)) diff.columns.push_back(name);
  }
  std::map<std::string, std::string> shared;
  for (const std::string& name : diff.columns) {
    if (expected.lacks(name) || actual.lacks(name)) {
      diff.changed_columns.push_back(name);
    } else {
      shared.emplace(lower_case(name), name);
    }
  }
  for (const Names& key : keys) {
    if (!std::ranges::all_of(key, [&](const std::string& name) { return shared.contains(lower_case(name)); })) continue;
    for (const std::string& name : key) diff.key.push_back(shared.at(lower_case(name)));
    if (!diff.key.empty()) break;
  }
  return diff;
}

// The rows that may differ, under the columns of both sides.
class Suspects {
 public:
  Suspects(const RowDiff& diff, const std::map<std::string, double>& tolerance) : columns_(diff.columns) {
    for (const std::string& name : columns_) {
      const auto rule = std::ranges::find_if(
          tolerance, [&](const auto& entry) { return lower_case(entry.first) == lower_case(name); });
      tolerances_.push_back(rule == tolerance.end() ? std::nullopt : std::optional(rule->second));
      groups_by_.push_back(!tolerances_.back() && (diff.key.empty() || std::ranges::count(diff.key, name) > 0));
    }
  }

  const std::vector<std::optional<double>>& tolerances() const { return tolerances_; }

  void add(const Names& columns, const Row& row, bool is_actual) {
    static const Cell absent;
    cells_.clear();
    group_.clear();
    std::optional<double> rank;  // Brings close values together in a group too large to hold.
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const bool in_place = i < columns.size() && columns[i] == columns_[i];
      const auto at =
          in_place ? i : static_cast<std::size_t>(std::ranges::find(columns, columns_[i]) - columns.begin());
      const Cell& cell = at < row.size() ? row[at] : absent;
      encode(cells_, cell);
      if (groups_by_[i]) encode(group_, cell);
      if (tolerances_[i] && !rank) rank = number_in(cell);
    }
    sqlite3_bind_blob64(insert_.get(), 1, group_.data(), group_.size(), SQLITE_STATIC);
    sqlite3_bind_double(insert_.get(), 2, rank.value_or(0));
    sqlite3_bind_blob64(insert_.get(), 3, cells_.data(), cells_.size(), SQLITE_STATIC);
    sqlite3_bind_int(insert_.get(), 4, is_actual ? 1 : 0);
    insert_.step();
  }

  void count_into(RowTally& tally) const {
    sqlite::Statement rows(database_,
                           "SELECT grp, cells, sum(1 - found), sum(found) FROM suspects GROUP BY grp, rank, cells "
                           "HAVING sum(1 - found) <> sum(found) ORDER BY grp, rank, cells");
    for (std::string group; rows.step(); group = rows.bytes(0)) {
      throw_if_cancelled();
      if (rows.bytes(0) != group) tally.end_group();
      tally.add(decode(rows.bytes(1)), static_cast<std::uint64_t>(rows.integer(2)),
                static_cast<std::uint64_t>(rows.integer(3)));
    }
  }

 private:
  static sqlite::Database create() {
    sqlite::Database database("");
    database.execute("PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE suspects(grp, rank, cells, found)");
    return database;
  }

  Names columns_;
  std::vector<std::optional<double>> tolerances_;
  std::vector<bool> groups_by_;
  std::string cells_;
  std::string group_;
  sqlite::Database database_ = create();
  sqlite::Statement insert_{database_, "INSERT INTO suspects VALUES (?, ?, ?, ?)"};
};

}  // namespace

RowDiff diff_rows(const RowSource& expected, const RowSource& actual, const DiffOptions& options) {
  const auto& sieved = options.sieved_columns;
  const Side left = sieved ? Side{sieved} : summarise(expected);
  const Side right = sieved ? Side{sieved} : summarise(actual);
  RowDiff diff = outline(left, right, options.keys);
  const bool has_sketches = !sieved && left.columns == right.columns;
  if (has_sketches && left.sketch == right.sketch) return diff;

  Suspects suspects(diff, options.tolerance);
  std::string buffer;
  for (const bool is_actual : {false, true}) {
    (is_actual ? actual : expected)([&](const Names& columns, const Row& row) {
      if (!has_sketches || left.sketch.may_differ_in(hash_of(row, buffer), right.sketch))
        suspects.add(columns, row, is_actual);
    });
  }
  RowTally tally(std::move(diff), suspects.tolerances(), options.samples);
  suspects.count_into(tally);
  return tally.finish();
}

}  // namespace rerunproof

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/records/answer/answer.h"
#include "scenarios/records/answer/key_places.h"
#include "scenarios/records/learn/markers.h"

// A relation's rows by the records' keys, and what its other columns are to the records.
namespace rerunproof::records {

struct KeyedTable {
  Names columns;                                 // Sorted. A column that one of several relations lacks is NULL there.
  Names key;                                     // The columns that hold it.
  std::map<std::string, std::vector<Row>> rows;  // By plain_key.

  const std::vector<Row>& rows_of(const std::string& plain) const;
  // NULL if the table has no such column.
  const Cell& cell(const Row& row, const std::string& column) const;
};

// These relations, read as one. Those that do not hold the key give no rows.
KeyedTable read_keyed_table(const State& state, const Names& relations, const Oracle& oracle);

// Passes the rows whose key, in the columns `key`, is among these (by plain_key), or with `among` false those whose is
// not.
RowFilter rows_by_key(const Names& key, std::set<std::string> keys, bool among, const Oracle& oracle);

// Tells the rows that stand for a live record from those that are kept as deleted, or as history.
class LiveRows {
 public:
  // A column that would mark every row of `example` is taken to mean something else.
  LiveRows(const Profile& profile, const KeyedTable& example);

  bool is_live(const KeyedTable& table, const Row& row, const KeyAnswer& key) const;
  std::vector<const Row*> of(const KeyedTable& table, const std::string& plain, const KeyAnswer& key) const;

 private:
  std::map<std::string, std::string> marker_;  // `records.deleted`, by the table's columns, if it has them all.
  std::map<std::string, RowMark> marks_;
};

// By column of the records, the table's column that holds its values unchanged. One of the same name does if, in the
// clean run, every row has NULL there or the value of one of its key's records. One of another name must always have
// the newest value, even after an update.
std::map<std::size_t, std::string> copied_columns(const std::string& table, const Profile& profile,
                                                  const Oracle& oracle);

}  // namespace rerunproof::records

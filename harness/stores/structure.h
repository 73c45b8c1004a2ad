#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/state.h"

namespace rerunproof {

struct TableColumn {
  std::string table;
  std::string column;

  auto operator<=>(const TableColumn&) const = default;
};

// How the rows of a target are told apart and linked, by its catalog.
struct Keys {
  std::multimap<std::string, std::vector<std::string>> unique;  // By table. Over plain columns and all rows.
  std::set<std::pair<TableColumn, TableColumn>> references;     // Each column of a foreign key, and what it points to.
  // The columns whose default is a sequence's next value, in tables with rows: true if the values were drawn from it,
  // and false if the pipeline supplied them.
  std::map<TableColumn, bool> is_drawn;

  // Generated ids that no two rows share by chance, and so are known as words wherever they stand, even within JSON.
  std::set<std::string> ids;
  // The columns that have some, each with the columns in which the rows that they point to have theirs.
  std::map<TableColumn, std::set<TableColumn>> mentions;
};

// A file in a target that is not read as data.
struct LooseFile {
  std::string table;
  std::string path;        // It starts where the target's location does.
  bool is_marker = false;  // Otherwise its name is a visible one.
  bool is_empty = false;
};

// What a target holds besides rows. Tables have the store's own names.
struct Structure {
  std::vector<ShapePart> shape;           // A part counts while its table has rows, as an empty table equals none.
  std::vector<ShapePart> standing_shape;  // These count without rows too.
  std::vector<LooseFile> loose_files;
  std::map<std::string, std::string> unread_tables;  // name: why, as a sentence
  Keys keys;
};

}  // namespace rerunproof

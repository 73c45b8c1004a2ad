#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/state.h"

namespace rerunproof {

class Fingerprinter;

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
  std::filesystem::path file = {};     // Where its content can be read. A marker's is not.
  std::optional<Digest> content = {};  // As ContentOf gives it.
};

// Rows with the columns of a table. They can be scanned while their Reader lasts.
struct NamedRows {
  std::string name;
  std::function<void(Fingerprinter&)> scan;
};

// What a target holds besides rows. Tables have the store's own names.
struct Structure {
  std::vector<ShapePart> shape;           // A part counts while its table has rows, as an empty table equals none.
  std::vector<ShapePart> standing_shape;  // These count without rows too.
  // Types and defaults, which count as `shape` does, unless their column is ignored.
  std::multimap<std::string, ShapePart> column_shape;
  std::map<std::string, std::vector<NamedRows>> files;     // By table: all its rows, by their path in a folder.
  std::map<std::string, std::vector<NamedRows>> branches;  // By table: other versions of it that a reader may ask for.
  std::vector<LooseFile> loose_files;
  std::map<std::string, std::string> unread_tables;  // name: why, as a sentence
  Keys keys;

  // An empty `default_value` is none.
  void add_column(const TableColumn& place, std::string_view type, std::string_view default_value = {}) {
    column_shape.insert({place.column, {place.table, "type of column " + place.column, digest_of(type)}});
    if (default_value.empty()) return;
    column_shape.insert({place.column, {place.table, "default for column " + place.column, digest_of(default_value)}});
  }
};

}  // namespace rerunproof

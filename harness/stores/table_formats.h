#pragma once

#include <filesystem>
#include <string>

// Recognises targets by their content, and leaves them untouched. A table's data files are not its rows, and nor are
// the pointers in its catalog.
namespace rerunproof {

// The kind of target that reads the table in this folder, or nothing if it holds none.
std::string table_kind_of(const std::filesystem::path& folder);

// The kind of target that a file's content tells of, or nothing. A SQLite database may be a catalog of Iceberg tables.
std::string file_kind_of(const std::filesystem::path& file);

}  // namespace rerunproof

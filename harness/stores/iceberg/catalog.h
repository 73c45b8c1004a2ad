#pragma once

#include <string>
#include <vector>

#include "stores/store.h"

// The SQLite database of PyIceberg's SqlCatalog or Java's JdbcCatalog.
namespace rerunproof::iceberg {

inline constexpr const char* kCatalogTable = "iceberg_tables";

struct CatalogEntry {
  std::string name;  // namespace.table, or the table's name alone in the namespace `default`.
  std::string metadata_uri;
};

// Sorted by name. None if the database is no catalog yet.
std::vector<CatalogEntry> catalog_entries(Reader& database);

// Whether a table of that database is a part of the catalog, and not the pipeline's own.
bool is_catalog_table(const std::string& name);

}  // namespace rerunproof::iceberg

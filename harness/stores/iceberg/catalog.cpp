#include "stores/iceberg/catalog.h"

#include <algorithm>
#include <map>

#include "compare/fingerprint.h"

namespace rerunproof::iceberg {

std::vector<CatalogEntry> catalog_entries(Reader& database) {
  std::map<std::pair<std::string, std::string>, std::string> uris;  // By name, and then by catalog.
  const RowVisitor add = [&](const std::vector<std::string>& columns, const Row& row) {
    std::map<std::string, std::string> cells;
    for (std::size_t i = 0; i < row.size(); ++i) cells[columns[i]] = row[i].text;
    if (cells["iceberg_type"] == "VIEW" || cells["metadata_location"].empty()) return;
    const std::string prefix = cells["table_namespace"] == "default" ? "" : cells["table_namespace"] + ".";
    uris[{prefix + cells["table_name"], cells["catalog_name"]}] = cells["metadata_location"];
  };
  for (const Table& table : database.tables()) {
    if (table.name != kCatalogTable) continue;
    CellSink cells(Projection(table.columns, {}), add);
    database.scan(table, cells);
  }
  std::vector<CatalogEntry> entries;
  for (const auto& [name, uri] : uris) entries.push_back({name.first, uri});
  return entries;
}

bool is_catalog_table(const std::string& name) {
  return name == kCatalogTable || name == "iceberg_namespace_properties";
}

}  // namespace rerunproof::iceberg

#include "stores/table_formats.h"

#include <algorithm>

#include "model/target_kind.h"
#include "stores/iceberg/catalog.h"
#include "stores/iceberg/metadata.h"
#include "stores/raw_view.h"
#include "stores/sqlite/store.h"

namespace rerunproof {
namespace fs = std::filesystem;

std::string table_kind_of(const fs::path& folder) {
  std::error_code absent;
  for (const TargetKind& kind : all_target_kinds()) {
    if (!kind.marker_folder.empty() && fs::is_directory(folder / kind.marker_folder, absent)) return kind.name;
  }
  // Any folder may have a `metadata`, and any file in it may be named so.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "metadata", absent)) {
    if (!iceberg::is_metadata_name(entry.path().filename())) continue;
    try {
      return iceberg::read_newest_metadata(folder) ? "iceberg" : "";
    } catch (const Unreadable&) {
      return "";
    } catch (const Doubt&) {
      return "iceberg";
    }
  }
  return "";
}

std::string file_kind_of(const fs::path& file) {
  const TargetKind* kind = kind_by_signature(LiveFile(file).read(0, kSignatureBytes));
  if (kind == nullptr || kind->name != "sqlite") return kind == nullptr ? "" : kind->name;
  try {
    const std::vector<Table> tables = make_sqlite_store({"sqlite", file}, {})->open(".", Access::Untouched)->tables();
    return std::ranges::count(tables, iceberg::kCatalogTable, &Table::name) > 0 ? "iceberg" : kind->name;
  } catch (const Doubt&) {
    return kind->name;
  }
}

}  // namespace rerunproof

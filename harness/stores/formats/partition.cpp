#include "stores/formats/partition.h"

#include <charconv>

#include "model/text.h"
#include "model/urls.h"

namespace rerunproof {

using Names = std::vector<std::string>;

RecordVisitor Partition::added_to(const RecordVisitor& visit) const {
  if (names.empty()) return visit;
  // Of two cells with one name, send_records() keeps the later.
  return
      [this, visit, all = Names(), row = std::vector<Value>()](const Names& own, std::span<const Value> cells) mutable {
        all = own;
        all.insert(all.end(), names.begin(), names.end());
        row.assign(cells.begin(), cells.end());
        row.insert(row.end(), values.values().begin(), values.values().end());
        visit(all, row);
      };
}

Partition hive_partition(const std::string& path) {
  Names names;
  Names texts;
  Names folders = split(path, '/');
  if (!folders.empty()) folders.pop_back();
  for (const std::string& folder : folders) {
    const std::size_t equals = folder.find('=');
    if (equals == std::string::npos || equals == 0) continue;
    names.push_back(percent_decoded(folder.substr(0, equals)));
    texts.push_back(folder.substr(equals + 1));
  }
  Partition partition(names);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (texts[i] != "__HIVE_DEFAULT_PARTITION__" && texts[i] != "NULL")
      set_untyped(partition.values, i, percent_decoded(texts[i]));
  }
  return partition;
}

}  // namespace rerunproof

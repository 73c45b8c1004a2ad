#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stores/formats/parquet.h"
#include "stores/iceberg/manifests.h"

namespace rerunproof::iceberg {

// Reads a table's files by field id, whatever their columns were called when they were written.
class FileProjector {
 public:
  FileProjector(const Metadata& metadata, const Locator& locator, ParquetReader& parquet)
      : metadata_(metadata), locator_(locator), parquet_(parquet) {}

  // Visits each row in the file's order, as cells of these fields.
  void read(const ContentFile& file, const std::vector<Field>& fields,
            const std::function<void(std::span<const Value>)>& visit) const;

 private:
  const Metadata& metadata_;
  const Locator& locator_;
  ParquetReader& parquet_;
};

}  // namespace rerunproof::iceberg

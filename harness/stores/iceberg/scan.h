#pragma once

#include "stores/formats/parquet.h"
#include "stores/iceberg/locator.h"
#include "stores/iceberg/metadata.h"

namespace rerunproof::iceberg {

// Sends the rows of a snapshot that no delete file takes away. The deletions are held in memory.
void scan_table(const Metadata& metadata, const Snapshot& snapshot, const Locator& locator, ParquetReader& parquet,
                RowSink& sink);

}  // namespace rerunproof::iceberg

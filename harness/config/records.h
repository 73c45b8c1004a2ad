#pragma once

#include "config/field.h"

namespace rerunproof {

// Reads the `records` section. Throws UsageError, with the file and the line.
RecordsSpec read_records_spec(const Field& records);

}  // namespace rerunproof

#pragma once

#include "model/report.h"

namespace rerunproof {

// How the rows that two readings of a metric keep differ. Rows are paired by the columns that name them, such as a day,
// and never by their place. Where a reading keeps only its first rows, one without a partner is left out.
RowDiff metric_diff(const std::vector<std::string>& columns, const MetricReading& expected, const MetricReading& found);

}  // namespace rerunproof

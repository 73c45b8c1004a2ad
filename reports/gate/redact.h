#pragma once

#include "model/report.h"

namespace rerunproof {

// Drops every cell value and everything that the pipeline printed. Counts, names and checksums stay.
void redact(Report& report);

}  // namespace rerunproof

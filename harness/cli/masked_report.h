#pragma once

#include "model/report.h"

namespace rerunproof::cli {

// Puts *** for the secrets in every text and cell. This comes before any format escapes or shortens them.
void mask_secrets(Report& report);
void mask_secrets(CheckResult& check);
void mask_secrets(RowDiff& diff);

// Keeps a password that is an ordinary word from being masked where it equals a name that the findings show.
void spare_names_in(const Report& report);

}  // namespace rerunproof::cli

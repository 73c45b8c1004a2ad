#pragma once

#include "setup/draft.h"
#include "setup/records_guess.h"
#include "setup/survey.h"

namespace rerunproof {

// Adds `records.table`, and `whole` or an unseen `deleted` if a generated batch shows that the pipeline goes by them.
// What it is unsure of becomes a note. `config` is the oracle's own, and has the guess's spec.
void guess_table(Draft& draft, Config& config, const RecordsGuess& guess, const Oracle& oracle);

// Adds `promises.order: arrival` for a snapshot or a full refresh, unless it gives the same rows in another order.
void guess_order(Draft& draft, const Survey& survey, const Oracle& oracle);

}  // namespace rerunproof

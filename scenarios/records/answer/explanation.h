#pragma once

#include "scenarios/check.h"

namespace rerunproof::records {

// Looks at the records behind a confirmed violation of any check. If every wrong row has one explanation, such as a
// delete that was undone, that becomes its `closer_cause`. It also adds the setting that a snapshot needs.
void explain_by_records(Violation& violation, const History& history, const Oracle& oracle);

}  // namespace rerunproof::records

#pragma once

#include "scenarios/check.h"

namespace rerunproof {

// The rule of `connection`. It tells a request that was repeated from a failure that was ignored.
Judgement judge_failed_request(const History& history, const Oracle& oracle);

}  // namespace rerunproof

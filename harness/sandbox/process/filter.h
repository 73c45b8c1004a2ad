#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <vector>

#include "sandbox/process/supervisor.h"

namespace rerunproof {

// A stop carries the call's index in known_calls(), or this for a call in another ABI, such as a 32-bit program's.
constexpr std::uint16_t kForeignCall = 0xffff;

// The seccomp program that stops at the calls which this launch needs to see. Built once for each kind of launch.
const std::vector<sock_filter>& filter_for(const Launch& launch);

}  // namespace rerunproof

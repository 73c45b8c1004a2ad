#pragma once

#include <optional>
#include <string>

#include "scenarios/oracle.h"

// A watermark row's last cell is its bound, and the others its key. A NULL bound is no bound.
namespace rerunproof {

bool has_watermark(const State& state);
bool same_watermarks(const State& one, const State& other);

// Says, with values, how a bound went back or vanished. Bounds compare as numbers, else as instants, else as text.
std::optional<std::string> watermark_rewind(const State& before, const State& after);

// Whether a run that was stopped `now` has moved its bounds only part of the way to `end`, with no row at or below them
// missing, as a job does that commits page by page.
bool is_rightly_halfway(const State& before, const State& now, const State& end, const Oracle& oracle);

}  // namespace rerunproof

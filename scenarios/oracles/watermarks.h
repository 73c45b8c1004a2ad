#pragma once

#include <optional>
#include <string>

#include "model/state.h"

// A watermark row's last cell is its bound, and the others its key. A NULL bound is no bound.
namespace rerunproof {

bool has_watermark(const State& state);
bool same_watermarks(const State& one, const State& other);

// Says, with values, how a bound went back or vanished. Bounds compare as numbers, else as instants, else as text.
std::optional<std::string> watermark_rewind(const State& before, const State& after);

}  // namespace rerunproof

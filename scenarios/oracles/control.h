#pragma once

#include <functional>

#include "scenarios/check.h"

// Whether what went wrong also arises without the thing that is to be blamed for it.
namespace rerunproof {

// What a control must have in common with the history.
enum class Likeness { Rows, Shape, RowsAndExit, ShapeAndExit };

// Plays the steps up to `last` once more, after `remove` has taken the suspect out, and tells whether they end alike.
bool arises_without(const std::function<void(Scenario&)>& remove, const History& history, std::size_t last,
                    Likeness likeness, const Oracle& oracle);

}  // namespace rerunproof

#pragma once

#include <string>
#include <vector>

#include "model/history.h"

// Scenarios in words. Nothing here but generated_inputs holds a cell's value.
namespace rerunproof {

// "write #3 on warehouse.db"
std::string describe(const Point& point);

// As a noun: "a kill", "SIGTERM", "a full disk".
std::string describe(FaultKind kind);

// As a noun: "a deleted file".
std::string describe(DamageKind kind);

// "exited 1", "timed out", "its extract exited 1".
std::string describe(const Exit& exit);

// A sentence for each step, with how it ended.
std::vector<std::string> narrate(const History& history);

// The text of the generated batches that the steps use, cut short if it would not fit on a screen.
std::string generated_inputs(const Scenario& scenario);

}  // namespace rerunproof

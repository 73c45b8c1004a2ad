#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/causes/statements.h"
#include "scenarios/check.h"

// What a confirmed violation's history shows about its cause.
namespace rerunproof {

// A step that a fault struck.
struct StruckStep {
  const Step& step;
  const StepResult& result;
  bool is_the_violation;  // As against an earlier step.
};

// Where the missing rows stand, by `records.version`, to the newest row that a struck run had stored.
enum class LostPlace { Unknown, AtNewest, BeforeNewest };

struct Evidence {
  const Violation& violation;
  const History& history;
  const Oracle& oracle;  // The one that gave the history.
  const RowDiff& diff;
  std::vector<std::string> key;  // The primary or unique key of the violation's relation, if it has one.
  const PipelineCode& project;
  // What goes wrong when the newest batch, or the oldest, is run again after the clean run. Unset if that is not known.
  std::function<std::optional<std::vector<Violation>>(bool oldest)> plain_rerun;

  Cause cause() const { return violation.closer_cause.value_or(violation.cause); }
  const StepResult& result() const { return history.results[violation.step]; }

  // The last one up to the violation.
  std::optional<StruckStep> struck() const;

  // Whether a finished batch is known to do no harm when it is run again.
  bool is_safe_to_replay() const;

  // The cells of the violation's relation in one column.
  std::vector<Cell> cells_in(const State& state, const std::string& column) const;
  // The same of the missing rows that the diff shows.
  std::vector<Cell> missing_cells(const std::string& column) const;
  // Whether a state had any of those rows.
  bool held_a_missing_row(const State& state) const;

  LostPlace place_of_lost_rows() const;
};

}  // namespace rerunproof

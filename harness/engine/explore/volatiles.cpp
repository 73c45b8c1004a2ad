#include "engine/explore/volatiles.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "scenarios/oracles/variation.h"

namespace rerunproof {
namespace {

std::vector<std::string> notes_on(const Volatiles& volatiles, const std::set<std::string>& columns) {
  std::vector<std::string> clocks;
  std::vector<std::string> left_out;
  for (const std::string& name : volatiles.names)
    (columns.contains(name) && !volatiles.hidden.contains(name) ? clocks : left_out).push_back(name);
  std::vector<std::string> notes;
  if (!left_out.empty()) notes.push_back(fmt::format("Not compared, being volatile: {}.", join(left_out, ", ")));
  if (!clocks.empty())
    notes.push_back(fmt::format("Compared only as NULL or not, being volatile: {}.", join(clocks, ", ")));
  return notes;
}

Variation variation_of_two_runs(const std::shared_ptr<const CachedOracle>& unmasked) {
  Variation found{unmasked};
  Volatiles volatiles;
  for (const Violation& violation : differences_between_clean_runs(*unmasked)) {
    if (violation.columns.empty()) volatiles.names.insert(violation.relation);
    for (const std::string& column : violation.columns) found.columns.insert(violation.relation + "." + column);
  }
  volatiles.names.insert(found.columns.begin(), found.columns.end());
  if (volatiles.names.empty()) return found;
  found.oracle = unmasked->masked(volatiles);

  // In a relation that still differs, chance decides even which cells are NULL.
  for (const Violation& left : differences_between_clean_runs(*found.oracle)) {
    const std::string prefix = left.relation + ".";
    for (const std::string& column : found.columns) {
      const auto is_it = [&](const std::string& name) { return prefix + name == column; };
      if (left.columns.empty() ? column.starts_with(prefix) : std::ranges::any_of(left.columns, is_it))
        volatiles.hidden.insert(column);
    }
  }
  if (!volatiles.hidden.empty()) found.oracle = unmasked->masked(volatiles);
  found.oracle->require_a_change();
  found.notes = notes_on(volatiles, found.columns);
  return found;
}

Variation find_variation(const std::shared_ptr<const CachedOracle>& unmasked, const std::set<std::string>& stamps) {
  Variation found = variation_of_two_runs(unmasked);
  found.with_stamps = found.oracle;
  if (stamps.empty()) return found;
  Volatiles volatiles = found.oracle->volatiles();
  volatiles.names.insert(stamps.begin(), stamps.end());
  found.columns.insert(stamps.begin(), stamps.end());
  found.oracle = unmasked->masked(volatiles);
  found.oracle->require_a_change();
  found.notes = notes_on(volatiles, found.columns);
  return found;
}

}  // namespace

std::vector<Violation> differences_between_clean_runs(const CachedOracle& oracle) {
  return judge_variation(*oracle.history_of(oracle.second_clean_run()), oracle).violations;
}

std::set<std::string> stamps_changed_since(const CachedOracle& oracle) {
  std::set<std::string> stamps;
  try {
    for (const Violation& violation : judge_variation(oracle.fresh(false)->clean_run(), oracle).violations) {
      if (violation.cause != Cause::ClockColumn) continue;
      for (const std::string& column : violation.columns) stamps.insert(violation.relation + "." + column);
    }
  } catch (const Doubt&) {
    // A clean run that fails shows no stamp, and confirmation has clean runs of its own to report.
  }
  return stamps;
}

const CachedOracle& Oracles::of(const Check& check) const {
  if (check.sees_variation) return *unmasked_;
  return check.moves_clock ? *variation().with_stamps : *variation().oracle;
}

Oracles::Oracles(std::shared_ptr<const CachedOracle> unmasked, const std::set<std::string>& stamps)
    : unmasked_(std::move(unmasked)), variation_(std::async(std::launch::async, find_variation, unmasked_, stamps)) {}

bool Oracles::have_failed() const {
  try {
    variation();
    return false;
  } catch (const Doubt&) {
    return true;
  }
}

}  // namespace rerunproof

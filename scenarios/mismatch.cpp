#include "scenarios/mismatch.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

namespace rerunproof {
namespace {

std::uint64_t rows_of(const State& state, const std::string& name) {
  const auto found = state.relations.find(name);
  return found == state.relations.end() ? 0 : found->second.rows;
}

bool is_metric(const State& state, const std::string& name) {
  const auto found = state.relations.find(name);
  return found != state.relations.end() && found->second.is_metric;
}

Violation difference_in(const std::string& name, const StatePtr& expected, const StatePtr& actual) {
  const auto order = rows_of(*actual, name) <=> rows_of(*expected, name);
  const Cause cause = std::is_gt(order) ? Cause::DoubledRows : std::is_lt(order) ? Cause::LostRows : Cause::ChangedRows;
  return {.cause = cause, .relation = name, .expected = expected, .actual = actual};
}

}  // namespace

bool same_state(const State& one, const State& other) {
  return !one.unreadable && !other.unreadable && differing_relations(one, other).empty();
}

bool has_unreadable_state(const History& history) {
  return std::ranges::any_of(history.results,
                             [](const StepResult& result) { return result.after->unreadable.has_value(); });
}

std::vector<std::string> lasting_differences(const State& expected, const State& actual, const Oracle& oracle) {
  return without_staging(differing_relations(expected, actual), expected, actual, oracle);
}

std::vector<std::string> without_staging(std::vector<std::string> names, const State& expected, const State& actual,
                                         const Oracle& oracle) {
  const auto& clean = oracle.clean_run().results;
  std::erase_if(names, [&](const std::string& name) {
    const auto holds_rows = [&](const StepResult& result) {
      return rows_of(*result.before, name) > 0 || rows_of(*result.after, name) > 0;
    };
    return rows_of(expected, name) == 0 && !is_metric(actual, name) &&
           std::none_of(clean.begin(), clean.end(), holds_rows);
  });
  return names;
}

std::optional<Violation> mismatch(const StatePtr& expected, const StatePtr& actual,
                                  const std::vector<std::string>& relations) {
  if (actual->unreadable) return Violation{.cause = Cause::Unreadable, .detail = *actual->unreadable};
  if (relations.empty()) return std::nullopt;
  // Stored rows say more than a metric, and the largest table is most likely the facts.
  const auto weight = [&](const std::string& name) {
    const bool stored = !is_metric(*expected, name) && !is_metric(*actual, name);
    return std::tuple(stored, std::max(rows_of(*expected, name), rows_of(*actual, name)));
  };
  const std::string& name = *std::max_element(relations.begin(), relations.end(),
                                              [&](const auto& a, const auto& b) { return weight(a) < weight(b); });
  Violation violation = difference_in(name, expected, actual);
  for (const std::string& other : relations) {
    if (other != name) violation.others.push_back(difference_in(other, expected, actual));
  }
  return violation;
}

std::optional<Violation> mismatch(const StatePtr& expected, const StatePtr& actual) {
  return mismatch(expected, actual, differing_relations(*expected, *actual));
}

std::optional<Violation> changed_by_failure(const StepResult& result, const std::string& who, const Oracle& oracle) {
  if (result.exit.succeeded || result.exit.stage == Stage::Deliver) return std::nullopt;
  auto violation = mismatch(result.before, result.after, lasting_differences(*result.before, *result.after, oracle));
  if (!violation) return violation;
  violation->summary = who + " failed, but changed the data";
  if (violation->cause != Cause::Unreadable) violation->cause = Cause::FailedButChanged;
  return violation;
}

void explain_changes(Violation& violation, Cause cause) {
  if (violation.cause == Cause::ChangedRows) violation.cause = cause;
  for (Violation& other : violation.others) {
    if (other.cause == Cause::ChangedRows) other.cause = cause;
  }
}

std::optional<Violation> as_one(std::vector<Violation> violations) {
  if (violations.empty()) return std::nullopt;
  Violation first = std::move(violations.front());
  first.others.insert(first.others.end(), violations.begin() + 1, violations.end());
  return first;
}

std::optional<Violation> renumbering(const State& before, const State& after, const std::string& who) {
  std::vector<Violation> renumbered;
  for (const auto& [name, relation] : after.relations) {
    if (relation.rows == 0 || relation.numbering == relation_in(before, name).numbering) continue;
    renumbered.push_back({.cause = Cause::ChangedRows, .relation = name});
  }
  std::ranges::stable_sort(renumbered, std::greater(),
                           [&](const Violation& each) { return rows_of(after, each.relation); });
  std::optional<Violation> violation = as_one(std::move(renumbered));
  if (!violation) return violation;
  violation->summary = fmt::format("{} gave rows of {} other surrogate ids", who, violation->relation);
  const std::set<std::string>& surrogates = relation_in(after, violation->relation).surrogates;
  violation->columns.assign(surrogates.begin(), surrogates.end());
  violation->fix =
      "Update a row in place rather than delete it and insert it again, or derive its id from the natural key. If "
      "nothing keeps these ids, list the column under `ignore`.";
  return violation;
}

}  // namespace rerunproof

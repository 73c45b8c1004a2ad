#include "setup/volatile_guess.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/explore/volatiles.h"
#include "scenarios/records/learn/spelling.h"

namespace rerunproof {
namespace {

constexpr double kFloatTolerance = 1e-9;
constexpr std::size_t kUuidLength = 36;

struct Varying {
  std::string relation;
  std::string column;  // Empty if no column is to blame.
  Cause cause = Cause::UnstableColumn;
};

// By relation.column, or by relation.
std::map<std::string, Varying> what_varies(const CachedOracle& oracle) {
  std::map<std::string, Varying> found;
  std::set<std::string> entangled;
  for (const Violation& violation : differences_between_clean_runs(oracle)) {
    if (violation.columns.empty()) found[violation.relation] = {violation.relation};
    for (const std::string& column : violation.columns) {
      const std::string name = violation.relation + "." + column;
      found[name] = {violation.relation, column, violation.cause};
      if (violation.columns.size() > 1) entangled.insert(name);
    }
  }

  // A violation has one cause for all its columns, so each of these is judged again with the others masked.
  for (const std::string& name : entangled) {
    std::set<std::string> others = entangled;
    others.erase(name);
    found[name].cause = Cause::UnstableColumn;
    for (const Violation& violation : differences_between_clean_runs(*oracle.masked({.hidden = others}))) {
      if (violation.columns.size() == 1 && violation.relation + "." + violation.columns[0] == name)
        found[name].cause = violation.cause;
    }
  }
  return found;
}

// The digests of a column's values after the clean run.
struct Values {
  std::set<Digest> distinct;
  bool is_unique = true;      // And never NULL.
  bool are_tokens = true;     // Such as UUIDs.
  bool has_fraction = false;  // No id has one.
};

Values values_of(const CachedOracle& oracle, const Varying& varying) {
  Values values;
  oracle.scan(*oracle.clean_run().last_state(), varying.relation, [&](const auto& columns, const Row& row) {
    const auto index = static_cast<std::size_t>(std::ranges::find(columns, varying.column) - columns.begin());
    if (index == row.size()) return;
    const Cell& cell = row[index];
    const bool is_new = cell.kind != CellKind::Null && values.distinct.insert(digest_of(cell.text)).second;
    const bool is_hex =
        cell.kind == CellKind::Text && cell.text.find_first_not_of("0123456789abcdefABCDEF-") == std::string::npos;
    values.is_unique = values.is_unique && is_new;
    values.are_tokens = values.are_tokens && is_hex && cell.text.size() == kUuidLength;
    values.has_fraction = values.has_fraction || cell.kind == CellKind::Real;
  });
  return values;
}

bool is_named_like_a_key(const std::string& column) {
  return records::has_word(column, {"id", "uuid", "guid", "key", "sk", "pk"});
}

bool is_surrogate(const Varying& varying, const Values& values) {
  return !values.distinct.empty() && values.is_unique && !values.has_fraction &&
         (is_named_like_a_key(varying.column) || values.are_tokens);
}

}  // namespace

std::shared_ptr<const CachedOracle> guess_volatiles(Draft& draft, const CachedOracle& oracle) {
  Volatiles listed;
  std::vector<std::string> notes;
  for (const auto& [name, varying] : what_varies(oracle)) {
    if (varying.cause == Cause::FloatOrder) {
      draft.config.tolerance[name] = kFloatTolerance;
    } else if (varying.cause == Cause::ClockColumn) {
      draft.config.volatiles[name] = Volatility::Clock;
    } else if (!varying.column.empty() && is_surrogate(varying, values_of(oracle, varying))) {
      draft.config.volatiles[name] = Volatility::Surrogate;
    } else {
      notes.push_back(name +
                      " differs between two clean runs: unless it refers to a surrogate, it fails `determinism`.");
    }
    if (draft.config.volatiles.contains(name)) listed.names.insert(name);
  }
  if (!listed.names.empty())
    notes.emplace_back("These differed between two clean runs. Keep one here only if no result depends on its value.");
  if (!notes.empty()) draft.notes["volatile"] = notes;
  std::shared_ptr<const CachedOracle> steady = oracle.masked(listed);
  steady->require_a_change();
  return steady;
}

void guess_row_numbers(Draft& draft, const CachedOracle& oracle) {
  Scenario reversed = oracle.clean_run().scenario;
  if (reversed.steps.size() < 2) return;
  std::ranges::reverse(reversed.steps);
  const auto history = oracle.history_of(reversed);
  if (!history->succeeded()) return;
  const State& clean = *oracle.clean_run().last_state();
  for (const std::string& name : differing_relations(clean, *history->last_state())) {
    const std::vector<std::string> key = oracle.key_of(clean, name);
    if (key.size() != 1) continue;
    Volatiles masks = oracle.volatiles();
    const auto is_alike = [&] {
      const std::shared_ptr<const CachedOracle> masked = oracle.masked(masks);
      return same_rows(relation_in(*masked->clean_run().last_state(), name),
                       relation_in(*masked->history_of(reversed)->last_state(), name));
    };
    // Its references to other such keys differ too.
    for (const std::string& column : relation_in(clean, name).columns) {
      if (column != key[0] && is_named_like_a_key(column)) masks.hidden.insert(name + "." + column);
    }
    if (!is_named_like_a_key(key[0]) || is_alike()) continue;
    masks.hidden.insert(name + "." + key[0]);
    if (!is_alike()) continue;
    draft.config.volatiles[name + "." + key[0]] = Volatility::Surrogate;
    draft.notes["volatile"].push_back(name + "." + key[0] + " numbers the rows in the order in which they arrive.");
  }
}

}  // namespace rerunproof

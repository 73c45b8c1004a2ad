#include "scenarios/records/answer/lost_keys.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "scenarios/mismatch.h"
#include "scenarios/records/answer/keyed_table.h"

namespace rerunproof::records {
namespace {

// Files that are named by a date, a batch or a number are read together, since a row may rightly be in any of them.
std::map<std::string, Names> families_in(const History& reference, const State& actual, const Oracle& oracle) {
  std::map<std::string, Names> families;
  for (const std::string& name : key_places_of(oracle)->relations_in(*reference.last_state(), actual)) {
    std::string family = name;
    for (const Batch& batch : reference.scenario.batches) family = with_other_id(family, batch.id, "").value_or(family);
    std::erase_if(family, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    families[family].push_back(name);
  }
  return families;
}

}  // namespace

std::vector<LostKeys> lost_keys(const History& reference, const StatePtr& actual, const Oracle& oracle) {
  const StatePtr& expected = reference.last_state();
  if (actual->unreadable || expected->unreadable || same_state(*expected, *actual)) return {};
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  Answer answer(*profile);
  answer.add_published(reference, reference.results.size() - 1, oracle);
  const auto keys_missing = [&](const KeyedTable& from, const KeyedTable& in) {
    std::set<std::string> missing;
    for (const auto& [plain, key] : answer.keys()) {
      if (key.sent.size() == 1 && !key.was_gone && from.rows.contains(plain) && !in.rows.contains(plain))
        missing.insert(plain);
    }
    return missing;
  };
  std::vector<LostKeys> found;
  for (const auto& [family, members] : families_in(reference, *actual, oracle)) {
    const KeyedTable wanted = read_keyed_table(*expected, members, oracle);
    std::set<std::string> lost = keys_missing(wanted, read_keyed_table(*actual, members, oracle));
    const auto drops_keys = [&, &members = members](const StepResult& result) {
      return !keys_missing(read_keyed_table(*result.before, members, oracle), wanted).empty();
    };
    if (lost.empty() || std::ranges::any_of(reference.results, drops_keys)) continue;
    const auto holds_one = [&](const std::string& name) {
      return read_keyed_table(*expected, {name}, oracle).rows.contains(*lost.begin());
    };
    const std::string& relation = *std::ranges::find_if(members, holds_one);
    found.push_back({lost.size(),
                     {.cause = Cause::LostRows,
                      .relation = relation,
                      .expected = expected,
                      .actual = actual,
                      .row_filter = rows_by_key(wanted.key, lost, true, oracle)}});
  }
  return found;
}

}  // namespace rerunproof::records

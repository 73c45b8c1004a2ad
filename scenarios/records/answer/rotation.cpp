#include "scenarios/records/answer/rotation.h"

#include <algorithm>
#include <set>

#include "scenarios/records/answer/keyed_table.h"

namespace rerunproof::records {

std::optional<Experiment> rotation(const Oracle& oracle) {
  const Config& config = oracle.config();
  if (!config.deliver || config.deliver_converts || config.batches.size() < 2) return std::nullopt;
  Scenario scenario = oracle.clean_run().scenario;
  scenario.steps.back().rotates = true;
  if (!oracle.history_of(scenario)->fired()) return std::nullopt;
  return Experiment{.scenario = std::move(scenario), .shapes = {{"input rotated", 1}}};
}

Judgement judge_rotation(const History& history, const Oracle& oracle) {
  const StepResult& result = history.results.back();
  const auto clean = oracle.clean(history.scenario.batches);
  if (!clean->succeeded() || !result.exit.succeeded || result.after->unreadable)
    return not_judged("the pipeline does not take a rotated input");
  const StatePtr& expected = clean->last_state();
  // Any other file may stand for a table, which nobody rotates. A pipeline may then count on its growing.
  const bool is_log = std::ranges::any_of(result.rotated, [](const std::string& path) {
    return has_word(path, {"log", "logs"});
  });
  for (const std::string& name : key_places_of(oracle)->relations_in(*expected, *expected)) {
    const KeyedTable wanted = read_keyed_table(*expected, {name}, oracle);
    const KeyedTable before = read_keyed_table(*result.before, {name}, oracle);
    const KeyedTable after = read_keyed_table(*result.after, {name}, oracle);
    std::set<std::string> doubled, skipped;
    for (const auto& [key, rows] : wanted.rows) {
      if (after.rows_of(key).size() > rows.size()) doubled.insert(key);
      if (is_log && !before.rows.contains(key) && !after.rows.contains(key)) skipped.insert(key);
    }
    if (doubled.empty() && skipped.empty()) continue;
    const bool reads_again = !doubled.empty();
    return violated({.rule = "rebatch",
                     .step = history.results.size() - 1,
                     .cause = reads_again ? Cause::DoubledRows : Cause::LostRows,
                     .summary = reads_again ? "After an input was rotated, its records were loaded again"
                                            : "After a log was rotated, the new file's records were not loaded",
                     .fix = "Know a file by its content, such as its first line, and not by its name. Keep its "
                            "position when it is renamed, and start a new file from its beginning.",
                     .relation = name,
                     .expected = expected,
                     .actual = result.after,
                     .row_filter = rows_by_key(wanted.key, reads_again ? doubled : skipped, true, oracle)});
  }
  return held();
}

}  // namespace rerunproof::records

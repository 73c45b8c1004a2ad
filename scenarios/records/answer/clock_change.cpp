#include "scenarios/records/answer/clock_change.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/narration.h"
#include "scenarios/records/answer/keyed_table.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::records {
namespace {

constexpr std::size_t kKeysShown = 5;

// How the rows of a relation differ from one for each key that was generated with a single record.
RowDiff departure_from_one_row(const History& history, const std::string& relation, const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  Answer answer(*profile);
  answer.add_published(history, history.results.size() - 1, oracle);
  const KeyedTable table = read_keyed_table(*history.last_state(), {relation}, oracle);
  RowDiff diff{.columns = table.key, .key = table.key};
  for (const auto& [plain, key] : answer.keys()) {
    const std::size_t rows = table.rows_of(plain).size();
    if (key.sent.size() > 1 || key.winner().batch < profile->batches.size() || rows == 1) continue;
    rows == 0 ? ++diff.missing : diff.extra += rows - 1;
    if (diff.samples.size() == kKeysShown || table.key.empty()) continue;
    Row cells;
    for (const std::size_t index : profile->key) cells.push_back({CellKind::Text, (*key.winner().values)[index].text});
    diff.samples.push_back(rows == 0 ? RowChange{.expected = cells} : RowChange{.actual = cells, .times = rows - 1});
  }
  return diff;
}

}  // namespace

std::vector<Experiment> clock_change_experiments(const Oracle& oracle, const PlanOptions& options) {
  const Config& config = oracle.config();
  if (!config.records || config.records->has_model) return {};
  std::vector<Experiment> experiments;
  try {
    const Source source = source_for(oracle);
    for (const ClockNight& night : clock_nights(source, options.light)) {
      Scenario scenario = clean_scenario(after_samples(config, batches_of(*source.profile, night.draft)));
      scenario.reference = after_samples(config, batches_of(*source.profile, night.week_later));
      experiments.push_back(
          {.scenario = std::move(scenario), .shapes = {{fmt::format("night when the clocks {}", night.words), 1}}});
    }
  } catch (const CannotGenerate&) {
    return {};
  }
  return experiments;
}

Judgement judge_clock_change(const History& history, const Oracle& oracle) {
  const auto ordinary = [&] { return oracle.clean(history.scenario.reference); };
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const Exit& exit = history.results[step].exit;
    if (exit.succeeded) continue;
    // A local time that comes twice may rightly be refused.
    if (has_local_times(*profile_of(oracle)) || !ordinary()->succeeded())
      return not_judged("the pipeline does not take batches for a night on which the clocks change");
    return violated(
        {.rule = "clock",
         .step = step,
         .cause = Cause::ClockChange,
         .summary = fmt::format(
             "A batch for the night on which the clocks change failed ({}), though one for a week later loads",
             describe(exit))});
  }
  const State& state = *history.last_state();
  if (state.unreadable) return not_judged("a target could not be read");
  const State& start = *oracle.clean_run().last_state();
  for (const std::string& name : key_places_of(oracle)->relations_in(start, start)) {
    if (same_rows(relation_in(start, name), relation_in(state, name))) continue;
    const RowDiff diff = departure_from_one_row(history, name, oracle);
    if (diff.missing + diff.extra == 0 || !ordinary()->succeeded()) continue;
    if (const RowDiff usual = departure_from_one_row(*ordinary(), name, oracle); usual.missing + usual.extra > 0)
      continue;
    return violated({.rule = "clock",
                     .step = history.results.size() - 1,
                     .cause = Cause::ClockChange,
                     .summary = "On the night when the clocks change, records do not load as they do a week later",
                     .relation = name,
                     .diff = diff});
  }
  return held();
}

}  // namespace rerunproof::records

#include "engine/explore/cached_oracle.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "engine/explore/point_selection.h"
#include "scenarios/narration.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

constexpr std::chrono::milliseconds kSlowRun{1500};

ReadOptions masking(ReadOptions reading, const Config& config, const Volatiles& volatiles) {
  reading.masked = volatiles.hidden;
  reading.varying = volatiles.names;
  for (const auto& [name, reason] : config.ignore) reading.masked.insert(name);
  return reading;
}

bool has_values(const Relation& relation) {
  return std::ranges::any_of(relation.columns, [&](const std::string& column) {
    return !relation.clocks.contains(column) && !relation.surrogates.contains(column);
  });
}

// Nothing if any step is more than a plain run.
std::optional<Digest> clean_key(const Scenario& scenario) {
  DigestBuilder key;
  for (const Batch& batch : scenario.batches) key.add(digest_of(batch)).add(batch.at ? format_instant(*batch.at) : "");
  for (const Step& step : scenario.steps) {
    if (step != Step{.batch = step.batch}) return std::nullopt;
    key.add(step.batch);
  }
  key.add(scenario.records);
  return scenario.reference.empty() ? std::optional(key.add(scenario.apart ? 1U : 0U).finish()) : std::nullopt;
}

void require_success(const Trace& clean, const RunNotes& notes) {
  for (std::size_t step = 0; step < clean.steps.size(); ++step) {
    const Exit& exit = clean.steps[step].result.exit;
    if (exit.succeeded) continue;
    const std::string which = clean.scenario.batches.size() == 1 ? "" : " of batch " + clean.scenario.batches[step].id;
    const char* remedy = clean.scenario.apart ? "Look for something that the first run changed and the harness cannot "
                                                "reset, such as a server, and make it a target."
                                              : "Make the command succeed when you run it by hand in a copy of the "
                                                "folder. If that status means success, add it to `ok_exit`.";
    throw FailedRun(
        fmt::format("the {}clean run{} failed ({})", clean.scenario.apart ? "second " : "", which, describe(exit)),
        exit.output, notes, remedy_for(exit, remedy));
  }
}

// Passes on those rows and columns that a violation's diff is about.
RowVisitor narrowed(const Violation& violation, const RowVisitor& visit) {
  return
      [&violation, &visit, seen_columns = Names(), seen_cells = Row()](const Names& columns, const Row& row) mutable {
        const Names& unseen = violation.unseen_columns;
        if (violation.row_filter && !violation.row_filter(columns, row)) return;
        if (unseen.empty()) return visit(columns, row);
        seen_columns.clear();
        seen_cells.clear();
        for (std::size_t i = 0; i < columns.size(); ++i) {
          if (std::find(unseen.begin(), unseen.end(), columns[i]) != unseen.end()) continue;
          seen_columns.push_back(columns[i]);
          seen_cells.push_back(row[i]);
        }
        visit(seen_columns, seen_cells);
      };
}

}  // namespace

CachedOracle::CachedOracle(Executor& executor, Policy policy, const Volatiles& volatiles)
    : states_(std::make_shared<StateCache>(executor, masking({}, executor.snapshot().config, volatiles))),
      volatiles_(volatiles) {
  runs_ = std::make_shared<RunCache>(executor, policy, states_, false);
  clean_ = run_cleanly(*runs_, true);
  // Queries need the tables that other states lack, and surrogates must be the same columns in every state.
  const WorldPtr& last = clean_->first.steps.back().after;
  const auto has_surrogates = [](const auto& entry) { return !entry.second.surrogates.empty(); };
  if (!config().metrics.empty() || !config().watermark.empty() || !config().expect.empty() ||
      std::ranges::any_of(states_->state_of(last, runs_->equivalence())->relations, has_surrogates)) {
    ReadOptions reading = states_->reading();
    reading.schema = executor.schema(*last);
    runs_->use(states_ = std::make_shared<StateCache>(executor, std::move(reading)));
  }
  read_clean_run();
}

CachedOracle::CachedOracle(std::shared_ptr<RunCache> runs, std::shared_ptr<StateCache> states,
                           std::shared_ptr<CleanRuns> clean, Volatiles volatiles)
    : runs_(std::move(runs)), states_(std::move(states)), clean_(std::move(clean)), volatiles_(std::move(volatiles)) {
  read_clean_run();
}

std::shared_ptr<const CachedOracle> CachedOracle::masked(const Volatiles& volatiles) const {
  auto states = std::make_shared<StateCache>(runs_->executor(), masking(states_->reading(), config(), volatiles));
  return std::shared_ptr<const CachedOracle>(new CachedOracle(runs_, std::move(states), clean_, volatiles));
}

std::shared_ptr<const CachedOracle> CachedOracle::fresh(bool adopts_second_run) const {
  const auto runs = std::make_shared<RunCache>(runs_->executor(), Policy::Exact, states_, true);
  runs->adopt(*runs_, adopts_second_run);
  return std::shared_ptr<const CachedOracle>(new CachedOracle(runs, states_, run_cleanly(*runs, false), volatiles_));
}

std::shared_ptr<CachedOracle::CleanRuns> CachedOracle::run_cleanly(RunCache& runs, bool sweeps_follow) {
  auto clean = std::make_shared<CleanRuns>();
  const Scenario scenario = clean_scenario(sample_batches(runs.snapshot().config));
  const RunnerOptions options{.lists_data_files = true, .swept_steps = sweeps_follow ? scenario.steps.size() : 0};
  clean->first = ScenarioRunner(runs, scenario, options).finish();
  clean->ended = std::chrono::steady_clock::now();
  require_success(clean->first, runs.executor().notes());
  return clean;
}

void CachedOracle::read_clean_run() {
  clean_run_ = std::make_shared<History>(history_of(clean_->first));
  for (const StepResult& result : clean_run_->results) {
    for (const StatePtr& state : {result.after, result.before}) {
      if (state->unreadable) {
        throw Doubt("in the clean run a target cannot be read: " + *state->unreadable,
                    "Check the kind and the path of that entry in `targets`, and any query that reads it.");
      }
    }
  }
}

Trace CachedOracle::trace_of(const Scenario& scenario, RunnerOptions options) const {
  if (!scenario.apart) return ScenarioRunner(*runs_, scenario, options).finish();
  const auto play = [&] {
    std::this_thread::sleep_until(clean_->ended + snapshot().pause);
    Trace trace = ScenarioRunner(*runs_, scenario).finish();
    require_success(trace, runs().executor().notes());
    return trace;
  };
  const std::optional<Digest> key = clean_key(scenario);
  return key ? clean_->apart.get(*key, play) : play();
}

History CachedOracle::history_of(const Trace& trace) const {
  return rerunproof::history_of(trace, *states_, runs_->equivalence());
}

std::shared_ptr<const History> CachedOracle::history_of(const Scenario& scenario) const {
  const auto play = [&] { return std::make_shared<const History>(history_of(trace_of(scenario))); };
  const std::optional<Digest> key = clean_key(scenario);
  return key ? clean_histories_.get(*key, play) : play();
}

bool CachedOracle::any_kill(const Scenario& scenario, const std::function<bool(const StepResult&)>& holds) const {
  const Fault kill = {FaultKind::Kill, Aim::Everywhere};
  Scenario killed = scenario;
  killed.steps.back().fault = kill;
  ScenarioRunner runner(*runs_, std::move(killed));
  if (runner.run_to_sweep() == nullptr) return false;
  const SelectionContext context{[this](const WorldPtr& world) { return outline_of(world); }};
  std::set<std::uint64_t> groups;
  return std::ranges::any_of(select_points(kill, runner.recordings(), {}, context).chosen,
                             [&](const SelectedPoint& at) {
                               return groups.insert(at.group).second &&
                                      holds(history_of(ScenarioRunner(runner).finish(at.point)).results.back());
                             });
}

Digest CachedOracle::outline_of(const WorldPtr& world) const {
  return Equivalence::outline_of(*world, *states_->state_of(world, runs_->equivalence()), states_->has_masks());
}

Digest CachedOracle::rows_of(const WorldPtr& world) const {
  const StatePtr state = states_->state_of(world, runs_->equivalence());
  DigestBuilder rows;
  for (const auto& [name, relation] : state->relations) rows.add(name).add(relation.digest);
  return rows.finish();
}

void CachedOracle::scan(const State& state, const std::string& relation, const RowVisitor& visit) const {
  runs_->executor().scan(*states_->world_of(state), relation, states_->reading(), visit, {});
}

Names CachedOracle::key_of(const State& state, const std::string& relation) const {
  return runs_->executor().key_of(*states_->world_of(state), relation);
}

RowSource CachedOracle::rows_for(const Violation& violation, const StatePtr& state, const RowSieve& sieve) const {
  return [this, &violation, state, sieve](const RowVisitor& visit) {
    runs_->executor().scan(*states_->world_of(*state), violation.relation, states_->reading(),
                           narrowed(violation, visit), sieve);
  };
}

Files CachedOracle::sample_files(const std::string& id, std::uint64_t limit) const {
  return snapshot().inputs.sample_files(id, limit);
}

Duration CachedOracle::quickest_batch() const {
  return std::ranges::min(clean_->first.steps, {}, &StepTrace::processor_time).processor_time;
}

Depth depth_for(const CachedOracle& oracle) { return oracle.quickest_batch() >= kSlowRun ? Depth::Light : Depth::Full; }

void CachedOracle::require_a_change() const {
  bool changes_masked_data = false;
  for (const StepResult& result : clean_run_->results) {
    for (const std::string& name : differing_relations(*result.before, *result.after)) {
      const auto relation = result.after->relations.find(name);
      if (relation == result.after->relations.end() || has_values(relation->second)) return;
    }
    changes_masked_data |= result.before->whole != result.after->whole && states_->has_masks();
  }
  throw FailedRun(
      changes_masked_data
          ? "the clean run changes only what is ignored or volatile, so nothing is left to compare"
          : "the clean run changes no rows in any target; check the target's path, and that it does not hold "
            "this batch already",
      clean_run_->results.back().exit.output, runs().executor().notes(),
      changes_masked_data ? "Take the data that matters out of `ignore` and `volatile`."
                          : "Point `targets` at what the pipeline writes, and start from a folder that does not hold "
                            "the batch yet. `rerunproof init` can find the targets.");
}

RowDiff CachedOracle::diff_of(const Violation& violation) const {
  if (violation.diff) return *violation.diff;
  if (violation.relation.empty() || !violation.expected || !violation.actual) return {};
  DiffOptions options;
  if (Names key = key_of(*violation.expected, violation.relation); !key.empty()) options.keys.push_back(std::move(key));
  for (const RecordsSpec& spec : all_records(config())) options.keys.push_back(spec.key);
  const Relation& expected = relation_in(*violation.expected, violation.relation);
  // All the values of such a column read the same, so it cannot tell rows apart.
  std::erase_if(options.keys, [&](const Names& key) {
    return std::ranges::any_of(key, [&](const std::string& column) { return expected.surrogates.contains(column); });
  });
  // With no key, the columns that agree pair the rows of two clean runs.
  if (!violation.columns.empty()) {
    Names others = expected.columns;
    std::erase_if(others, [&](const std::string& name) {
      return std::count(violation.columns.begin(), violation.columns.end(), name) > 0;
    });
    if (!others.empty()) options.keys.push_back(std::move(others));
  }
  const Relation& actual = relation_in(*violation.actual, violation.relation);
  options.tolerance = (expected.rows > 0 ? expected : actual).tolerance;
  const RowSieve sieve = violation.unseen_columns.empty() ? sieve_for(expected, actual) : RowSieve();
  if (sieve) options.sieved_columns = expected.columns;
  return diff_rows(rows_for(violation, violation.expected, sieve), rows_for(violation, violation.actual, sieve),
                   options);
}

}  // namespace rerunproof

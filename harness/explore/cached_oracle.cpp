#include "explore/cached_oracle.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "scenarios/narration.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

// Over a second, so that a clock read in whole seconds must have moved.
constexpr std::chrono::milliseconds kApart{1100};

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
  return scenario.reference.empty() ? std::optional(key.add(scenario.apart ? 1U : 0U).finish()) : std::nullopt;
}

void require_success(const Trace& clean) {
  for (std::size_t step = 0; step < clean.steps.size(); ++step) {
    const Exit& exit = clean.steps[step].result.exit;
    if (exit.succeeded) continue;
    const std::string which = clean.scenario.batches.size() == 1 ? "" : " of batch " + clean.scenario.batches[step].id;
    throw FailedRun(
        fmt::format("the {}clean run{} failed ({})", clean.scenario.apart ? "second " : "", which, describe(exit)),
        exit.output);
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

CachedOracle::CachedOracle(WorkerPool& pool, RunCache::Mode mode, const Volatiles& volatiles)
    : runs_(pool, mode, masking({}, pool.config(), volatiles)) {
  run_cleanly();
}

CachedOracle::CachedOracle(const CachedOracle& first, const Volatiles& volatiles, bool adopts_second_run)
    : runs_(first.runs_, masking(first.runs_.reading(), first.config(), volatiles), adopts_second_run) {
  run_cleanly();
}

void CachedOracle::run_cleanly() {
  clean_trace_ = perform(runs_, clean_scenario(sample_batches(config())), true);
  apart_from_ = std::chrono::steady_clock::now() + kApart;
  require_success(clean_trace_);
  note_speed(clean_trace_);
  if (!runs_.reading().schema) {
    ReadOptions reading = runs_.reading();
    look_into(runs_.pool(), *clean_trace_.steps.back().after, reading,
              [&](TargetSet& targets, const auto& copy, const ReadOptions& /*options*/) {
                reading.schema = targets.schema(copy);
              });
    runs_.read_with(std::move(reading));
  }
  clean_run_ = std::make_shared<History>(rerunproof::history_of(runs_, clean_trace_));
  for (const StepResult& result : clean_run_->results) {
    for (const StatePtr& state : {result.after, result.before}) {
      if (state->unreadable) throw Doubt("in the clean run a target cannot be read: " + *state->unreadable);
    }
  }
}

std::shared_ptr<const Trace> CachedOracle::perform_apart(const Scenario& scenario) const {
  const auto play = [&] {
    std::this_thread::sleep_until(apart_from_);
    auto trace = std::make_shared<const Trace>(perform(runs_, scenario));
    require_success(*trace);
    note_speed(*trace);
    return trace;
  };
  const std::optional<Digest> key = clean_key(scenario);
  return key ? traces_apart_.get(*key, play) : play();
}

std::shared_ptr<const History> CachedOracle::history_of(const Scenario& scenario) const {
  const auto play = [&] {
    const Trace trace = scenario.apart ? *perform_apart(scenario) : perform(runs_, scenario);
    if (!trace.is_whole()) throw std::logic_error("a scenario was played before its fault had a point");
    return std::make_shared<const History>(rerunproof::history_of(runs_, trace));
  };
  const std::optional<Digest> key = clean_key(scenario);
  return key ? clean_histories_.get(*key, play) : play();
}

void CachedOracle::scan(const State& state, const std::string& relation, const RowVisitor& visit) const {
  look_into(runs_.pool(), *runs_.world_of(state), runs_.reading(),
            [&](TargetSet& targets, const auto& copy, const ReadOptions& reading) {
              targets.scan(copy, relation, reading, visit);
            });
}

RowSource CachedOracle::rows_for(const Violation& violation, const StatePtr& state, const RowSieve& sieve) const {
  return [this, &violation, state, sieve](const RowVisitor& visit) {
    look_into(runs_.pool(), *runs_.world_of(*state), runs_.reading(),
              [&](TargetSet& targets, const auto& copy, const ReadOptions& reading) {
                targets.scan(copy, violation.relation, reading, narrowed(violation, visit), sieve);
              });
  };
}

void CachedOracle::note_speed(const Trace& clean) const {
  for (const StepTrace& moment : clean.steps) quickest_batch_ = std::min(quickest_batch_.load(), moment.took);
}

Files CachedOracle::sample_files(const std::string& id, std::uint64_t limit) const {
  return runs_.pool().inputs().sample_files(id, limit);
}

void CachedOracle::require_a_change() const {
  const ReadOptions& reading = runs_.reading();
  const bool has_masks = !reading.masked.empty() || !reading.varying.empty() || !config().volatiles.empty();
  bool changes_masked_data = false;
  for (const StepResult& result : clean_run_->results) {
    for (const std::string& name : differing_relations(*result.before, *result.after)) {
      const auto relation = result.after->relations.find(name);
      if (relation == result.after->relations.end() || has_values(relation->second)) return;
    }
    changes_masked_data |= result.before->whole != result.after->whole && has_masks;
  }
  throw FailedRun(
      changes_masked_data
          ? "the clean run changes only what is ignored or volatile, so nothing is left to compare"
          : "the clean run changes no rows in any target; check the target's path, and that it does not hold "
            "this batch already",
      clean_run_->results.back().exit.output);
}

void CachedOracle::mask(const Volatiles& volatiles) {
  runs_.read_with(masking(runs_.reading(), config(), volatiles));
  clean_histories_.clear();
  clean_run_ = std::make_shared<History>(rerunproof::history_of(runs_, clean_trace_));
}

RowDiff CachedOracle::diff_of(const Violation& violation) const {
  if (violation.diff) return *violation.diff;
  if (violation.relation.empty() || !violation.expected || !violation.actual) return {};
  DiffOptions options;
  look_into(runs_.pool(), *runs_.world_of(*violation.expected), runs_.reading(),
            [&](TargetSet& targets, const auto& copy, const ReadOptions& /*reading*/) {
              if (Names key = targets.key_of(copy, violation.relation); !key.empty())
                options.keys.push_back(std::move(key));
            });
  if (config().records) options.keys.push_back(config().records->key);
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

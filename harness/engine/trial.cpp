#include "engine/trial.h"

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

void require_success(const Performance& clean) {
  for (std::size_t step = 0; step < clean.moments.size(); ++step) {
    const Exit& exit = clean.moments[step].result.exit;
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

Trial::Trial(Site& site, Session::Mode mode, const Volatiles& volatiles)
    : session_(site, mode, masking({}, site.config(), volatiles)) {
  run_cleanly();
}

Trial::Trial(const Trial& first, const Volatiles& volatiles, bool adopts_second_run)
    : session_(first.session_, masking(first.session_.reading(), first.config(), volatiles), adopts_second_run) {
  run_cleanly();
}

void Trial::run_cleanly() {
  clean_performance_ = perform(session_, clean_scenario(sample_batches(config())), true);
  apart_from_ = std::chrono::steady_clock::now() + kApart;
  require_success(clean_performance_);
  note_speed(clean_performance_);
  if (!session_.reading().schema) {
    ReadOptions reading = session_.reading();
    look_into(session_.site(), *clean_performance_.moments.back().after, reading,
              [&](TargetSet& targets, const auto& copy, const ReadOptions& /*options*/) {
                reading.schema = targets.schema(copy);
              });
    session_.read_with(std::move(reading));
  }
  clean_run_ = std::make_shared<History>(rerunproof::history_of(session_, clean_performance_));
  for (const StepResult& result : clean_run_->results) {
    for (const StatePtr& state : {result.after, result.before}) {
      if (state->unreadable) throw Doubt("in the clean run a target cannot be read: " + *state->unreadable);
    }
  }
}

std::shared_ptr<const Performance> Trial::perform_apart(const Scenario& scenario) const {
  const auto play = [&] {
    std::this_thread::sleep_until(apart_from_);
    auto performance = std::make_shared<const Performance>(perform(session_, scenario));
    require_success(*performance);
    note_speed(*performance);
    return performance;
  };
  const std::optional<Digest> key = clean_key(scenario);
  return key ? performances_apart_.get(*key, play) : play();
}

std::shared_ptr<const History> Trial::history_of(const Scenario& scenario) const {
  const auto play = [&] {
    const Performance performance = scenario.apart ? *perform_apart(scenario) : perform(session_, scenario);
    if (!performance.is_whole()) throw std::logic_error("a scenario was played before its fault had a point");
    return std::make_shared<const History>(rerunproof::history_of(session_, performance));
  };
  const std::optional<Digest> key = clean_key(scenario);
  return key ? clean_histories_.get(*key, play) : play();
}

void Trial::scan(const State& state, const std::string& relation, const RowVisitor& visit) const {
  look_into(session_.site(), *session_.world_of(state), session_.reading(),
            [&](TargetSet& targets, const auto& copy, const ReadOptions& reading) {
              targets.scan(copy, relation, reading, visit);
            });
}

RowSource Trial::rows_for(const Violation& violation, const StatePtr& state, const RowSieve& sieve) const {
  return [this, &violation, state, sieve](const RowVisitor& visit) {
    look_into(session_.site(), *session_.world_of(*state), session_.reading(),
              [&](TargetSet& targets, const auto& copy, const ReadOptions& reading) {
                targets.scan(copy, violation.relation, reading, narrowed(violation, visit), sieve);
              });
  };
}

void Trial::note_speed(const Performance& clean) const {
  for (const Moment& moment : clean.moments) quickest_batch_ = std::min(quickest_batch_.load(), moment.took);
}

Files Trial::sample_files(const std::string& id, std::uint64_t limit) const {
  return session_.site().inputs().sample_files(id, limit);
}

void Trial::require_a_change() const {
  const ReadOptions& reading = session_.reading();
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

void Trial::mask(const Volatiles& volatiles) {
  session_.read_with(masking(session_.reading(), config(), volatiles));
  clean_histories_.clear();
  clean_run_ = std::make_shared<History>(rerunproof::history_of(session_, clean_performance_));
}

RowDiff Trial::diff_of(const Violation& violation) const {
  if (violation.diff) return *violation.diff;
  if (violation.relation.empty() || !violation.expected || !violation.actual) return {};
  DiffOptions options;
  look_into(session_.site(), *session_.world_of(*violation.expected), session_.reading(),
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

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "scenarios/mismatch.h"
#include "scenarios/records/answer/keyed_table.h"
#include "scenarios/records/answer/lost_keys.h"
#include "scenarios/records/each_records.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/source.h"

namespace rerunproof::checks {
namespace {
using namespace records;

using Drift = std::function<void(Table&)>;

constexpr std::size_t kMostDropped = 8;
constexpr std::size_t kLightDropped = 1;

constexpr const char* kAddedValue = "new";
constexpr const char* kGainsAField = "gains a field in its last record";

std::string added_name(const Profile& profile) {
  std::string name = "added_column";
  while (find_column(profile.samples.columns, name)) name += "_2";
  return name;
}

enum class AddedTo { All, Middle, Last };

Drift adding(const Profile& profile, AddedTo whom = AddedTo::All) {
  return [name = added_name(profile), whom](Table& table) {
    table.columns.push_back(name);
    const RecordValue value{
        table.dialect.format == Format::Delimited ? RecordValue::Kind::Bare : RecordValue::Kind::Quoted, kAddedValue};
    const std::size_t count = table.records.size();
    const std::size_t chosen = whom == AddedTo::Last ? count - 1 : count / 2;
    for (std::size_t i = 0; i < count; ++i)
      table.records[i].values.push_back(whom == AddedTo::All || i == chosen ? value : RecordValue());
  };
}

// The first relation that has taken in the added column, with its value.
std::optional<std::string> relation_with_added(const State& state, const Profile& profile, const Oracle& oracle) {
  for (const std::string& name : key_places_of(oracle)->relations_in(state, state)) {
    const std::optional<std::size_t> column = find_column(relation_in(state, name).columns, added_name(profile));
    if (!column) continue;
    bool is_filled = false;
    oracle.scan(state, name, [&](const Names& columns, const Row& row) {
      const auto cell = places_of({relation_in(state, name).columns[*column]}, columns);
      is_filled = is_filled || (cell && row[cell->front()].text == kAddedValue);
    });
    if (is_filled) return name;
  }
  return std::nullopt;
}

// Whatever a pipeline does with a new field, the records before and after the one that has it must load.
void add_field_in_mid_batch(Plan& plan, const Source& source, const Config& config) {
  const Profile& profile = *source.profile;
  const DraftBatch draft = admissible(profile, {ordinary_batch(profile, 1, kFewRecords)}).front();
  Experiment experiment{
      .scenario = clean_scenario(after_samples(config, {batch_of(profile, draft, adding(profile, AddedTo::Middle))})),
      .shapes = {{"field first seen in mid-batch", 1}}};
  experiment.scenario.reference = after_samples(config, {batch_of(profile, draft)});
  plan.experiments.push_back(std::move(experiment));
}

// A pipeline that takes in a new field must do so too where only the last record of a large batch has it.
void add_late_field(Plan& plan, const Source& source, const Oracle& oracle) {
  const Config& config = oracle.config();
  const Profile& profile = *source.profile;
  if (!allows_directed(source, config, kPastThousand)) return;
  const auto added = oracle.clean(plan.experiments.front().scenario.batches);
  if (!added->succeeded() || !relation_with_added(*added->last_state(), profile, oracle)) return;
  Source plain = source;
  plain.features.clear();
  plan.experiments.push_back(sized_experiment(kPastThousand, [plain, &config](int count) {
    const DraftBatch large = large_batch(plain, count);
    const auto with = [&](AddedTo whom) {
      return after_samples(config, {batch_of(*plain.profile, large, adding(*plain.profile, whom))});
    };
    Experiment experiment{.scenario = clean_scenario(with(AddedTo::Last)),
                          .shapes = {{"field first seen in mid-batch", 1}}};
    experiment.scenario.reference = with(AddedTo::All);
    return experiment;
  }));
}

Drift dropping(const std::string& name) {
  return [name](Table& table) {
    const std::optional<std::size_t> column = find_column(table.columns, name);
    if (!column) return;
    table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(*column));
    for (Record& record : table.records)
      record.values.erase(record.values.begin() + static_cast<std::ptrdiff_t>(*column));
  };
}

// A column added at the end, and each ordinary one dropped: first those that a pipeline is likeliest to do without.
std::vector<Drift> drifts_for(const Profile& profile, const PlanOptions& options) {
  std::vector<const ColumnProfile*> droppable;
  for (std::size_t index = profile.columns.size(); index-- > 0;) {
    const ColumnProfile& column = profile.columns[index];
    const bool is_named = column.in_key || index == profile.version || index == profile.partition ||
                          column.role == ColumnProfile::Role::TieBreaker;
    if (!is_named) droppable.push_back(&column);
  }
  std::stable_partition(droppable.begin(), droppable.end(),
                        [](const ColumnProfile* column) { return column->nullable; });
  if (!options.exhaustive) droppable.resize(std::min(droppable.size(), options.light ? kLightDropped : kMostDropped));
  std::vector<Drift> drifts{adding(profile)};
  for (const ColumnProfile* column : droppable) drifts.push_back(dropping(column->name));
  return drifts;
}

std::optional<Unmet> needs_of_schema_drift(const Config& config, const Abilities& abilities) {
  if (cut_delivers(config)) return Unmet{"`cut` delivers to a source whose columns stay as they are"};
  return needs_records(config, abilities);
}

Plan plan_schema_drift(const Oracle& oracle, const PlanOptions& options) {
  return plan_or_skip([&]() -> Plan {
    const Config& config = oracle.config();
    if (config.records->whole) return {.unmet = Unmet{"a whole batch has every key, so none has to stay as it was"}};
    const Source source = source_for(oracle);
    const std::shared_ptr<const Profile> profile = source.profile;
    Plan plan{.unmet = needs_keyed_relation(oracle)};
    if (plan.unmet) return plan;
    // The second batch goes back to the old columns, which is drift too.
    const DraftSeries draft{ordinary_batch(*profile, 1, 2), ordinary_batch(*profile, 2, 2)};
    for (const Drift& drift : drifts_for(*profile, options)) {
      const auto convert = [&config, profile, drift](const DraftSeries& some) {
        std::vector<Batch> batches = batches_of(*profile, some);
        const std::vector<Batch> reference = after_samples(config, batches);
        batches.front() = batch_of(*profile, some.front(), drift);
        Experiment experiment{.scenario = clean_scenario(after_samples(config, batches))};
        experiment.scenario.reference = reference;
        return experiment;
      };
      plan.experiments.push_back(shrinkable_experiment(profile, draft, convert));
    }
    if (profile->samples.parts.begin()->second.dialect.format == Format::Delimited || !allows_directed(source, config))
      return plan;
    add_field_in_mid_batch(plan, source, config);
    add_late_field(plan, source, oracle);
    return plan;
  });
}

// "adds a column" or "drops the column x".
std::string drift_between(const Batch& plain, const Batch& drifted, const Config& config) {
  for (const auto& [path, content] : drifted.files) {
    const auto original = plain.files.find(path);
    if (original == plain.files.end() || original->second == content || (!path.empty() && path == config.manifest))
      continue;
    const auto before = read_table(plain.input + path, original->second, config.records->key);
    const auto after = read_table(plain.input + path, content, config.records->key);
    if (!before || !after) continue;
    for (const std::string& name : after->columns) {
      if (!find_column(before->columns, name)) return "adds a column";
    }
    for (const std::string& name : before->columns) {
      if (!find_column(after->columns, name)) return "drops the column " + name;
    }
    return kGainsAField;
  }
  return "has other columns";
}

// The keys that were there before must be as they would have been without the drift, in the columns that they had.
std::optional<Violation> harm_to_old_keys(const std::shared_ptr<const Profile>& profile, const History& history,
                                          const StatePtr& expected, const StatePtr& actual, const Oracle& oracle) {
  if (actual->unreadable) return mismatch(expected, actual);
  const State& start = *oracle.clean_run().last_state();
  std::vector<Violation> harmed;
  for (const std::string& name : key_places_of(oracle)->relations_in(start, start)) {
    if (same_rows(relation_in(*expected, name), relation_in(*actual, name))) continue;
    const KeyedTable old = read_keyed_table(start, {name}, oracle);
    std::set<std::string> old_keys;
    for (const auto& entry : old.rows) old_keys.insert(entry.first);
    const RowFilter is_old = rows_by_key(old.key, std::move(old_keys), true, oracle);
    Names unseen = loading_columns(*profile, history.scenario.batches, *expected, name, oracle);
    for (const std::string& column : relation_in(*actual, name).columns) {
      if (std::ranges::count(relation_in(*expected, name).columns, column) == 0) unseen.push_back(column);
    }
    if (agree_in(*expected, *actual, {name}, unseen, is_old, oracle)) continue;
    harmed.push_back({.cause = Cause::SchemaDrift,
                      .relation = name,
                      .expected = expected,
                      .actual = actual,
                      .unseen_columns = unseen,
                      .row_filter = is_old});
  }
  return as_one(std::move(harmed));
}

std::optional<Violation> lost_field(const State& expected, const State& actual, const std::string& who,
                                    const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  const std::optional<std::string> relation = relation_with_added(expected, *profile, oracle);
  if (!relation || relation_with_added(actual, *profile, oracle)) return std::nullopt;
  return Violation{.cause = Cause::FieldsErased,
                   .summary = who + " lost that field, which is kept when every record has it",
                   .relation = *relation,
                   .columns = {added_name(*profile)}};
}

// A pipeline may set aside the one record of each file that has the field, or the whole batch, but no other part.
std::optional<Violation> lost_neighbours(const History& history, const History& reference, const std::string& who,
                                         const Oracle& oracle) {
  const StepResult& result = history.results.back();
  for (LostKeys& lost : lost_keys(reference, result.after, oracle)) {
    const std::string& name = lost.violation.relation;
    if (lost.count <= history.scenario.batches.back().files.size() ||
        same_rows(relation_in(*result.before, name), relation_in(*result.after, name)))
      continue;
    lost.violation.cause = Cause::SchemaDrift;
    lost.violation.summary = who + " lost some of its other records";
    return lost.violation;
  }
  return std::nullopt;
}

Judgement judge_schema_drift(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  const std::size_t first = oracle.config().batches.size();
  const auto reference = oracle.clean(scenario.reference);
  if (!reference->succeeded()) return not_judged("the pipeline fails on these batches even with the usual columns");
  const auto profile = profile_of(oracle);
  const std::string drift = drift_between(scenario.reference[first], scenario.batches[first], oracle.config());
  for (std::size_t step = first; step < history.results.size(); ++step) {
    const StepResult& result = history.results[step];
    const std::string who = step == first ? "A batch that " + drift : "The batch after one that " + drift;
    std::optional<Violation> violation;
    if (result.exit.succeeded) {
      violation = harm_to_old_keys(profile, history, reference->results[step].after, result.after, oracle);
      if (violation) violation->summary = who + " changed the rows of other keys";
      // Only a batch that changes its fields half way has no batch after it.
      if (!violation && scenario.batches.size() == first + 1 && !drift.starts_with("drops"))
        violation = lost_neighbours(history, *reference, who, oracle);
      if (!violation && drift == kGainsAField)
        violation = lost_field(*reference->results[step].after, *result.after, who, oracle);
    } else if (result.exit.timed_out) {
      violation = {.cause = Cause::Hang, .summary = who + " timed out"};
    } else {
      violation = changed_by_failure(result, who, oracle);
    }
    if (violation) {
      violation->rule = "schema-drift";
      violation->step = step;
      return violated(*violation);
    }
    if (!result.exit.succeeded) break;
  }
  return held();
}

}  // namespace

extern const Check kSchemaDrift = {"schema-drift", needs_of_schema_drift, for_each_records(plan_schema_drift),
                                   judged_by_its_records<judge_schema_drift>};

}  // namespace rerunproof::checks

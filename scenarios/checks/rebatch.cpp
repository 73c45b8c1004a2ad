#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "model/text.h"
#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/records/answer/answer.h"
#include "scenarios/records/answer/arrival.h"
#include "scenarios/records/answer/key_places.h"
#include "scenarios/records/answer/keyed_table.h"
#include "scenarios/records/answer/lookback.h"
#include "scenarios/records/answer/lost_keys.h"
#include "scenarios/records/answer/pile_up.h"
#include "scenarios/records/answer/rotation.h"
#include "scenarios/records/each_records.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/source.h"

namespace rerunproof::checks {
namespace {
using namespace records;

// One large batch, against the same records in two that end elsewhere than a chunk would.
void add_large_cut(Plan& plan, const Source& source, const Oracle& oracle, const PlanOptions& options) {
  const Config& config = oracle.config();
  const int count = options.exhaustive ? kPastTenThousand : kPastThousand;
  if (!allows_directed(source, config, count) || !cut_in_two(*source.profile, large_batch(source, kPastHundred)))
    return;
  Experiment experiment = sized_experiment(count, [source, &config](int some) {
    const Profile& profile = *source.profile;
    const DraftBatch large = large_batch(source, some);
    Scenario scenario = clean_scenario(after_samples(config, {batch_of(profile, large)}));
    scenario.reference =
        after_samples(config, batches_of(profile, cut_in_two(profile, large).value_or(DraftSeries{large})));
    return Experiment{.scenario = std::move(scenario), .shapes = shapes_in(profile, {large})};
  });
  if (oracle.clean(experiment.scenario.batches)->succeeded()) {
    plan.experiments.push_back(std::move(experiment));
  } else {
    plan.notes.push_back(fmt::format("The pipeline does not take a batch of {}, so no large one was compared.",
                                     count_of(static_cast<std::uint64_t>(count), "record")));
  }
}

// A batch that opens with a page of NULL versions, against the same records with those last.
void add_page_of_nulls(Plan& plan, const Source& source, const Config& config) {
  if (!allows_directed(source, config, kPastThousand) || !page_of_nulls(source, 1)) return;
  plan.experiments.push_back(sized_experiment(kPastThousand, [source, &config](int count) {
    const Profile& profile = *source.profile;
    DraftBatch draft = *page_of_nulls(source, count);
    Experiment experiment{.scenario = clean_scenario(after_samples(config, {batch_of(profile, draft)})),
                          .shapes = shapes_in(profile, {draft})};
    std::ranges::stable_sort(draft.records, {}, &DraftRecord::unversioned);
    experiment.scenario.reference = after_samples(config, {batch_of(profile, draft)});
    return experiment;
  }));
}

// If only some relations depend on the order of arrival, the others must take records in any order.
Source source_to_cut(Source source, const Oracle& oracle) {
  if (oracle.config().promises.by_arrival.empty()) return source;
  require_relations_by_arrival(oracle);
  const auto profile = std::make_shared<Profile>(*source.profile);
  profile->promises.order = BatchOrder::Any;
  source.profile = profile;
  return source;
}

Plan plan_rebatch(const Oracle& oracle, const PlanOptions& options) {
  return plan_or_skip([&]() -> Plan {
    const Config& config = oracle.config();
    const Source in_order = probe_source(oracle);
    const Source source = source_to_cut(in_order, oracle);
    const bool keeps_order = source.profile->promises.order == BatchOrder::Arrival;
    const auto convert = [&config, profile = source.profile](const DraftSeries& draft) {
      Scenario scenario = clean_scenario(after_samples(config, batches_of(*profile, draft)));
      scenario.reference = after_samples(config, batches_of(*profile, on_time(*profile, draft)));
      return Experiment{.scenario = std::move(scenario), .shapes = shapes_in(*profile, draft)};
    };
    Plan plan;
    const std::optional<Unmet> unkeyed = needs_keyed_relation(oracle);
    if (source.unusable) {
      plan.unmet = {*source.unusable};
    } else if (keeps_order && (unkeyed || source.profile->allowed_lateness() < Duration::zero())) {
      plan.unmet = {"under `order: arrival` the result may depend on how the records are cut"};
    } else if (config.records->whole) {
      plan.unmet = {"a whole batch cannot be cut another way"};
    } else if (unkeyed && config.metrics.empty()) {
      plan.unmet = {unkeyed->reason + ", and there is no metric", "metrics: {rows: select count(*) from TABLE}"};
    } else {
      plan = {.experiments = draw_experiments(source, convert, options, "rebatch"), .notes = source.notes};
      for (const DraftSeries& draft :
           allows_directed(source, config) && !keeps_order ? uneven_drafts(source) : std::vector<DraftSeries>())
        plan.experiments.push_back(shrinkable_experiment(source.profile, draft, convert));
      if (!unkeyed && !keeps_order) add_large_cut(plan, source, oracle, options);
    }
    if (!unkeyed && !config.records->whole) add_page_of_nulls(plan, source, config);
    if (std::optional<Experiment> rotated = rotation(oracle)) plan.experiments.push_back(std::move(*rotated));
    std::ranges::move(pile_ups(in_order, oracle), std::back_inserter(plan.experiments));
    for (const DraftSeries& draft : source.unrefused)
      plan.experiments.push_back(shrinkable_experiment(source.profile, draft, convert));
    return plan;
  });
}

// Compares what two cuts of the same records led to, leaving out whatever is bound to depend on the cut.
class CutComparison {
 public:
  CutComparison(const History& history, StatePtr expected, const Profile& profile, const Oracle& oracle)
      : history_(history),
        expected_(std::move(expected)),
        actual_(history.last_state()),
        profile_(profile),
        oracle_(oracle),
        places_(key_places_of(oracle)),
        batches_(history.scenario.batches) {
    for (const Batch& batch : history.scenario.reference) {
      if (std::ranges::count(batches_, batch.id, &Batch::id) == 0) batches_.push_back(batch);
    }
  }

  std::optional<Violation> judge() {
    Names wrong;
    const Names differing = differing_relations(*expected_, *actual_);
    const Names keyed = places_->relations_in(*expected_, *actual_);
    // Files that are named by their batch are read together, as a reader would.
    std::map<std::string, Names> families;
    for (const std::string& name : differing) {
      if (is_by_arrival(name, *expected_, *actual_, oracle_.config())) continue;
      if (std::ranges::count(keyed, name) != 0 || is_metric_of_records(name)) families[family_of(name)].push_back(name);
    }
    for (const auto& [family, members] : families) {
      if (!agree(members)) wrong.push_back(members.front());
    }
    std::optional<Violation> violation = mismatch(expected_, actual_, wrong);
    if (!violation) return violation;
    narrow(*violation);
    for (Violation& other : violation->others) narrow(other);
    return violation;
  }

 private:
  void narrow(Violation& violation) {
    violation.unseen_columns = unseen_[violation.relation];
    violation.row_filter = filters_[violation.relation];
  }

  std::string family_of(std::string name) const {
    for (const Batch& batch : batches_) name = with_other_id(name, batch.id, "*").value_or(name);
    return name;
  }

  // A metric by batch, or over a table that gains a row even from an empty batch, counts batches.
  bool is_metric_of_records(const std::string& name) const {
    const auto query = oracle_.config().metrics.find(name);
    if (query == oracle_.config().metrics.end()) return false;
    // With no empty batch to show which of them count batches, none is taken.
    if (batches_.size() > history_.scenario.batches.size()) return false;
    const auto is_of_loading = [](const std::string& column) {
      return records::has_word(column, {"batch", "batches"});
    };
    if (std::ranges::any_of(relation_in(*actual_, name).columns, is_of_loading)) return false;
    const std::string text = lower_case(query->second);
    for (std::size_t step = 0; step < history_.results.size(); ++step) {
      const StepResult& result = history_.results[step];
      if (std::ranges::count(history_.scenario.reference, history_.scenario.batches[step].id, &Batch::id) != 0)
        continue;
      for (const auto& [table, relation] : result.after->relations) {
        const bool grew = !relation.is_metric && relation.rows > relation_in(*result.before, table).rows;
        const bool is_keyed = places_->key_in(relation).has_value();
        if (grew && !is_keyed && text.find(lower_case(table.substr(table.rfind('/') + 1))) != std::string::npos)
          return false;
      }
    }
    return true;
  }

  bool agree(const Names& members) {
    Names unseen;
    for (const std::string& name : members) {
      if (oracle_.config().metrics.contains(name)) continue;
      for (const State* state : {expected_.get(), actual_.get()}) {
        const Names more = loading_columns(profile_, batches_, *state, name, oracle_);
        unseen.insert(unseen.end(), more.begin(), more.end());
      }
    }
    const RowFilter filter = without_marked_rows(members);
    for (const std::string& name : members) {
      unseen_[name] = unseen;
      filters_[name] = filter;
    }
    return agree_in(*expected_, *actual_, members, unseen, filter, oracle_);
  }

  // What else a row holds that is marked as deleted depends on what came before the delete, and nobody reads it.
  RowFilter without_marked_rows(const Names& members) const {
    if (profile_.deleted.empty()) return {};
    const KeyedTable expected = read_keyed_table(*expected_, members, oracle_);
    const KeyedTable actual = read_keyed_table(*actual_, members, oracle_);
    Answer answer(profile_);
    answer.add_published(history_, history_.results.size() - 1, oracle_);
    const LiveRows live(profile_, expected);
    std::set<std::string> marked;
    for (const auto& [plain, key] : answer.keys()) {
      if (key.fate == KeyAnswer::Fate::Gone && live.of(expected, plain, key).empty() &&
          live.of(actual, plain, key).empty())
        marked.insert(plain);
    }
    return expected.key.empty() ? RowFilter() : rows_by_key(expected.key, std::move(marked), false, oracle_);
  }

  const History& history_;
  StatePtr expected_, actual_;
  const Profile& profile_;
  const Oracle& oracle_;
  std::shared_ptr<const KeyPlaces> places_;
  std::vector<Batch> batches_;  // Of both cuts.
  std::map<std::string, Names> unseen_;
  std::map<std::string, RowFilter> filters_;
};

// A pipeline may refuse an empty batch; any other that it fails on is a batch that it takes when cut another way.
std::optional<Violation> failed_batch(const History& history, const Profile& profile, const Oracle& oracle) {
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const Exit& exit = history.results[step].exit;
    const Batch& batch = history.scenario.batches[history.scenario.steps[step].batch];
    if (exit.succeeded || (!exit.timed_out && records_in(batch, profile.samples, oracle).empty())) continue;
    return Violation{.step = step,
                     .cause = exit.timed_out ? Cause::Hang : Cause::BatchBoundary,
                     .summary = fmt::format("Batch {} failed ({}), though its records load when they come on time",
                                            batch.id, describe(exit))};
  }
  return std::nullopt;
}

// How many cells of the violation's relation hold what the newest generated record of their key says.
std::size_t newest_values_in(const State& state, const Violation& violation, const Scenario& scenario,
                             const Profile& profile, const Oracle& oracle) {
  std::map<std::string, std::vector<RecordValue>> newest;
  for (const Batch& batch : scenario.reference) {
    if (!batch.sample.empty()) continue;
    for (const auto& values : records_in(batch, profile.samples, oracle)) newest[plain_key(profile, values)] = values;
  }
  std::size_t count = 0;
  oracle.scan(state, violation.relation, [&](const Names& columns, const Row& row) {
    const auto key = places_of(oracle.config().records->key, columns);
    const auto record = key ? newest.find(plain_key(profile, row, *key)) : newest.end();
    for (std::size_t cell = 0; cell < row.size() && record != newest.end(); ++cell) {
      const std::optional<std::size_t> column = find_column(profile.samples.columns, columns[cell]);
      if (!column) continue;
      const ColumnProfile& kind = profile.columns[*column];
      if (plain_form(kind, std::string_view(row[cell].text)) == plain_form(kind, record->second[*column])) ++count;
    }
  });
  return count;
}

bool has_more_keys(const Violation& violation, const Oracle& oracle) {
  const auto keys_in = [&](const StatePtr& state) {
    return read_keyed_table(*state, {violation.relation}, oracle).rows.size();
  };
  return violation.cause == Cause::DoubledRows && keys_in(violation.actual) > keys_in(violation.expected);
}

// A relation that depends on the order of arrival must still hold a record that is no later than promised.
std::optional<Violation> lost_by_arrival(const History& history, const History& reference, const Oracle& oracle) {
  const Promises& promises = oracle.config().promises;
  if (promises.order == BatchOrder::Any || (!promises.by_arrival.empty() && !promises.max_lateness))
    return std::nullopt;
  const std::vector<LostKeys> lost = lost_keys(reference, history.last_state(), oracle);
  return lost.empty() ? std::nullopt : std::optional(lost.front().violation);
}

Judgement judge_rebatch(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  if (scenario.steps.back().rotates) return judge_rotation(history, oracle);
  if (is_pile_up(scenario)) return judge_pile_up(history, oracle);
  const auto reference = oracle.clean(scenario.reference);
  const auto profile = profile_of(oracle);
  std::optional<Violation> unrefused = unrefused_batch(history, oracle);
  if (unrefused) unrefused->rule = "rebatch";
  if (!reference->succeeded())
    return unrefused ? violated(*unrefused)
                     : not_judged("the pipeline fails on these records even when they come on time");
  std::optional<Violation> violation = failed_batch(history, *profile, oracle);
  if (!violation) {
    violation = CutComparison(history, reference->last_state(), *profile, oracle).judge();
    if (!violation) violation = lost_by_arrival(history, *reference, oracle);
    if (!violation) return unrefused ? violated(*unrefused) : held();
    if (scenario.reference.size() > scenario.batches.size() && has_more_keys(*violation, oracle))
      return not_judged("the second of two batches loses records that are as new as the first one's");
    violation->step = history.results.size() - 1;
    violation->summary = "The same records, cut into other batches, gave other data";
    explain_changes(*violation, Cause::BatchBoundary);
  }
  violation->rule = "rebatch";
  if (violation->cause == Cause::Unreadable) return violated(*violation);
  // Either cut may be the one that goes wrong, and the row diff should not call its rows the expected ones.
  const bool sent_is_right = violation->cause == Cause::BatchBoundary && violation->actual &&
                             newest_values_in(*violation->actual, *violation, scenario, *profile, oracle) >
                                 newest_values_in(*violation->expected, *violation, scenario, *profile, oracle);
  if (sent_is_right) std::swap(violation->expected, violation->actual);
  violation->detail = fmt::format("The {} rows come from this order:\n{}", sent_is_right ? "wrong" : "expected",
                                  listing_of(*profile, scenario.reference, oracle));
  return violated(*violation);
}

}  // namespace

extern const Check kRebatch = {.id = "rebatch",
                               .needs = needs_records,
                               .plan = for_each_records(plan_rebatch),
                               .judge = judged_by_its_records<judge_rebatch>,
                               .refine = refined_by_its_records<diagnose_lookback>};

}  // namespace rerunproof::checks

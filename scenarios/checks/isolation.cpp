#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "scenarios/mismatch.h"
#include "scenarios/planning.h"
#include "scenarios/records/answer/answer.h"
#include "scenarios/records/answer/keyed_rows.h"
#include "scenarios/records/each_records.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/source.h"

namespace rerunproof::checks {
namespace {
using namespace records;

using Partitions = std::set<std::string>;

std::optional<Unmet> needs_of_isolation(const Config& config, const Abilities& /*abilities*/) {
  const auto names_one = [](const RecordsSpec& spec) { return !spec.partition.empty(); };
  if (std::ranges::any_of(all_records(config), names_one)) return std::nullopt;
  return Unmet{"the config names no partition column", "records: {key: [COLUMN], partition: COLUMN}"};
}

// A new partition and an empty batch; then the oldest, a middle and the newest partition are each written to again.
std::vector<DraftSeries> drafts_for(const Profile& profile) {
  std::vector<DraftSeries> drafts{{ordinary_batch(profile, 1, 2)}, {DraftBatch{}}};
  const Promises& promises = profile.promises;
  const int samples = static_cast<int>(profile.batches.size());
  if (profile.whole_partitions) {
    if (promises.on_reuse != OnReuse::Reject) drafts.push_back({ordinary_batch(profile, 0, 2)});
    if (!may_go_back(promises) || !profile.calendar.ids_are_times()) return drafts;
    drafts.push_back({ordinary_batch(profile, -samples, 2)});
    if (promises.on_reuse != OnReuse::Reject && samples > 2)
      drafts.push_back({ordinary_batch(profile, -samples / 2, 2)});
    return drafts;
  }
  // Without versions, a record of an old partition is late by any measure.
  if (!may_go_back(promises) && !profile.version) return drafts;
  for (const std::size_t model : std::set{std::size_t{0}, profile.models.size() / 2, profile.models.size() - 1}) {
    for (const Subject::Origin origin : {Subject::Origin::Neighbour, Subject::Origin::Sampled}) {
      DraftBatch batch = ordinary_batch(profile, 1, 1);
      batch.records[0].subject.origin = origin;
      batch.records[0].subject.model = model;
      batch.records[0].variant = 1;
      if (admissible(profile, {batch}) == DraftSeries{batch}) drafts.push_back({batch});
    }
  }
  return drafts;
}

Plan plan_isolation(const Oracle& oracle, const PlanOptions& /*options*/) {
  return plan_or_skip([&]() -> Plan {
    const Config& config = oracle.config();
    if (config.records->partition.empty()) return {.unmet = Unmet{"it names no partition column"}};
    const auto profile = profile_of(oracle);
    Plan plan{.unmet = needs_relation_holding({config.records->partition}, oracle)};
    if (profile->whole && !profile->whole_partitions) plan.unmet = {"a whole batch speaks of every partition"};
    if (plan.unmet) return plan;
    for (const std::size_t again : std::set{std::size_t{0}, config.batches.size() / 2, config.batches.size() - 1}) {
      plan.experiments.push_back({clean_scenario(sample_batches(config))});
      plan.experiments.back().scenario.steps.push_back({.batch = again});
    }
    const auto convert = [&config, profile](const DraftSeries& draft) {
      return Experiment{.scenario = clean_scenario(after_samples(config, batches_of(*profile, draft))),
                        .shapes = shapes_in(*profile, draft)};
    };
    for (const DraftSeries& draft : drafts_for(*profile))
      plan.experiments.push_back(shrinkable_experiment(profile, draft, convert));
    return plan;
  });
}

// A time belongs to its day's partition.
std::string partition_named(const ColumnProfile& column, std::string_view text) {
  const std::string plain = plain_form(column, text);
  return column.time ? plain.substr(0, plain.find('T')) : plain;
}

class PartitionJudge {
 public:
  PartitionJudge(const History& history, const Oracle& oracle)
      : history_(history),
        oracle_(oracle),
        profile_(profile_of(oracle)),
        column_(profile_->columns[*profile_->partition]) {
    for (const SampleRecord& record : profile_->samples.records) {
      const std::string partition = partition_of(record.values);
      sampled_.insert(partition);
      homes_[plain_key(*profile_, record.values)].insert(partition);
    }
  }

  std::optional<Violation> judge(std::size_t step) const {
    const StepResult& result = history_.results[step];
    if (result.before->unreadable || result.after->unreadable) return std::nullopt;
    const Batch& batch = history_.scenario.batches[history_.scenario.steps[step].batch];
    const Partitions mentioned = mentioned_by(batch);
    std::vector<Violation> changed;
    for (const std::string& name : relations_holding({column_.name}, *result.before, *result.after)) {
      if (same_rows(relation_in(*result.before, name), relation_in(*result.after, name))) continue;
      if (std::optional<Violation> violation = judge_relation(result, name, mentioned))
        changed.push_back(std::move(*violation));
    }
    std::optional<Violation> violation = as_one(std::move(changed));
    if (!violation) return violation;
    violation->step = step;
    violation->summary = fmt::format("Batch {} changed partitions that it does not mention", batch.id);
    return violation;
  }

 private:
  std::string partition_of(const std::vector<RecordValue>& values) const {
    const RecordValue& value = values[*profile_->partition];
    return partition_named(column_, value.is_null() ? "" : value.text);
  }

  // Its records' partitions, those that their keys may be moving out of, and the one that its id names.
  Partitions mentioned_by(const Batch& batch) const {
    Partitions mentioned{partition_named(column_, batch.id)};
    for (const std::vector<RecordValue>& values : records_in(batch, profile_->samples, oracle_)) {
      mentioned.insert(partition_of(values));
      const auto home = homes_.find(plain_key(*profile_, values));
      if (home != homes_.end()) mentioned.insert(home->second.begin(), home->second.end());
    }
    return mentioned;
  }

  RowFilter rows_in(Partitions partitions) const {
    return [column = column_, partitions = std::move(partitions)](const Names& columns, const Row& row) {
      const std::optional<std::size_t> cell = find_column(columns, column.name);
      return cell && partitions.contains(partition_named(column, row[*cell].text));
    };
  }

  // Only partitions that the samples hold count: where a pipeline respells the column, none can be told from another.
  Partitions partitions_in(const State& state, const std::string& relation) const {
    Partitions found;
    oracle_.scan(state, relation, [&](const Names& columns, const Row& row) {
      const std::optional<std::size_t> cell = find_column(columns, column_.name);
      if (!cell) return;
      if (std::string partition = partition_named(column_, row[*cell].text); sampled_.contains(partition))
        found.insert(std::move(partition));
    });
    return found;
  }

  std::optional<Violation> judge_relation(const StepResult& result, const std::string& name,
                                          const Partitions& mentioned) const {
    Partitions others = partitions_in(*result.before, name);
    std::erase_if(others, [&](const std::string& partition) { return mentioned.contains(partition); });
    const auto changed = [&](const Partitions& partitions, const Names& unseen) -> std::optional<Violation> {
      const RowFilter filter = rows_in(partitions);
      if (partitions.empty() || agree_in(*result.before, *result.after, {name}, unseen, filter, oracle_))
        return std::nullopt;
      return Violation{.rule = "isolation",
                       .cause = Cause::OtherPartition,
                       .relation = name,
                       .expected = result.before,
                       .actual = result.after,
                       .unseen_columns = unseen,
                       .row_filter = filter};
    };

    // A running total rightly follows what comes before it. So in partitions after one that is mentioned, only the
    // records' own columns must stay.
    const Relation& relation = relation_in(*result.before, name);
    const Names loading = loading_columns(*profile_, history_.scenario.batches, *result.before, name, oracle_);
    Names derived = loading;
    const bool holds_records = holds_columns(relation, oracle_.config().records->key);
    for (const std::string& column : relation.columns) {
      const bool is_own = holds_records ? find_column(profile_->samples.columns, column).has_value()
                                        : find_column({column}, column_.name).has_value();
      if (!is_own) derived.push_back(column);
    }
    if (auto violation = changed(others, derived)) return violation;
    const auto is_earlier = [&](const std::string& partition) {
      return column_.time && partition < *mentioned.begin();
    };
    std::erase_if(others, [&](const std::string& partition) { return !is_earlier(partition); });
    return changed(others, loading);
  }

  const History& history_;
  const Oracle& oracle_;
  const std::shared_ptr<const Profile> profile_;
  const ColumnProfile& column_;
  Partitions sampled_;
  std::map<std::string, Partitions> homes_;  // Of each key in the samples.
};

Judgement judge_isolation(const History& history, const Oracle& oracle) {
  const PartitionJudge partitions(history, oracle);
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    if (const std::optional<Violation> violation = partitions.judge(step)) return violated(*violation);
  }
  return has_unreadable_state(history) ? not_judged("a target could not be read") : held();
}

}  // namespace

extern const Check kIsolation = {"isolation", needs_of_isolation, for_each_records(plan_isolation),
                                 judged_by_its_records<judge_isolation>};

}  // namespace rerunproof::checks

#include <algorithm>

#include "scenarios/mismatch.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/planning.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_id_reuse(const Config& config, const Abilities& /*abilities*/) {
  return reuse_is_moot(config);
}

// Adds the reuse if the content counts: with the id unpublished, the pipeline accepts it and reaches another state.
bool add_reuse(Plan& plan, const Oracle& oracle, std::size_t published, std::size_t reused, const Batch& other) {
  Scenario scenario = after_batches(oracle, published);
  std::vector<Batch> instead(scenario.batches.begin(),
                             scenario.batches.begin() + static_cast<std::ptrdiff_t>(published));
  instead[reused] = other;
  const auto control = oracle.clean(instead);
  if (!control->fired() || !control->succeeded()) return false;
  if (same_state(*control->last_state(), *oracle.clean_run().results[published - 1].after)) return false;
  scenario.steps.push_back({.batch = scenario.batches.size()});
  scenario.batches.push_back(other);
  plan.experiments.push_back({scenario});
  return true;
}

void add_reuses(Plan& plan, const Oracle& oracle, std::size_t published, std::size_t reused) {
  const std::vector<Batch>& batches = oracle.clean_run().scenario.batches;
  if (batches[reused].input.empty()) return;
  bool added = false;
  for (const DamageKind edit : {DamageKind::Alter, DamageKind::Cut}) {
    Batch changed = batches[reused];
    changed.edit = {edit};
    added |= add_reuse(plan, oracle, published, reused, changed);
  }
  const Batch& another = batches[(reused + 1) % batches.size()];
  if (added || batches.size() == 1 || another.input.empty()) return;
  add_reuse(plan, oracle, published, reused, with_content_of(batches[reused], another));
}

// A large batch, and then its id with two records or none. Parts and partitions that the new content does not reach
// must go too. Only a pipeline that promises to replace has to take an empty batch for other content.
void add_much_less(Plan& plan, const Oracle& oracle) {
  const Config& config = oracle.config();
  if (!config.records || config.promises.on_reuse == OnReuse::Reject) return;
  const records::Source source = records::probe_source(oracle);
  if (!records::allows_directed(source, config, records::kPastThousand)) return;
  const auto reusing = [source, &config](int count, std::size_t kept) {
    records::DraftBatch draft = records::large_batch(source, count);
    Scenario scenario = clean_scenario(records::after_samples(config, {records::batch_of(*source.profile, draft)}));
    draft.records.resize(std::min(draft.records.size(), kept));
    scenario.steps.push_back({.batch = scenario.batches.size()});
    scenario.batches.push_back(records::batch_of(*source.profile, draft));
    return Experiment{.scenario = std::move(scenario),
                      .shapes = {{kept == 0 ? "reused id with no records" : "reused id with far fewer records", 1}}};
  };
  for (const std::size_t kept : {2U, 0U}) {
    if (kept == 0 && config.promises.on_reuse != OnReuse::Replace) continue;
    Experiment experiment =
        records::sized_experiment(records::kPastThousand, [reusing, kept](int count) { return reusing(count, kept); });
    const std::vector<Batch>& batches = experiment.scenario.batches;
    const auto is_taken = [&](const Batch& batch) {
      return oracle.clean(records::after_samples(config, {batch}))->succeeded();
    };
    if (is_taken(batches[batches.size() - 2]) && is_taken(batches.back()))
      plan.experiments.push_back(std::move(experiment));
  }
}

Plan plan_id_reuse(const Oracle& oracle, const PlanOptions& options) {
  Plan plan{.if_none_fires = {
                "no other content counts: neither a changed copy of an input nor another batch's input is accepted "
                "and gives other data; add a batch",
                "Add a batch with other content to `batches`, or leave the check out with `--skip id-reuse`."}};
  const std::size_t count = oracle.config().batches.size();
  const Promises& promises = oracle.config().promises;
  add_reuses(plan, oracle, 1, 0);
  // Finding content that counts takes runs.
  if (options.quick && !plan.experiments.empty()) return plan;
  if (count > 1) add_reuses(plan, oracle, count, may_go_back(promises) ? count - 2 : count - 1);
  try {
    add_much_less(plan, oracle);
  } catch (const records::CannotGenerate&) {
    // The checks that need generated batches say why there are none.
    return plan;
  }
  return plan;
}

Judgement judge_id_reuse(const History& history, const Oracle& oracle) {
  return broken_rule("id-reuse", history, oracle);
}

}  // namespace

extern const Check kIdReuse = {"id-reuse", needs_of_id_reuse, plan_id_reuse, judge_id_reuse};

}  // namespace rerunproof::checks

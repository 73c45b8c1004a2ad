#include "engine/explore/explain.h"

#include <algorithm>
#include <filesystem>

#include "engine/exec/project_code.h"
#include "scenarios/causes/diagnosis.h"
#include "scenarios/causes/fixes.h"
#include "scenarios/causes/flaw.h"
#include "scenarios/causes/origin.h"
#include "scenarios/mismatch.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/records/answer/explanation.h"

namespace rerunproof {
namespace {

std::shared_ptr<const PipelineCode> code_of_pipeline(const Snapshot& snapshot) {
  const Tree project = snapshot.layout.paths().workspace_of(snapshot.first_world->tree);
  const auto is_scratch = [&](const std::string& path) { return snapshot.layout.is_scratch(path); };
  return std::make_shared<const PipelineCode>(snapshot.config, code_in(*snapshot.store, project, is_scratch));
}

// A finding stands without what there is no time to ask, or what cannot be answered.
template <typename Ask>
auto if_it_can_be_told(const Ask& ask) -> decltype(ask()) {
  try {
    return ask();
  } catch (const OutOfTime&) {
    return std::nullopt;
  } catch (const Doubt&) {
    return std::nullopt;
  }
}

// It reads the recording of the first clean batch, and so makes no run.
std::optional<std::size_t> first_commit_to(const std::string& relation, const CachedOracle& searcher) {
  Scenario first = searcher.clean_run().scenario;
  first.steps = {{.fault = {FaultKind::Kill, Aim::Everywhere}}};
  RunCache& runs = searcher.runs();
  ScenarioRunner runner(runs, std::move(first));
  if (runner.run_to_sweep() == nullptr || !runner.recordings().back().run().sweep) return std::nullopt;
  const CachedRun& recorded = runner.recordings().back();
  std::vector<WorldPtr> worlds;
  for (const SweepPoint& point : recorded.run().sweep->points) {
    if (point.world) worlds.push_back(point.world);
  }
  worlds.push_back(recorded.after);
  const auto state_of = [&](const WorldPtr& world) { return runs.states()->state_of(world, runs.equivalence()); };
  const StatePtr before = state_of(recorded.found);
  const auto is_as_before = [&](const WorldPtr& world) {
    return same_rows(relation_in(*before, relation), relation_in(*state_of(world), relation));
  };
  if (is_as_before(recorded.after) || relation_in(*state_of(recorded.after), relation).is_metric) return std::nullopt;
  return std::ranges::partition_point(worlds, is_as_before) - worlds.begin();
}

std::optional<std::vector<Violation>> harm_of_plain_rerun(bool oldest, const CachedOracle& searcher) {
  Scenario again = searcher.clean_run().scenario;
  if (oldest && (again.steps.size() == 1 || searcher.config().promises.order != BatchOrder::Any)) return std::nullopt;
  again.steps.push_back({.batch = oldest ? 0 : again.steps.size() - 1});
  return broken_rule("replay", *searcher.history_of(again), searcher).violations;
}

bool is_mended_by_rebuild(const Violation& violation, const History& history, const CachedOracle& oracle) {
  if (!oracle.config().rebuild || !violation.expected || violation.step + 1 != history.results.size()) return false;
  Scenario scenario = history.scenario;
  if (scenario.apart || scenario.steps.back().stage == Stage::Rebuild) return false;
  const std::size_t newest = std::ranges::max(scenario.steps, {}, &Step::batch).batch;
  scenario.steps.push_back({.batch = newest, .stage = Stage::Rebuild});
  const auto rebuilt = oracle.history_of(scenario);
  return rebuilt->fired() && rebuilt->results.back().exit.succeeded &&
         same_state(*violation.expected, *rebuilt->last_state());
}

}  // namespace

Finding Explainer::explain(Violation violation, const Check& check, const History& history, const CachedOracle& oracle,
                           const CachedOracle& searcher) const {
  const auto project = code_.get({}, [&] { return code_of_pipeline(oracle.snapshot()); });
  const std::string largest_key = finding_key(violation);
  lead_with_origin(violation, *project, [&](const std::string& relation) {
    return if_it_can_be_told([&] { return first_commit_to(relation, searcher); });
  });
  if (check.refine != nullptr) check.refine(violation, history, oracle);
  records::explain_by_records(violation, history, oracle);
  Finding finding = finding_from(violation, history, [&](const Violation& each) { return oracle.diff_of(each); });
  finding.largest_key = largest_key;
  add_origin(finding, *project);
  if (!finding.file.empty())
    finding.file = std::filesystem::proximate(std::filesystem::path(oracle.config().folder) / finding.file);

  const bool is_stored = violation.actual && violation.actual->relations.contains(violation.relation);
  const Evidence evidence{
      .violation = violation,
      .history = history,
      .oracle = oracle,
      .diff = finding.diff,
      .key = is_stored ? oracle.key_of(*violation.actual, violation.relation) : std::vector<std::string>(),
      .project = *project,
      .plain_rerun = [&](bool oldest) {
        return if_it_can_be_told([&] { return harm_of_plain_rerun(oldest, searcher); });
      }};
  finding.fix = fix_from(evidence).value_or(finding.fix);
  finding.flaw = flaw_of(evidence);
  const bool is_of_a_rerun = finding.after_first_run || finding.after_publishing;
  finding.mended_by_rebuild = is_of_a_rerun && is_mended_by_rebuild(violation, history, oracle);
  return finding;
}

}  // namespace rerunproof

#include "engine/explore/explain.h"

#include <filesystem>
#include "sandbox/workspace/folder.h"
#include "scenarios/causes/diagnosis.h"
#include "scenarios/causes/evidence.h"
#include "scenarios/causes/origin.h"
#include "scenarios/mismatch.h"
#include "scenarios/records/answer/explanation.h"

namespace rerunproof {
namespace {

constexpr std::uint64_t kLargestCodeFile = 256 << 10;
constexpr std::size_t kMostCodeFiles = 5000;

bool is_installed(const std::string& path) {
  return has_match(path, R"((\A|/)(\.|site-packages/|node_modules/|dbt_packages/))");
}

PipelineCode code_of_pipeline(const Snapshot& snapshot) {
  Files code;
  snapshot.layout.paths()
      .workspace_of(snapshot.first_world->tree)
      .for_each_file([&](const std::string& path, const Tree& file) {
        if (code.size() < kMostCodeFiles && file.kind() == Tree::Kind::File && file.size() <= kLargestCodeFile &&
            PipelineCode::may_be_code(path) && !is_installed(path) && !snapshot.layout.is_scratch(path))
          code[path] = read_content(*snapshot.store, file);
      });
  return {snapshot.config, std::move(code)};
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

Finding explain(Violation violation, const Check& check, const History& history, const CachedOracle& oracle) {
  const PipelineCode project = code_of_pipeline(oracle.snapshot());
  const std::string largest_key = finding_key(violation);
  lead_with_origin(violation, project);
  if (check.refine != nullptr) check.refine(violation, history, oracle);
  records::explain_by_records(violation, history, oracle);
  Finding finding = finding_from(violation, history, [&](const Violation& each) { return oracle.diff_of(each); });
  finding.largest_key = largest_key;
  add_origin(finding, project);
  if (!finding.file.empty())
    finding.file = std::filesystem::proximate(std::filesystem::path(oracle.config().folder) / finding.file);
  if (violation.fix.empty()) {
    const bool is_stored = violation.actual && violation.actual->relations.contains(violation.relation);
    const auto key = is_stored ? oracle.key_of(*violation.actual, violation.relation) : std::vector<std::string>();
    finding.fix = fix_from({violation, history, finding.diff, key, project}).value_or(finding.fix);
  }
  const bool is_of_a_rerun = finding.after_first_run || finding.after_publishing;
  finding.mended_by_rebuild = is_of_a_rerun && is_mended_by_rebuild(violation, history, oracle);
  return finding;
}

}  // namespace rerunproof

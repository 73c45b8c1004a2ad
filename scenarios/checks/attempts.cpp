#include <fmt/core.h>

#include <set>

#include "model/operation_names.h"
#include "model/text.h"
#include "scenarios/planning.h"

namespace rerunproof::checks {
namespace {

std::optional<Unmet> needs_of_attempts(const Config& config, const Abilities& /*abilities*/) {
  if (!config.extract)
    return Unmet{"the config has no extract", "extract: ./extract {input} {raw} and raw: raw/{batch}/{attempt}"};
  if (config.manifest.empty()) return Unmet{"the config names no manifest", "manifest: manifest.json"};
  return std::nullopt;
}

Plan plan_attempts(const Oracle& oracle, const PlanOptions& /*options*/) {
  Scenario replayed = oracle.clean_run().scenario;
  replayed.steps.push_back({.batch = 0});
  replayed.steps.push_back({.batch = 0, .attempt = Attempt::New});
  Scenario same_attempt = after_batches(oracle, 1);
  same_attempt.steps.push_back({.batch = 0, .attempt = Attempt::Existing});
  return {.experiments = {{replayed}, {same_attempt}}};
}

// Follows every change to the attempts of one history. An attempt is sealed once its manifest is there.
class Attempts {
 public:
  explicit Attempts(std::string manifest) : manifest_(std::move(manifest)) {}

  // What is wrong with this step, if anything.
  std::optional<std::string> follow(const Step& step, const StepResult& result) {
    if (step.attempt == Attempt::Existing && result.exit.succeeded) {
      return fmt::format("The extract accepted {}, an attempt that already exists", result.raw);
    }
    for (const Operation& change : result.raw_changes) {
      if (auto fault = follow(change, result.raw)) return fault;
    }
    if (!result.exit.succeeded || sealed_.contains(result.raw)) return std::nullopt;
    return fmt::format("The extract succeeded without putting {} into {}", manifest_, result.raw);
  }

 private:
  std::optional<std::string> follow(const Operation& change, const std::string& raw) {
    if (change.effect == Effect::Sync) return std::nullopt;
    // Linking the manifest into place and then removing its first name is as good as a rename.
    if (change.effect == Effect::Remove && change.path == linked_from_) return std::nullopt;
    for (const std::string& attempt : sealed_) {
      if (is_within(change.path, attempt) || (change.effect == Effect::Rename && is_within(change.from, attempt))) {
        return fmt::format("An attempt changed after its manifest appeared: {} on {}", name_of(change), change.path);
      }
    }
    const std::string manifest = raw + "/" + manifest_;
    if (change.effect == Effect::Create && change.path == manifest) {
      return fmt::format("The manifest is written in place, so a reader can find {} empty or torn", manifest);
    }
    if ((change.effect == Effect::Rename || change.effect == Effect::Link) && is_within(manifest, change.path)) {
      sealed_.insert(raw);
      if (change.effect == Effect::Link) linked_from_ = change.from;
    }
    return std::nullopt;
  }

  std::string manifest_;
  std::set<std::string> sealed_;
  std::string linked_from_;
};

Judgement judge_attempts(const History& history, const Oracle& oracle) {
  Attempts attempts(oracle.config().manifest);
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    if (auto fault = attempts.follow(history.scenario.steps[step], history.results[step])) {
      return violated({.rule = "attempts", .step = step, .cause = Cause::UnsafeAttempt, .summary = std::move(*fault)});
    }
  }
  return held();
}

}  // namespace

extern const Check kAttempts = {"attempts", needs_of_attempts, plan_attempts, judge_attempts};

}  // namespace rerunproof::checks

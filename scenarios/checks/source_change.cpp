// The next batch reaches the source between two reads of a run, and a quiet run then makes the data whole.
#include <algorithm>

#include "scenarios/mismatch.h"
#include "scenarios/narration.h"
#include "scenarios/oracles/expectations.h"
#include "scenarios/planning.h"
#include "scenarios/records/generate/render.h"
#include "scenarios/records/generate/source.h"

namespace rerunproof::checks {
namespace {
using namespace records;

constexpr std::uint64_t kReadsOfAKind = 12;
constexpr std::uint64_t kLightReadsOfAKind = 4;
constexpr int kPastSmallPages = 120;
constexpr int kPastLargePages = 1100;

std::optional<Unmet> needs_of_source_change(const Config& config, const Abilities& /*abilities*/) {
  if (!config.promises.live_source)
    return Unmet{"the source is not said to change while it is read", "promises: {live_source: true}"};
  if (!config.deliver) return Unmet{"nothing delivers batches to a source", "deliver: ./add-to-source {input}"};
  return std::nullopt;
}

// The last batch arrives while the one before it runs.
Scenario with_last_arriving_early(const std::vector<Batch>& batches, const PlanOptions& options) {
  Scenario scenario = clean_scenario(batches);
  const std::size_t struck = batches.size() - 2;
  scenario.steps[struck].fault = {.kind = FaultKind::SourceChange,
                                  .aim = Aim::Spread,
                                  .limit = options.light ? kLightReadsOfAKind : kReadsOfAKind,
                                  .other_batch = struck + 1};
  scenario.steps.insert(scenario.steps.end() - 1, {.kind = StepKind::RetryIfFailed, .batch = struck});
  return scenario;
}

// A batch of `count` new keys, and one that changes its first record, and so whatever was read first, and adds a key.
DraftSeries changes_behind_the_reader(const Source& source, int count) {
  const Profile& profile = *source.profile;
  const DraftBatch read = ordinary_batch(profile, 1, count);
  DraftBatch change = ordinary_batch(profile, 2, 2);
  for (DraftRecord& record : change.records) record.subject.serial = record.serial += count;
  if (source.features.contains(Feature::Updates)) {
    change.records.front().subject = read.records.front().subject;
    change.records.front().variant = 1;
  }
  return admissible(profile, {read, change});
}

Plan plan_source_change(const Oracle& oracle, const PlanOptions& options) {
  const std::vector<Batch>& samples = oracle.clean_run().scenario.batches;
  Plan plan{.if_none_fires = {"the pipeline reads no file that `deliver` changes, and no server"}};
  for (std::size_t count = 2; count <= std::min<std::size_t>(samples.size(), 3); ++count) {
    const std::vector<Batch> some(samples.begin(), samples.begin() + static_cast<std::ptrdiff_t>(count));
    plan.experiments.push_back({with_last_arriving_early(some, options)});
  }
  try {
    const Source source = source_for(oracle);
    for (const int count : {kPastSmallPages, kPastLargePages}) {
      if (options.light && count == kPastSmallPages) continue;
      const std::vector<Batch> more = batches_of(*source.profile, changes_behind_the_reader(source, count));
      plan.experiments.push_back({with_last_arriving_early(after_samples(oracle.config(), more), options)});
    }
  } catch (const CannotGenerate& reason) {
    if (plan.experiments.empty()) plan.unmet = {"there is only one batch, and " + std::string(reason.what())};
    plan.notes.push_back("Only the samples were delivered, since " + std::string(reason.what()) + ".");
  }
  return plan;
}

// The same runs, with both batches in the source before either starts.
Scenario with_both_delivered_first(const Scenario& scenario, std::size_t struck) {
  Scenario early = scenario;
  const Step step = early.steps[struck];
  early.steps[struck].fault = {};
  early.steps.insert(
      early.steps.begin() + static_cast<std::ptrdiff_t>(struck),
      {{.batch = step.batch, .stage = Stage::Deliver}, {.batch = step.fault.other_batch, .stage = Stage::Deliver}});
  return early;
}

Judgement judge_source_change(const History& history, const Oracle& oracle) {
  const Scenario& scenario = history.scenario;
  const auto struck = static_cast<std::size_t>(
      std::ranges::find(scenario.steps, FaultKind::SourceChange, [](const Step& step) { return step.fault.kind; }) -
      scenario.steps.begin());
  const std::size_t last = history.results.size() - 1;
  if (struck >= last || scenario.steps[last].batch != scenario.steps[struck].fault.other_batch)
    return not_judged("no quiet run followed a change of the source");
  if (const std::optional<Exit>& delivery = history.results[struck].other_exit; !delivery || !delivery->succeeded)
    return not_judged("`deliver` failed while the run had the source open");
  const auto clean = oracle.clean(scenario.batches);
  if (!clean->succeeded()) return not_judged(kNoReference);

  const StepResult& quiet = history.results[last];
  if (!quiet.exit.succeeded) {
    return violated(
        {.rule = "source-change",
         .step = last,
         .cause = quiet.exit.timed_out ? Cause::Hang : Cause::Stuck,
         .summary = "After the source changed during a run, the next run failed (" + describe(quiet.exit) + ")"});
  }
  if (same_state(*clean->last_state(), *quiet.after)) return held();

  // A log of runs, or a history of what was seen, depends on when a batch arrives even if no read is under way.
  const StatePtr early = oracle.history_of(with_both_delivered_first(scenario, struck))->last_state();
  const std::vector<std::string> by_arrival = differing_relations(*clean->last_state(), *early);
  std::vector<std::string> wrong = differing_relations(*clean->last_state(), *quiet.after);
  std::erase_if(wrong, [&](const std::string& name) { return std::ranges::count(by_arrival, name) > 0; });
  std::optional<Violation> violation = mismatch(clean->last_state(), quiet.after, wrong);
  if (!violation && same_state(*early, *quiet.after)) return held();
  if (!violation) return not_judged("what differs also depends on whether a batch arrives before a run or after it");
  violation->rule = "source-change";
  violation->step = last;
  if (violation->cause != Cause::Unreadable) violation->cause = Cause::MissedChange;
  violation->summary = "The source changed while it was read, and even the next run left the wrong data";
  return violated(*violation);
}

}  // namespace

extern const Check kSourceChange = {
    .id = "source-change", .needs = needs_of_source_change, .plan = plan_source_change, .judge = judge_source_change};

}  // namespace rerunproof::checks

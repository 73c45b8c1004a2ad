#include <algorithm>

#include "scenarios/mismatch.h"
#include "scenarios/records/answer/audit.h"
#include "scenarios/records/answer/lookback.h"
#include "scenarios/records/each_records.h"
#include "scenarios/records/generate/directed.h"
#include "scenarios/records/generate/render.h"

namespace rerunproof::checks {
namespace {
using namespace records;

constexpr std::uint64_t kFirstSyncKills = 4;
constexpr std::uint64_t kLightFirstSyncKills = 2;

std::optional<Unmet> needs_of_completeness(const Config& config, const Abilities& /*abilities*/) {
  const auto names_one = [](const RecordsSpec& spec) { return !spec.table.empty(); };
  if (std::ranges::any_of(all_records(config), names_one)) return std::nullopt;
  return Unmet{"the config names no table that should hold each key once", "records: {key: [COLUMN], table: TABLE}"};
}

// Keys and partitions that a path or a URL must escape, with the second batch run twice. The reference has a sign that
// needs no escape, and so shows whether the pipeline takes unfamiliar values at all.
void add_unusual_names(Plan& plan, const Source& source, const Config& config) {
  const Profile& profile = *source.profile;
  if (std::ranges::none_of(profile.columns, &ColumnProfile::takes_suffix)) return;
  const DraftSeries draft = suffixed_draft(source, {" a", "/a", "%20a"});
  Scenario scenario = clean_scenario(after_samples(config, batches_of(profile, draft)));
  scenario.steps.push_back(scenario.steps.back());
  scenario.reference = after_samples(config, batches_of(profile, suffixed_draft(source, {"~a", "~b", "~20a"})));
  plan.experiments.push_back({.scenario = std::move(scenario), .shapes = shapes_in(profile, draft)});
}

// A first sync often reads its source in no order. One that saves its highest version with each page then loses the
// older rows of later pages if it dies.
void add_unsorted_first_sync(Plan& plan, const Source& source, const Config& config, const PlanOptions& options) {
  if (!source.profile->version || config.waive.contains("recovery") || !allows_directed(source, config, kPastThousand))
    return;
  const DraftBatch draft = unsorted_batch(source, kPastThousand);
  Scenario scenario = clean_scenario({batch_of(*source.profile, draft)});
  scenario.steps.back().fault = {FaultKind::Kill, Aim::Few, options.light ? kLightFirstSyncKills : kFirstSyncKills};
  scenario.steps.push_back({.kind = StepKind::Retry});
  plan.experiments.push_back({.scenario = std::move(scenario), .shapes = {{"unsorted first sync", 1}}});
}

Plan plan_completeness(const Oracle& oracle, const PlanOptions& options) {
  return plan_or_skip([&]() -> Plan {
    const Config& config = oracle.config();
    if (config.records->table.empty()) return {.unmet = Unmet{"it names no table that should hold each key once"}};
    const TableAudit table_must_be_found(oracle);
    Plan plan{.experiments = {{oracle.clean_run().scenario}}};
    Source source;
    try {
      source = source_for(oracle);
    } catch (const CannotGenerate& reason) {
      plan.notes.push_back(std::string("Only the samples were judged: ") + reason.what() + ".");
      return plan;
    }
    const auto convert = [&config, profile = source.profile](const DraftSeries& draft) {
      return Experiment{.scenario = clean_scenario(after_samples(config, batches_of(*profile, draft))),
                        .shapes = shapes_in(*profile, draft)};
    };
    const auto convert_on_time = [convert, profile = source.profile](const DraftSeries& draft) {
      return convert(on_time(*profile, draft));
    };
    // The cases of `rebatch`, so that the two share their runs. A flaw that needs no lateness is shown without any.
    PlanOptions first_only = options;
    first_only.cases = 1;
    for (const std::vector<Experiment>& some : {draw_experiments(source, convert_on_time, first_only, "rebatch"),
                                                draw_experiments(source, convert, options, "rebatch"),
                                                directed_experiments(source, convert, oracle, options)}) {
      plan.experiments.insert(plan.experiments.end(), some.begin(), some.end());
    }
    if (allows_directed(source, config)) add_unusual_names(plan, source, config);
    add_unsorted_first_sync(plan, source, config, options);
    plan.notes = source.notes;
    return plan;
  });
}

// How many steps have a right answer: those before the first that failed, unless that only refused a batch with no
// news.
std::size_t steps_with_an_answer(const History& history, const Profile& profile, const Oracle& oracle) {
  std::size_t count = 0;
  for (std::size_t step = 0; step < history.results.size(); ++step) {
    const StepResult& result = history.results[step];
    const Batch& batch = history.scenario.batches[history.scenario.steps[step].batch];
    if (result.after->unreadable) break;
    if (result.exit.succeeded) {
      count = step + 1;
    } else if (!same_state(*result.before, *result.after) || !records_in(batch, profile.samples, oracle).empty()) {
      break;
    }
  }
  return count;
}

// Only lost keys count here. Whatever else a kill does is for `recovery` to say.
Judgement judge_first_sync(const History& history, const Oracle& oracle) {
  if (!history.results.back().exit.succeeded || history.last_state()->unreadable)
    return not_judged("the first sync of a generated batch did not finish");
  std::optional<Violation> violation = audit_of(history, oracle);
  if (!violation || violation->cause != Cause::MissingKeys) return held();
  const auto unstruck = oracle.clean(history.scenario.batches);
  if (!unstruck->succeeded() || audit_of(*unstruck, oracle))
    return not_judged("a generated batch does not load as the first one, even with no kill");
  violation->rule = "completeness";
  violation->step = history.results.size() - 1;
  violation->summary = "A first sync of unsorted rows was killed, and its retry left keys out";
  violation->fix =
      "A saved position must not pass a row that is still to be loaded. Read in order of version, in the first sync "
      "too, or save the position only at the end.";
  return violated(*violation);
}

Judgement judge_clean_history(const History& history, const Oracle& oracle) {
  const std::shared_ptr<const Profile> profile = profile_of(oracle);
  const bool is_generated = history.results.size() > profile->batches.size();
  const std::size_t count = steps_with_an_answer(history, *profile, oracle);
  if (is_generated && count <= profile->batches.size())
    return not_judged("the pipeline does not take the generated batch");

  const TableAudit audit(oracle);
  Answer answer(*profile);
  for (std::size_t step = 0; step < count; ++step) {
    if (!history.results[step].exit.succeeded) continue;
    answer.add(history.scenario.batches[history.scenario.steps[step].batch], oracle);
    // Every story of a generated scenario shows in its last state.
    if (is_generated && step + 1 < count) continue;
    std::optional<Violation> violation = audit.audit(*history.results[step].after, answer);
    if (!violation) continue;
    violation->rule = "completeness";
    violation->step = step;
    return violated(*violation);
  }
  return held();
}

Judgement judge_completeness(const History& history, const Oracle& oracle) {
  if (history.scenario.steps.front().fault) return judge_first_sync(history, oracle);
  Judgement judgement = judge_clean_history(history, oracle);
  if (judgement.violations.empty() || history.scenario.reference.empty()) return judgement;
  Scenario plain{.batches = history.scenario.reference, .steps = history.scenario.steps};
  const auto control = oracle.history_of(plain);
  if (!control->succeeded() || audit_of(*control, oracle))
    return not_judged("keys and partitions with any unfamiliar sign go wrong too");
  Violation& violation = judgement.violations.front();
  violation.summary += ", where keys or partitions have a space, a slash or a percent sign";
  violation.fix =
      "Escape such a value wherever it becomes part of a path, a URL or a pattern, and undo that exactly once when it "
      "is read back.";
  return judgement;
}

}  // namespace

extern const Check kCompleteness = {.id = "completeness",
                                    .needs = needs_of_completeness,
                                    .plan = for_each_records(plan_completeness),
                                    .judge = judged_by_its_records<judge_completeness>,
                                    .refine = refined_by_its_records<diagnose_lookback>};

}  // namespace rerunproof::checks

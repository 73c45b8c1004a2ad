#include "engine/explore/prove.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/exec/process_executor.h"
#include "engine/explore/confirm.h"
#include "engine/explore/explain.h"
#include "engine/explore/moved_points.h"
#include "engine/explore/quick_runs.h"
#include "engine/explore/selection.h"
#include "engine/explore/summary.h"
#include "engine/explore/uncompared_files.h"
#include "engine/explore/volatiles.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "scenarios/oracles/shape.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

using Clock = std::chrono::steady_clock;

const Check& check_named(const std::vector<Check>& checks, const std::string& id) {
  const auto found = std::find_if(checks.begin(), checks.end(), [&](const Check& check) { return check.id == id; });
  if (found == checks.end()) throw UsageError(fmt::format("there is no check \"{}\"", id));
  return *found;
}

// A key that the config does not use adds nothing to the digest.
void add_optional_keys(DigestBuilder& plan, const Config& config) {
  if (config.strict) plan.add("strict");
  for (const SourceSpec& source : config.sources)
    plan.add("source").add(source.name).add(join(source.command.words, "\n"));
  for (const std::string& url : config.webhooks) plan.add("webhook").add(url);
  if (config.previous) plan.add("previous").add(join(config.previous.words, "\n"));
  if (config.rebuild) plan.add("rebuild").add(join(config.rebuild.words, "\n"));
  for (const auto& [name, sql] : config.expect) plan.add("expect").add(name).add(sql);
  if (config.promises.notices) plan.add("notices").add(static_cast<std::uint64_t>(*config.promises.notices));
  if (config.promises.live_source) plan.add("live_source");
  for (const auto& [name, kind] : config.volatiles)
    plan.add("volatile").add(name).add(static_cast<std::uint64_t>(kind));
  for (const auto& [name, relative] : config.tolerance)
    plan.add("tolerance").add(name).add(fmt::format("{}", relative));
  for (const auto& [name, reason] : config.blind_spots) plan.add("blind_spots").add(name).add(reason);
  // Only how many: under a home folder their paths differ between the machines of one sharded run.
  if (!config.passthrough.empty()) plan.add("passthrough").add(config.passthrough.size());
}

Digest plan_digest_of(const Config& config, const ProofOptions& options, const Inputs& inputs) {
  DigestBuilder plan;
  plan.add(inputs.digest()).add(terms_of(config)).add(config.watermark).add(config.raw);
  for (const Command* command : {&config.setup, &config.deliver, &config.extract, &config.run})
    plan.add(join(command->words, "\n"));
  for (const auto* entries : {&config.env, &config.metrics, &config.ignore, &config.waive}) {
    for (const auto& [name, value] : *entries) plan.add(name).add(value);
  }
  for (const TargetSpec& target : config.targets)
    plan.add(target.kind).add(kind_of(target).is_server() ? "" : target.location);
  for (const auto* ids : {&options.only, &options.skip, &options.require}) plan.add(join(*ids, ","));
  add_optional_keys(plan, config);
  if (options.depth == Depth::Light) plan.add(options.light_cases);
  if (options.depth == Depth::Quick) plan.add("quick").add(options.quick_cases);
  return plan.add(options.plan.seed).add(options.plan.cases).add(options.plan.exhaustive ? 1U : 0U).finish();
}

// One `run`, from the clean run to the report.
class Prover {
 public:
  Prover(Executor& executor, const ProofOptions& options, Clock::time_point started)
      : executor_(executor),
        config_(executor.snapshot().config),
        options_(options),
        started_(started),
        plan_(options.plan),
        quick_runs_(config_, executor.notes()) {
    for (const Check& check : options.checks) {
      const std::optional<CheckResult> excused = excuse_for(check, config_, options);
      report().checks.push_back(excused.value_or(CheckResult{check.id, Status::Inconclusive}));
      if (!excused) checks_.push_back({&check});
    }
    describe_run();
  }

  Proof prove() {
    doubting([&] { run_checks(); });
    doubting([&] { executor_.finish(); });
    for (CheckResult& result : report().checks) {
      if (result.status == Status::Inconclusive && !result.reason) result.reason = "it did not get to run";
      insist_on_named(result, options_);
    }
    std::ranges::copy(executor_.notes().notes(!has_advised_on_refusals_), std::back_inserter(report().notes));
    proof_.refused_databases = executor_.notes().refused_databases();
    report().masks = masks_of(config_, volatiles_, varying_columns_);
    blind_spots_.merge(executor_.notes().blind_spots());
    add_blind_spots(report(), blind_spots_, config_);
    if (options_.on_footprint) options_.on_footprint(executor_.notes().footprint());
    report().coverage.pipeline_runs = executor_.notes().runs();
    report().seconds = std::chrono::duration<double>(Clock::now() - started_).count();
    report().verdict = verdict_of(report());
    return std::move(proof_);
  }

 private:
  Report& report() { return proof_.report; }
  CheckResult& result_of(const std::string& id) { return *std::ranges::find(report().checks, id, &CheckResult::id); }

  void doubting(const std::function<void()>& work) {
    try {
      work();
    } catch (const FailedRun& failure) {
      report().reason = failure.what();
      has_advised_on_refusals_ = !failure.next_step.empty();
      report().next_step = has_advised_on_refusals_ ? failure.next_step : failure.remedy;
      report().output = failure.output;
    } catch (const Doubt& doubt) {
      report().reason = doubt.what();
      report().next_step = doubt.remedy;
    }
  }

  void describe_run() {
    const Snapshot& snapshot = executor_.snapshot();
    std::vector<std::string> words = config_.run.words;
    if (!config_.run.is_script) std::ranges::transform(words, words.begin(), shell_quote);
    report().name = config_.name;
    report().command = join(words, " ");
    report().seed = options_.plan.seed;
    report().shard = options_.shard;
    report().strict = config_.strict;
    report().tolerances.emplace();
    for (const auto& [name, relative] : config_.tolerance) report().tolerances->push_back({name, relative});
    report().plan_digest = plan_digest_of(config_, options_, snapshot.inputs).hex();
    report().batches_digest = snapshot.inputs.digest().hex();
    report().started = format_instant(std::chrono::floor<std::chrono::seconds>(snapshot.started));
    report().coverage.exhaustive = options_.plan.exhaustive;
    report().coverage.quick = options_.depth == Depth::Quick;
    plan_.now = snapshot.started;
  }

  void run_checks() {
    if (options_.progress) options_.progress("Running the pipeline cleanly", 0, 0);
    const auto unmasked = std::make_shared<CachedOracle>(executor_, plan_.exhaustive ? Policy::Exact : Policy::Sharing);
    time_of_a_run_ = std::chrono::duration_cast<Duration>(Clock::now() - started_) / executor_.notes().runs();
    blind_spots_ = blind_spots_in(unmasked->clean_run());
    unmasked->require_a_change();
    // The rows of cut tables are known only after `setup`.
    report().batches_digest = executor_.snapshot().inputs.digest().hex();
    choose_depth(*unmasked);
    report().coverage.generated_cases = plan_.cases;

    if (options_.budget) unmasked->runs().budget().stop_at(started_ + *options_.budget);
    // The runs are remembered, so judging them again with more masks costs few new ones.
    while (!explore(unmasked)) {
      for (PlannedCheck& each : checks_) each.plan.reset();
    }
  }

  // Whether time alone has changed a column since the clean run, which is asked when a new suspect could be just that.
  bool finds_new_stamps(const Oracles& oracles, RunTally& tally, std::size_t& suspects_met) {
    std::size_t suspects = 0;
    for (const PlannedCheck& each : checks_) {
      if (each.check->sees_variation || each.check->moves_clock) continue;
      for (const auto& [key, suspect] : tally.checks[each.check->id].suspects)
        suspects += suspect.keeps_row_count ? 1 : 0;
    }
    if (std::exchange(suspects_met, suspects) == suspects) return false;
    const std::size_t known = stamps_.size();
    stamps_.merge(stamps_changed_since(*oracles.variation().oracle));
    return stamps_.size() > known;
  }

  // False if it must be done again, since what it has judged was blamed on the wrong thing.
  bool explore(const std::shared_ptr<const CachedOracle>& unmasked) {
    const Oracles oracles(unmasked, stamps_);
    Guarded<RunTally> tally;
    const Search search{oracles, options_, plan_, quick_runs_, tally};
    Confirmer confirmer(search, checks_);
    std::size_t suspects_met = 0;
    bool is_stale = false;
    const std::function<bool()> confirm = [&] {
      const auto all = tally.lock();
      return quick_runs_.uncounted([&] {
        is_stale = is_stale || finds_new_stamps(oracles, *all, suspects_met);
        return !is_stale && confirmer.confirm_new(*all);
      });
    };
    const auto complete = [&] { return quick_runs_.uncounted([&] { return confirmer.complete(*tally.lock()); }); };
    if (plan_.quick && !oracles.have_failed()) begin_quick_search(*oracles.variation().oracle);
    Scheduler scheduler(search, checks_, confirm);
    const bool is_whole = scheduler.play_plans() && complete() && scheduler.play_follow_ups() && complete();
    if (is_stale) return false;
    unmasked->runs().budget().stop_at(kNoDeadline);

    add_coverage(report(), *tally.lock());
    add_results(confirmer, *tally.lock(), is_whole);
    if (plan_.quick) report().notes.push_back(note_on_quick_depth(report(), quick_runs_.most()));
    if (report().coverage.cut_short) advise_on_budget(scheduler.share_played());
    quick_runs_.lift();
    add_variation(oracles.variation());
    const CheckResult* replay = find_check(report(), "replay");
    const CheckTally replays = tally.lock()->checks["replay"];
    const bool replayed =
        replay != nullptr && replay->cases > 0 && !replays.cut_short && !replays.out_of_runs && !replays.doubt;
    report().metrics = metrics_of(*oracles.variation().oracle, replayed && (options_.shard.index == 1 || plan_.quick));
    if (!options_.moments) return true;
    const CachedOracle& oracle = *oracles.variation().oracle;
    for (const auto& [moment, scenario] : options_.moments(oracle, proof_.cases)) {
      const auto history = oracle.history_of(scenario);
      if (history->fired()) add_reading(report().metrics, moment, *history->last_state());
    }
    return true;
  }

  // The look at files outside the targets is never left out, so its runs are made before those that can be.
  void begin_quick_search(const CachedOracle& oracle) {
    quick_runs_.stop_at(quick_runs_.most() / 2);
    try {
      uncompared_files(oracle);
    } catch (const OutOfTime&) {
      // It is finished after the checks have had their turns.
    }
    quick_runs_.stop_at(quick_runs_.most());
  }

  void advise_on_budget(double share_played) {
    const Duration spent = std::chrono::duration_cast<Duration>(Clock::now() - started_);
    report().next_step = step_after_budget({.budget = *options_.budget,
                                            .spent = spent,
                                            .share_played = share_played,
                                            .quick_time = time_of_a_run_ * quick_runs_.most(),
                                            .is_quick = plan_.quick,
                                            .is_exhaustive = plan_.exhaustive});
  }

  void choose_depth(const CachedOracle& oracle) {
    if (options_.depth == Depth::Quick) {
      report().coverage.light = plan_.quick = plan_.light = true;
      plan_.cases = options_.quick_cases;
      oracle.runs().budget().admit_while([this] { return quick_runs_.admits_a_run(); });
      return;
    }
    report().coverage.light = plan_.light =
        (options_.depth == Depth::ByPace ? depth_for(oracle) : options_.depth) == Depth::Light;
    if (!plan_.light) return;
    plan_.cases = options_.light_cases;
    const double seconds = std::chrono::duration<double>(oracle.quickest_batch()).count();
    const std::string why = options_.depth == Depth::Light
                                ? "As the options, the config or the baseline asked"
                                : fmt::format("Since a run takes {:.1f} s of processor time", seconds);
    report().notes.push_back(why +
                             ", the depth was light: every kill point, but small samples of other faults and of "
                             "generated batches. `--depth full` tries more.");
  }

  void add_results(const Confirmer& confirmer, RunTally& tally, bool is_whole) {
    for (Confirmed& each : confirmer.results(tally)) {
      CheckResult& result = result_of(each.saved.check);
      if (std::ranges::count(result.findings, each.finding.key, &Finding::key) == 0) {
        proof_.cases.push_back(each.saved);
        if (!options_.keep_in.empty()) {
          result.notes.push_back(
              fmt::format("The workspace after {} is kept in {}.", each.finding.key,
                          keep_workspace(executor_.snapshot(), each.workspace, options_.keep_in, result.id)));
        }
      }
      add_finding(result.findings, std::move(each.finding));
    }
    for (const PlannedCheck& each : checks_) {
      const Check& check = *each.check;
      CheckResult& result = result_of(check.id);
      CheckTally& own = tally.checks[check.id];
      const bool has_work_left = !each.plan || check.plan_pairs != nullptr || check.also_judges != nullptr;
      if (!is_whole && has_work_left && !own.doubt) own.doubt = stopped_early();
      if (each.plan || !is_whole || !result.findings.empty()) settle(result, each.plan.value_or(Plan()), own, config_);
    }
  }

  void add_variation(const Variation& variation) {
    volatiles_ = variation.oracle->volatiles();
    varying_columns_ = variation.columns;
    const std::set<std::string> compared = steady_files(*variation.oracle);
    std::erase_if(blind_spots_, [&](const BlindSpot& spot) { return compared.contains(spot.name); });
    blind_spots_.merge(uncompared_files(*variation.oracle));
    for (const PlannedCheck& each : checks_) {
      CheckResult& result = result_of(each.check->id);
      if (result.cases > 0 && !each.check->sees_variation)
        std::ranges::copy(variation.notes, std::back_inserter(result.notes));
    }
    if (const std::vector<std::string> names = varying_shapes(*variation.oracle); !names.empty()) {
      report().notes.push_back(
          fmt::format("The shape of {} differs between two clean runs, so only the parts that both have are compared.",
                      join(names, ", ")));
    }
  }

  Executor& executor_;
  const Config& config_;
  const ProofOptions& options_;
  const Clock::time_point started_;
  PlanOptions plan_;
  QuickRuns quick_runs_;
  Duration time_of_a_run_{0};  // In the clean run.
  std::vector<PlannedCheck> checks_;
  Volatiles volatiles_;
  std::set<std::string> varying_columns_;
  std::set<std::string> stamps_;
  std::set<BlindSpot> blind_spots_;
  bool has_advised_on_refusals_ = false;
  Proof proof_;
};

// The case as it was saved, unless its points have moved and it is found again near them.
Trace trace_of_case(const CachedOracle& oracle, const Check& check, const SavedCase& saved) {
  const auto violations_in = [&](const Trace& trace) {
    const History history = oracle.history_of(trace);
    return history.fired() ? check.judge(history, oracle).violations : std::vector<Violation>();
  };
  Trace as_saved = oracle.trace_of(saved.scenario, {.records_points = true});
  const std::vector<Scenario> moved = with_moved_points(as_saved, saved.like_points);
  if (moved.empty() || !violations_in(as_saved).empty()) return as_saved;
  for (const Scenario& scenario : moved) {
    Trace trace = oracle.trace_of(scenario);
    for (Violation& violation : violations_in(trace)) {
      const Finding found = Explainer().explain(std::move(violation), check, oracle.history_of(trace), oracle, oracle);
      if (found.key == saved.finding || found.largest_key == saved.finding) return trace;
    }
  }
  return as_saved;
}

CheckResult replay_in(Executor& executor, const Check& check, const SavedCase& saved, const ProofOptions& options) {
  const CachedOracle oracle(executor, Policy::Exact, saved.volatiles);
  oracle.require_a_change();
  const Trace trace = trace_of_case(oracle, check, saved);
  const History history = oracle.history_of(trace);
  CheckResult result{
      .id = check.id, .status = Status::Pass, .cases = 1, .planned = 1, .notes = executor.notes().notes()};
  if (!options.keep_in.empty()) {
    const Tree workspace = executor.snapshot().layout.paths().workspace_of(trace.steps.back().after->tree);
    const std::string kept = keep_workspace(executor.snapshot(), workspace, options.keep_in, check.id);
    result.notes.push_back(fmt::format("The workspace after the last step is kept in {}.", kept));
  }
  if (!history.fired()) {
    result.status = Status::Inconclusive;
    result.reason =
        "the case's fault did not strike: its point is gone from the pipeline. Use `run` to try every point anew";
    return result;
  }
  if (const Judgement judgement = check.judge(history, oracle); !judgement.is_judged()) {
    result.status = Status::Inconclusive;
    result.reason = "the case could not be judged: " + *judgement.not_judged;
    result.cases = 0;
    result.not_judged = 1;
    return result;
  }
  for (Confirmed& each : findings_in(oracle, check, trace, Explainer(), oracle))
    add_finding(result.findings, std::move(each.finding));
  if (!result.findings.empty()) result.status = Status::Fail;
  return result;
}

// The main thread adopts orphaned processes, and so must not trace any.
void off_the_main_thread(const std::function<void()>& work) {
  parallel_for(1, 1, [&](std::size_t /*only*/) { work(); });
}

}  // namespace

Proof prove(const Config& config, const ProofOptions& options) {
  validate_selection(options);
  Proof proof;
  off_the_main_thread([&] {
    const Clock::time_point started = Clock::now();
    ProcessExecutor executor(
        config, {options.jobs, options.uncopied, options.shard.count > 1, options.on_footprint != nullptr});
    proof = Prover(executor, options, started).prove();
  });
  return proof;
}

Proof prove(Executor& executor, const ProofOptions& options) { return Prover(executor, options, Clock::now()).prove(); }

CheckResult replay_case(const Config& config, const SavedCase& saved, const ProofOptions& options) {
  const Check& check = check_named(options.checks, saved.check);
  if (const std::optional<CheckResult> excused = excuse_for(check, config, {})) {
    return {.id = check.id, .status = Status::Inconclusive, .reason = "the check cannot run: " + *excused->reason};
  }
  CheckResult result;
  off_the_main_thread([&] {
    ProcessExecutor executor(config, {1, options.uncopied});
    result = replay_in(executor, check, saved, options);
    executor.finish();
  });
  return result;
}

}  // namespace rerunproof

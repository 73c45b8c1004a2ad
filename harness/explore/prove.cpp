#include "explore/prove.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "explore/confirm.h"
#include "explore/selection.h"
#include "explore/summary.h"
#include "explore/volatiles.h"
#include "model/text.h"
#include "scenarios/shape.h"
#include "support/parallel.h"

namespace rerunproof {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kSlowRun{1500};

const Check& check_named(const std::vector<Check>& checks, const std::string& id) {
  const auto found = std::find_if(checks.begin(), checks.end(), [&](const Check& check) { return check.id == id; });
  if (found == checks.end()) throw UsageError(fmt::format("there is no check \"{}\"", id));
  return *found;
}

// A key that the config does not use adds nothing to the digest.
void add_optional_keys(DigestBuilder& plan, const Config& config) {
  if (config.strict) plan.add("strict");
  for (const auto& [name, kind] : config.volatiles)
    plan.add("volatile").add(name).add(static_cast<std::uint64_t>(kind));
  for (const auto& [name, relative] : config.tolerance)
    plan.add("tolerance").add(name).add(fmt::format("{}", relative));
  for (const auto& [name, reason] : config.blind_spots) plan.add("blind_spots").add(name).add(reason);
  // Only how many: under a home folder their paths differ between the machines of one sharded run.
  if (!config.passthrough.empty()) plan.add("passthrough").add(config.passthrough.size());
}

Digest digest_of(const Config& config, const ProofOptions& options, const WorkerPool& pool) {
  DigestBuilder plan;
  plan.add(pool.inputs().digest()).add(terms_of(config)).add(config.watermark).add(config.raw);
  for (const Command* command : {&config.setup, &config.deliver, &config.extract, &config.run})
    plan.add(join(command->words, "\n"));
  for (const auto* entries : {&config.env, &config.metrics, &config.ignore, &config.waive}) {
    for (const auto& [name, value] : *entries) plan.add(name).add(value);
  }
  for (const TargetSpec& target : config.targets)
    plan.add(target.kind).add(target.kind == "postgres" ? "" : target.location);
  for (const auto* ids : {&options.only, &options.skip, &options.require}) plan.add(join(*ids, ","));
  add_optional_keys(plan, config);
  if (options.depth == Depth::Light) plan.add(options.light_cases);
  return plan.add(options.plan.seed).add(options.plan.cases).add(options.plan.exhaustive ? 1U : 0U).finish();
}

// One `run`, from the clean run to the report.
class Prover {
 public:
  Prover(const Config& config, const ProofOptions& options)
      : config_(config), options_(options), determinism_(check_named(all_checks(), "determinism")) {
    if (options.budget) deadline_ = started_ + *options.budget;
    for (const Check& check : options.checks) {
      const std::optional<CheckResult> excused = excuse_for(check, config, options);
      report().checks.push_back(excused.value_or(CheckResult{check.id, Status::Inconclusive}));
      if (!excused) chosen_.push_back(&check);
    }
  }

  Proof prove() {
    WorkerPool pool(config_, {options_.jobs, options_.uncopied});
    describe_run(pool);
    try {
      run_checks(pool);
    } catch (const FailedRun& failure) {
      report().reason = failure.what();
      report().output = failure.output;
    } catch (const Doubt& doubt) {
      report().reason = doubt.what();
    }
    try {
      pool.finish();
    } catch (const Doubt& doubt) {
      report().reason = doubt.what();
    }
    for (CheckResult& result : report().checks) {
      if (result.status == Status::Inconclusive && !result.reason) result.reason = "it did not get to run";
      insist_on_named(result, options_);
    }
    const std::vector<std::string> notes = pool.notes();
    report().notes.insert(report().notes.end(), notes.begin(), notes.end());
    report().masks = masks_of(config_, variation_.volatiles, variation_.columns);
    blind_spots_.merge(pool.blind_spots());
    add_blind_spots(report(), blind_spots_, config_);
    report().coverage.pipeline_runs = pool.pipeline_runs();
    report().seconds = std::chrono::duration<double>(Clock::now() - started_).count();
    report().verdict = verdict_of(report());
    return std::move(proof_);
  }

 private:
  Report& report() { return proof_.report; }

  CheckResult& result_of(const std::string& id) {
    return *std::find_if(report().checks.begin(), report().checks.end(),
                         [&](const CheckResult& each) { return each.id == id; });
  }

  bool is_chosen(const std::string& id) const {
    return std::any_of(chosen_.begin(), chosen_.end(), [&](const Check* check) { return check->id == id; });
  }

  void describe_run(const WorkerPool& pool) {
    std::vector<std::string> words = config_.run.words;
    if (!config_.run.is_script) std::transform(words.begin(), words.end(), words.begin(), shell_quote);
    report().name = config_.name;
    report().command = join(words, " ");
    report().strict = config_.strict;
    report().seed = options_.plan.seed;
    report().shard = options_.shard;
    report().plan_digest = digest_of(config_, options_, pool).hex();
    report().batches_digest = pool.inputs().digest().hex();
    report().started = format_instant(std::chrono::floor<std::chrono::seconds>(pool.started()));
    report().coverage.exhaustive = options_.plan.exhaustive;
  }

  void run_checks(WorkerPool& pool) {
    if (options_.progress) options_.progress("Running the pipeline cleanly", 0, 0);
    CachedOracle oracle(pool, options_.plan.exhaustive ? RunCache::Mode::Exhaustive : RunCache::Mode::Sweeping, {});
    blind_spots_ = blind_spots_in(oracle.clean_run());
    oracle.require_a_change();
    find_volatiles(oracle);
    oracle.require_a_change();
    describe_depth(oracle);

    oracle.runs().stop_at(deadline_);
    RunTally tally;
    const std::vector<PlannedCheck> planned = plan_checks(oracle, tally);
    run_schedule(oracle, planned, {options_.shard, options_.progress}, tally);
    add_coverage(report(), tally);
    add_findings(oracle, planned, tally, variation_);
    oracle.runs().stop_at(kNoDeadline);
    const bool replayed = is_chosen("replay") && !tally.checks["replay"].cut_short;
    report().metrics = metrics_of(oracle, replayed && options_.shard.index == 1);
  }

  PlanOptions plan_options(const CachedOracle& oracle) const {
    PlanOptions plan = options_.plan;
    plan.now = oracle.runs().pool().started();
    plan.light =
        options_.depth == Depth::Light || (options_.depth == Depth::ByPace && oracle.quickest_batch() >= kSlowRun);
    if (plan.light) plan.cases = options_.light_cases;
    return plan;
  }

  void describe_depth(const CachedOracle& oracle) {
    report().coverage.light = plan_options(oracle).light;
    if (!report().coverage.light) return;
    const std::string why =
        options_.depth == Depth::Light
            ? "As asked"
            : fmt::format("Since a run takes {:.1f} s", std::chrono::duration<double>(oracle.quickest_batch()).count());
    report().notes.push_back(why +
                             ", the depth was light: every kill point, but small samples of other faults and of "
                             "generated batches. `--depth full` tries more.");
  }

  // The second clean run has to wait, takes only one worker, and until it ends what is volatile is unknown. No verdict
  // can be reached meanwhile, but the runs that the checks will need are made and remembered.
  std::shared_ptr<const History> play_while_warming_up(const CachedOracle& oracle, const Scenario& apart) const {
    RunCache& runs = oracle.runs();
    runs.stop_at(deadline_);
    std::future<void> warm_up = std::async(std::launch::async, [&] {
      RunTally unused;
      run_schedule(oracle, plan_checks(oracle, unused), {options_.shard}, unused);
    });
    std::shared_ptr<const History> history;
    {
      const std::unique_ptr<RunCache, void (*)(RunCache*)> stops(&runs,
                                                                 [](RunCache* it) { it->stop_at(Clock::now()); });
      history = oracle.history_of(apart);
    }
    warm_up.get();
    runs.stop_at(kNoDeadline);
    return history;
  }

  void find_volatiles(CachedOracle& oracle) {
    const PlannedCheck planned{&determinism_, determinism_.plan(oracle, options_.plan)};
    const Experiment& again = planned.plan.experiments.front();
    const Judgement judgement = determinism_.judge(*play_while_warming_up(oracle, again.scenario), oracle);
    if (is_chosen(determinism_.id)) {
      RunTally tally;
      CheckTally& own = tally.checks[determinism_.id];
      // Every shard needs the masks, and the first reports them.
      const bool is_mine = options_.shard.index == 1;
      own.planned = own.own_cases = is_mine ? 1 : 0;
      own.other_shards = is_mine ? 0 : 1;
      if (is_mine) add_judgement(own, judgement, again, 0);
      add_findings(oracle, {planned}, tally, {});
    }
    variation_ = mask_variation(oracle, determinism_, judgement.violations);
    if (const std::vector<std::string> names = varying_shapes(oracle); !names.empty()) {
      report().notes.push_back(
          fmt::format("The shape of {} differs between two clean runs, so only the parts that both have are compared.",
                      join(names, ", ")));
    }
  }

  std::vector<PlannedCheck> plan_checks(const CachedOracle& oracle, RunTally& tally) const {
    std::vector<PlannedCheck> planned;
    for (const Check* check : chosen_) {
      if (check->id == std::string_view(determinism_.id)) continue;
      planned.push_back({.check = check, .light = plan_options(oracle).light});
      for (const SavedCase& saved : options_.saved) {
        if (saved.check == check->id && options_.shard.index == 1) planned.back().saved.push_back({saved.scenario});
      }
      tally.checks[check->id];
    }
    parallel_for(planned.size(), oracle.runs().pool().jobs(), [&](std::size_t i) {
      CheckTally& own = tally.checks.at(planned[i].check->id);
      try {
        planned[i].plan = planned[i].check->plan(oracle, plan_options(oracle));
      } catch (const OutOfTime&) {
        own.cut_short = true;
      } catch (const Doubt& doubt) {
        own.doubt = doubt.what();
      }
    });
    return planned;
  }

  void add_findings(const CachedOracle& oracle, const std::vector<PlannedCheck>& planned, RunTally& tally,
                    const Variation& variation) {
    std::vector<Confirmed> confirmed = confirm(oracle, planned, variation.volatiles, options_.progress, tally);
    std::stable_sort(confirmed.begin(), confirmed.end(),
                     [](const Confirmed& a, const Confirmed& b) { return a.finding.order < b.finding.order; });
    for (Confirmed& each : confirmed) {
      CheckResult& result = result_of(each.saved.check);
      const auto has_its_key = [&](const Finding& finding) { return finding.key == each.finding.key; };
      if (std::none_of(result.findings.begin(), result.findings.end(), has_its_key)) {
        proof_.cases.push_back(each.saved);
        if (!options_.keep_in.empty()) {
          result.notes.push_back(
              fmt::format("The workspace after {} is kept in {}.", each.finding.key,
                          keep_workspace(oracle.runs().pool(), each.workspace, options_.keep_in, result.id)));
        }
      }
      add_finding(result.findings, std::move(each.finding));
    }
    for (const PlannedCheck& each : planned) {
      CheckResult& result = result_of(each.check->id);
      settle(result, each.plan, tally.checks[result.id], config_);
      if (result.cases > 0) result.notes.insert(result.notes.end(), variation.notes.begin(), variation.notes.end());
    }
  }

  const Config& config_;
  const ProofOptions& options_;
  const Check& determinism_;
  const Clock::time_point started_ = Clock::now();
  Deadline deadline_ = kNoDeadline;
  std::vector<const Check*> chosen_;
  Variation variation_;
  std::set<BlindSpot> blind_spots_;
  Proof proof_;
};

CheckResult replay_in(WorkerPool& pool, const Check& check, const SavedCase& saved, const ProofOptions& options) {
  const CachedOracle oracle(pool, RunCache::Mode::Confirming, saved.volatiles);
  oracle.require_a_change();
  const auto history = oracle.history_of(saved.scenario);
  CheckResult result{.id = check.id, .status = Status::Pass, .cases = 1, .planned = 1, .notes = pool.notes()};
  if (!options.keep_in.empty()) {
    const std::string kept = keep_workspace(pool, workspace_after(oracle, *history), options.keep_in, check.id);
    result.notes.push_back(fmt::format("The workspace after the last step is kept in {}.", kept));
  }
  if (!history->fired()) {
    result.status = Status::Inconclusive;
    result.reason =
        "the case's fault did not strike: its point is gone from the pipeline. Use `run` to try every point anew";
    return result;
  }
  if (const Judgement judgement = check.judge(*history, oracle); !judgement.is_judged()) {
    result.status = Status::Inconclusive;
    result.reason = "the case could not be judged: " + *judgement.not_judged;
    result.cases = 0;
    result.not_judged = 1;
    return result;
  }
  for (Confirmed& each : findings_in(oracle, check, *history)) add_finding(result.findings, std::move(each.finding));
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
  off_the_main_thread([&] { proof = Prover(config, options).prove(); });
  return proof;
}

CheckResult replay_case(const Config& config, const SavedCase& saved, const ProofOptions& options) {
  const Check& check = check_named(options.checks, saved.check);
  if (const std::optional<CheckResult> excused = excuse_for(check, config, {})) {
    return {.id = check.id, .status = Status::Inconclusive, .reason = "the check cannot run: " + *excused->reason};
  }
  CheckResult result;
  off_the_main_thread([&] {
    WorkerPool pool(config, {1, options.uncopied});
    try {
      result = replay_in(pool, check, saved, options);
      pool.finish();
    } catch (const FailedRun& failure) {
      throw Doubt(fmt::format("{}. Its last output:\n{}", failure.what(), failure.output));
    }
  });
  return result;
}

}  // namespace rerunproof

#include "explore/scenario_runner.h"

#include <algorithm>
#include <map>
#include <set>

#include "exec/aftermath.h"
#include "explore/point_selection.h"
#include "scenarios/narration.h"

namespace rerunproof {
namespace {

// The clock keeps running from the harness's start, so that two runs `at` one time still see different times.
Duration offset_to(const std::optional<Instant>& at, const WorkerPool& pool) {
  return at ? *at - pool.started() : Duration::zero();
}

// Where a batch id stands.
struct AttemptState {
  unsigned attempt = 0;
  Digest content;
  bool extracted = false;  // The attempt is whole.
};

// The runs of one step's commands, up to the first that failed.
using Pass = std::vector<RunPtr>;

class ScenarioRunner {
 public:
  ScenarioRunner(RunCache& runs, const Scenario& scenario, bool recorded, bool real_kills)
      : runs_(runs), pool_(runs.pool()), config_(pool_.config()), recorded_(recorded), real_kills_(real_kills) {
    trace_.scenario = scenario;
  }

  Trace play() {
    world_ = starting_world(runs_);
    for (Step& step : trace_.scenario.steps) {
      current_ = {};
      if (!play(step)) break;
      current_.after = world_;
      if (!current_.before) current_.before = world_;
      trace_.steps.push_back(std::move(current_));
    }
    return std::move(trace_);
  }

 private:
  const Batch& batch(std::size_t index) const { return trace_.scenario.batches[index]; }
  StepResult& result() { return current_.result; }

  // False if the step's fault aims at many points.
  bool play(Step& step) {
    if (step.kind == StepKind::RetryIfFailed && !failed_.contains(step.batch)) {
      result().ran = false;
      return true;
    }
    if (!prepare(step, step.batch)) return true;
    const bool overlaps = step.fault.kind == FaultKind::Pause;
    if (overlaps && step.fault.other_batch != step.batch && !prepare(step, step.fault.other_batch)) return true;
    current_.before = world_;
    if (config_.extract) result().raw = raw_of(step.batch);

    // Damage and overlap concern `run` alone, so any extract is done with first.
    if (step.damage || overlaps) {
      const bool extracted = extract(step, step.batch) && (!overlaps || extract(step, step.fault.other_batch));
      result().fired = extracted && (!step.damage || damage(step));
      if (!result().fired) return true;
    }
    if (step.fault && !run_faulted(step)) return false;
    // No sweep follows in a confirmation.
    const bool records = recorded_ && runs_.mode() != RunCache::Mode::Confirming;
    if (!step.fault) adopt(step, run_pass(step, records ? Recording::Kills : Recording::None));

    if (step.damage) progress_of(step.batch).extracted = false;
    if (recorded_) list_data_files(step.batch);
    result().notices = notices_between(pool_.layout(), *current_.before, *world_);
    note_end(step.batch, result().exit);
    if (result().other_exit && (step.fault.other_batch != step.batch || result().exit.succeeded)) {
      note_end(step.fault.other_batch, *result().other_exit);
    }
    return true;
  }

  void note_end(std::size_t index, const Exit& exit) {
    exit.succeeded ? void(failed_.erase(index)) : void(failed_.insert(index));
  }

  AttemptState& progress_of(std::size_t index) { return progress_[batch(index).id]; }

  // Puts the input in place, picks the attempt, and delivers. False if the step cannot go on.
  bool prepare(const Step& step, std::size_t index) {
    const Batch& next = batch(index);
    const Digest content = digest_of(next);
    if (next.at) clock_ = std::max(clock_.value_or(*next.at), *next.at);
    AttemptState& progress = progress_of(index);
    const bool is_spent = progress.content != content || (config_.extract && !progress.extracted);
    if (step.attempt == Attempt::New || (is_spent && step.attempt != Attempt::Existing)) {
      progress = {progress.attempt + 1, content};
    }
    if (step.kind != StepKind::Run) return true;

    if (!next.input.empty()) {
      const std::optional<Tree> input = pool_.inputs().content_of(next);
      result().fired = input.has_value();
      if (!input) return false;
      // An input that is already there keeps its time, as it would on a real rerun.
      const std::string place = pool_.inputs().place_of(next.input);
      if (entry_at(place).digest() != input->digest()) put(place, *input);
    }
    if (!config_.deliver || !delivered_.insert(content).second) return true;
    const RunPtr delivery = run(world_, invocation(Stage::Deliver, step, index), Recording::None);
    world_ = delivery->after;
    // The delivery is the harness's doing, so its failure says nothing about the pipeline.
    if (!delivery->exit.succeeded) result() = {.exit = delivery->exit, .fired = false};
    return delivery->exit.succeeded;
  }

  Tree entry_at(const std::string& path) const { return world_->tree.at(pool_.layout().paths().in_tree(path)); }

  void put(const std::string& path, const Tree& entry) {
    auto world = std::make_shared<World>(*world_);
    world->tree = world->tree.with(pool_.layout().paths().in_tree(path), entry);
    world->files = pool_.layout().digests_of(world->tree, world->time_marks);
    if (world->files.stores != world_->files.stores) world->recovered.reset();
    world_ = std::move(world);
  }

  Placeholders values_of(std::size_t index) {
    Placeholders values = {{"batch", batch(index).id},
                           {"input", pool_.inputs().place_of(batch(index).input)},
                           {"attempt", std::to_string(progress_of(index).attempt)}};
    values["raw"] = fill_in(config_.raw, values);
    return values;
  }

  std::string raw_of(std::size_t index) { return values_of(index)["raw"]; }
  std::string damageable(std::size_t index) { return values_of(index)[config_.extract ? "raw" : "input"]; }

  Invocation invocation(Stage stage, const Step& step, std::size_t index) {
    return {stage, values_of(index), offset_to(clock_, pool_) + step.clock_shift, step.time_zone};
  }

  RunPtr run(const WorldPtr& world, const Invocation& command, Recording recording) {
    return trace_.scenario.apart ? runs_.run_apart(world, command) : runs_.run(world, command, recording, !real_kills_);
  }

  bool extract(const Step& step, std::size_t index) {
    if (!config_.extract || progress_of(index).extracted) return true;
    const RunPtr extraction = run(world_, invocation(Stage::Extract, step, index), Recording::None);
    world_ = extraction->after;
    result().exit = extraction->exit;
    return progress_of(index).extracted = extraction->exit.succeeded;
  }

  void list_data_files(std::size_t index) {
    const std::string path = damageable(index);
    if (path.empty()) return;
    for (const std::string& below : pool_.inputs().data_files(entry_at(path))) {
      result().data_files.push_back(path_below(path, below));
    }
  }

  bool damage(const Step& step) {
    const std::string path = damageable(step.batch);
    if (path.empty()) return false;
    list_data_files(step.batch);
    const std::optional<Tree> damaged = pool_.inputs().damaged(entry_at(path), step.damage);
    if (damaged) put(path, *damaged);
    return damaged.has_value();
  }

  std::vector<Stage> stages_of(const Step& step) {
    if (config_.extract && step.attempt == Attempt::Existing) return {Stage::Extract};
    if (config_.extract && !progress_of(step.batch).extracted) return {Stage::Extract, Stage::Run};
    return {Stage::Run};
  }

  // Leaves the player where it was.
  Pass run_pass(const Step& step, Recording recording) {
    Pass pass;
    for (const Stage stage : stages_of(step)) {
      pass.push_back(run(pass.empty() ? world_ : pass.back()->after, invocation(stage, step, step.batch), recording));
      if (!pass.back()->exit.succeeded) break;
    }
    return pass;
  }

  void adopt(const Step& step, const Pass& pass) {
    for (const RunPtr& each : pass) {
      world_ = each->after;
      current_.took += each->took;
      result().exit = each->exit;
      result().other_exit = each->other_exit;
      result().other_stalled = each->other_stalled;
      if (each->exit.stage == Stage::Extract && each->exit.succeeded) progress_of(step.batch).extracted = true;
      if (step.fault) continue;
      result().raw_changes.insert(result().raw_changes.end(), each->changes.begin(), each->changes.end());
      result().clock_blind.insert(result().clock_blind.end(), each->clock_blind.begin(), each->clock_blind.end());
    }
  }

  bool run_faulted(Step& step) {
    Fault& fault = step.fault;
    const bool simulated = fault.kind == FaultKind::PowerCut || (fault.kind == FaultKind::Kill && !real_kills_);
    const bool needs_points = simulated || fault.aim != Aim::AtPoint;
    const Pass unfaulted = run_pass(step, needs_points ? recording_for(fault, pool_) : Recording::None);
    current_.unfaulted = unfaulted.back()->after;
    if (fault.aim == Aim::Somewhere) fault = aimed_somewhere(fault, unfaulted);
    if (fault.aim != Aim::AtPoint) {
      trace_.recordings = unfaulted;
      return false;
    }
    trace_.earlier_recordings = unfaulted;

    result().fired = false;
    for (const RunPtr& usual : unfaulted) {
      const bool is_struck = fault.kind == FaultKind::SideEffects || fault.point.stage == usual->exit.stage;
      const RunPtr outcome = is_struck ? struck(step, *usual, simulated) : usual;
      adopt(step, {outcome});
      result().fired |= is_struck && outcome->fired;
      // The power failed as the command exited, so whoever started it took it for done.
      if (is_struck && fault.kind == FaultKind::PowerCut && fault.point.call == "exit" && usual->exit.succeeded) {
        usual->exit.stage == Stage::Extract ? progress_of(step.batch).extracted = true : result().at_exit = true;
      }
      if (!outcome->exit.succeeded) break;
    }
    result().litter = litter_in(pool_.layout(), *world_, *current_.before, *current_.unfaulted);
    return true;
  }

  RunPtr struck(const Step& step, const Run& usual, bool simulated) {
    const Fault& fault = step.fault;
    const Stage stage = usual.exit.stage;
    if (simulated && (usual.sweep->trusted || fault.kind == FaultKind::PowerCut)) {
      const SweepPoint* point = usual.sweep->trusted ? usual.sweep->find(fault.point) : nullptr;
      constexpr int kKilled = 137;
      return std::make_shared<Run>(Run{.exit = {.succeeded = false, .status = kKilled, .stage = stage},
                                       .after = point != nullptr ? usual.sweep->worlds[point->world] : world_,
                                       .fired = point != nullptr});
    }
    const Invocation other = fault.kind == FaultKind::Pause ? invocation(stage, step, fault.other_batch) : Invocation{};
    return runs_.strike(world_, invocation(stage, step, step.batch), fault, other, usual.took);
  }

  RunCache& runs_;
  WorkerPool& pool_;
  const Config& config_;
  bool recorded_;
  bool real_kills_;

  Trace trace_;
  StepTrace current_;
  WorldPtr world_;
  std::map<std::string, AttemptState> progress_;
  std::set<Digest> delivered_;
  std::set<std::size_t> failed_;
  std::optional<Instant> clock_;  // It never goes back, even for an old batch.
};

}  // namespace

WorldPtr starting_world(RunCache& runs) {
  const WorkerPool& pool = runs.pool();
  if (!pool.config().setup) return pool.first_world();
  const Invocation setup{.stage = Stage::Setup, .clock_offset = offset_to(pool.config().batches.front().at, pool)};
  const RunPtr run = runs.run(pool.first_world(), setup, Recording::None, false);
  if (!run->exit.succeeded) throw FailedRun("`setup` " + describe(run->exit), run->exit.output);
  return run->after;
}

Trace perform(RunCache& runs, const Scenario& scenario, bool recorded) {
  try {
    return ScenarioRunner(runs, scenario, recorded, !runs.simulates_kills()).play();
  } catch (const NeedsRealKill&) {
    return ScenarioRunner(runs, scenario, recorded, true).play();
  }
}

History history_of(RunCache& runs, const Trace& trace) {
  History history{trace.scenario};
  for (const StepTrace& moment : trace.steps) {
    StepResult& result = history.results.emplace_back(moment.result);
    result.before = runs.state_of(moment.before);
    result.after = runs.state_of(moment.after);
    result.unfaulted = moment.unfaulted ? runs.state_of(moment.unfaulted) : result.after;
  }
  return history;
}

}  // namespace rerunproof

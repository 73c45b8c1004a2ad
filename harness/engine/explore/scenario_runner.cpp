#include "engine/explore/scenario_runner.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "engine/exec/aftermath.h"
#include "engine/exec/databases.h"
#include "engine/explore/point_selection.h"
#include "model/operation_names.h"
#include "scenarios/narration.h"

namespace rerunproof {
namespace {

using Means = FaultType::Means;

constexpr int kKilled = 137;

// The clock keeps running from the harness's start, so that two runs `at` one time still see different times.
Duration offset_to(const std::optional<Instant>& at, const Snapshot& snapshot) {
  return at ? *at - snapshot.started : Duration::zero();
}

}  // namespace

bool is_swept(const Step& step) { return step.fault.aim != Aim::AtPoint && step.fault.aim != Aim::Somewhere; }

ScenarioRunner::ScenarioRunner(RunCache& runs, Scenario scenario, RunnerOptions options)
    : runs_(&runs),
      snapshot_(&runs.snapshot()),
      options_(options),
      trace_{std::move(scenario)},
      world_(snapshot_->first_world) {
  if (snapshot_->config.setup) set_up();
  world_ = snapshot_->inputs.start(snapshot_->layout, world_);
}

void ScenarioRunner::set_up() {
  const Config& config = snapshot_->config;
  const CachedRun setup =
      run(world_, {.stage = Stage::Setup, .clock_offset = offset_to(config.batches.front().at, *snapshot_)});
  const Exit& exit = setup.run().exit;
  if (!exit.succeeded) {
    throw FailedRun(
        "`setup` " + describe(exit), exit.output, runs_->executor().notes(),
        remedy_for(exit, "Make `setup` succeed when you run it by hand in a copy of the folder, and run again."));
  }
  world_ = setup.after;
}

const Step* ScenarioRunner::run_to_sweep() {
  for (; has_steps_left(); end_step()) {
    if (!begin_step()) continue;
    if (is_swept(step())) {
      has_begun_ = true;
      recordings_ = run_unfaulted();
      return &step();
    }
    run_commands();
  }
  return nullptr;
}

Trace ScenarioRunner::finish(const std::optional<Point>& point) && {
  if (has_begun_ && point) {
    step().fault.aim = Aim::AtPoint;
    step().fault.limit = 0;
    step().fault.point = *point;
    run_commands();
    end_step();
  }
  if (has_begun_ || run_to_sweep() != nullptr)
    throw std::logic_error("a scenario was played before its fault had a point");
  return std::move(trace_);
}

// False if the step is over before its commands.
bool ScenarioRunner::begin_step() {
  const Step& next = step();
  if (next.kind == StepKind::RetryIfFailed && !failed_.contains(next.batch)) return result().ran = false;
  // A saved case may outlive its command.
  const Config& config = snapshot_->config;
  if (next.stage == Stage::Deliver ? !delivers(config) : !command_of(config, next.stage)) return result().fired = false;
  if (next.stage == Stage::Deliver) {
    if (place_input(next.batch)) deliver(next.batch);
    return false;
  }
  for (const std::string& pattern : next.clean_up) {
    for (const std::string& path : paths_matching(snapshot_->layout, *world_, pattern)) put(path, {});
  }
  const bool changes_source = means_of(next.fault) == Means::PauseForDelivery;
  const bool overlaps = pauses(next.fault) && !changes_source;
  if (!prepare(next.batch) || (changes_source && !place_input(next.fault.other_batch))) return false;
  if (overlaps && next.fault.other_batch != next.batch && !prepare(next.fault.other_batch)) return false;
  current_.before = world_;
  if (snapshot_->config.extract) result().raw = values_of(next.batch)["raw"];
  if (!next.damage && !overlaps) return true;

  // Damage and overlap concern `run` alone, so any extract is done with first.
  const bool extracted = extract(next.batch) && (!overlaps || extract(next.fault.other_batch));
  return result().fired = extracted && (!next.damage || damage());
}

void ScenarioRunner::run_commands() {
  const Step& now = step();
  if (now.fault) {
    run_faulted();
  } else {
    for (const CachedRun& each : run_unfaulted()) adopt(each);
  }
  if (now.damage) attempt_of(now.batch).extracted = false;
  if (options_.lists_data_files) list_data_files();
  result().notices = notices_between(snapshot_->layout, *current_.before, *world_);
  note_end(now.batch, result().exit);
  if (result().other_exit) note_other_end(*result().other_exit);
}

void ScenarioRunner::note_other_end(const Exit& exit) {
  const Fault& fault = step().fault;
  if (means_of(fault) == Means::PauseForDelivery) {
    if (exit.succeeded) delivered_.insert(digest_of(batch(fault.other_batch)));
  } else if (fault.other_batch != step().batch || result().exit.succeeded || means_of(fault) == Means::PauseOrphan) {
    note_end(fault.other_batch, exit);
  }
}

void ScenarioRunner::end_step() {
  current_.after = world_;
  if (!current_.before) current_.before = world_;
  trace_.steps.push_back(std::exchange(current_, {}));
  recordings_.clear();
  has_begun_ = false;
}

void ScenarioRunner::note_end(std::size_t index, const Exit& exit) {
  exit.succeeded ? void(failed_.erase(index)) : void(failed_.insert(index));
}

// Puts the input in place, picks the attempt, and delivers. False if the step cannot go on.
bool ScenarioRunner::prepare(std::size_t index) {
  const Batch& next = batch(index);
  const Digest content = digest_of(next);
  if (next.at) clock_ = std::max(clock_.value_or(*next.at), *next.at);

  AttemptState& attempt = attempt_of(index);
  const bool is_spent = attempt.content != content || (snapshot_->config.extract && !attempt.extracted);
  if (step().attempt == Attempt::New || (is_spent && step().attempt != Attempt::Existing))
    attempt = {attempt.attempt + 1, content};
  return step().kind != StepKind::Run || (place_input(index) && deliver(index));
}

bool ScenarioRunner::place_input(std::size_t index) {
  const Batch& next = batch(index);
  if (!next.input.empty() && !cut_delivers(snapshot_->config)) {
    const std::optional<Tree> input = snapshot_->inputs.content_of(next);
    if (!input) return result().fired = false;
    // An input that is already there keeps its time, as it would on a real rerun.
    const std::string place = snapshot_->inputs.place_of(next.input);
    if (entry_at(place).digest() != input->digest()) put(place, *input);
  }
  return true;
}

bool ScenarioRunner::deliver_rows(std::size_t index) {
  const Digest content = digest_of(batch(index));
  const bool is_new = !cut_batches_.contains(content);
  std::vector<Tree> inputs = cut_inputs_;
  if (is_new) {
    const std::optional<Tree> input = snapshot_->inputs.content_of(batch(index));
    if (!input) return result().fired = false;
    inputs.push_back(*input);
  }
  try {
    world_ = snapshot_->inputs.delivered(snapshot_->layout, world_, inputs, is_new);
  } catch (const Doubt& refusal) {
    result() = {.exit = {.succeeded = false, .status = 1, .stage = Stage::Deliver, .output = refusal.what()},
                .fired = false};
    return false;
  }
  // The rows of a file that is about to be damaged have not arrived.
  if (step().damage) return true;
  cut_batches_.insert(content);
  cut_inputs_ = std::move(inputs);
  return true;
}

bool ScenarioRunner::deliver(std::size_t index) {
  if (cut_delivers(snapshot_->config) && !deliver_rows(index)) return false;
  const Digest content = digest_of(batch(index));
  const bool is_due = delivered_.insert(content).second || snapshot_->config.deliver_converts;
  if (!snapshot_->config.deliver || !is_due) return true;
  if (step().rotates && !rotate(index)) return result().fired = false;
  const CachedRun delivery = run(world_, invocation(Stage::Deliver, index));
  world_ = delivery.after;
  if (snapshot_->config.promises.live_source) deliveries_.push_back(delivery);
  // The delivery is the harness's doing, so its failure says nothing about the pipeline.
  const Exit& exit = delivery.run().exit;
  if (!exit.succeeded) result() = {.exit = exit, .fired = false};
  return exit.succeeded;
}

// Tries the delivery to see which files it appends to. False if there is none.
bool ScenarioRunner::rotate(std::size_t index) {
  const WorldPtr before = world_;
  const CachedRun trial = run(before, invocation(Stage::Deliver, index));
  BlockStore& store = *snapshot_->store;
  for_each_difference(
      before->tree, trial.after->tree, [&](const std::string& in_tree, const Tree& was, const Tree& is) {
        const bool grew =
            was.kind() == Tree::Kind::File && is.kind() == Tree::Kind::File && was.size() > 0 && is.size() > was.size();
        if (!grew || before->tree.at(in_tree + ".1") || !read_content(store, is).starts_with(read_content(store, was)))
          return;
        const std::string path = snapshot_->layout.paths().name_in_tree(in_tree);
        put(path + ".1", was);
        put(path, make_file(store, ""));
        result().rotated.push_back(path);
      });
  return !result().rotated.empty();
}

std::set<std::string> ScenarioRunner::source_paths() {
  std::set<std::string> paths;
  if (!has_begun_ || means_of(step().fault) != Means::PauseForDelivery) return paths;
  const Paths& names = snapshot_->layout.paths();
  const auto add = [&](const CachedRun& delivery, bool with_folders) {
    for_each_difference(delivery.found->tree, delivery.after->tree,
                        [&](const std::string& in_tree, const Tree& was, const Tree& is) {
                          paths.insert(names.name_in_tree(in_tree));
                          if (with_folders && (!was || !is))
                            paths.insert(names.name_in_tree(in_tree.substr(0, in_tree.rfind('/'))));
                        });
  };
  for (const CachedRun& delivery : deliveries_) add(delivery, false);
  add(run(world_, invocation(Stage::Deliver, step().fault.other_batch)), true);
  return paths;
}

bool ScenarioRunner::extract(std::size_t index) {
  if (!snapshot_->config.extract || attempt_of(index).extracted) return true;
  const CachedRun extraction = run(world_, invocation(Stage::Extract, index));
  world_ = extraction.after;
  result().exit = extraction.run().exit;
  return attempt_of(index).extracted = result().exit.succeeded;
}

std::string ScenarioRunner::damageable() {
  const Config& config = snapshot_->config;
  if (!config.extract && cut_delivers(config)) return config.cut->file;
  return values_of(step().batch)[config.extract ? "raw" : "input"];
}

void ScenarioRunner::list_data_files() {
  const std::string path = damageable();
  if (path.empty()) return;
  for (const std::string& below : snapshot_->inputs.data_files(entry_at(path)))
    result().data_files.push_back(path_below(path, below));
}

bool ScenarioRunner::damage() {
  const std::string path = damageable();
  if (path.empty()) return false;
  list_data_files();
  const std::optional<Tree> damaged = snapshot_->inputs.damaged(entry_at(path), step().damage);
  if (damaged) put(path, *damaged);
  return damaged.has_value();
}

Tree ScenarioRunner::entry_at(const std::string& path) const {
  return world_->tree.at(snapshot_->layout.paths().in_tree(path));
}

void ScenarioRunner::put(const std::string& path, const Tree& entry) {
  const Layout& layout = snapshot_->layout;
  world_ = std::make_shared<World>(
      with_other_files(layout, *world_, world_->tree.with(layout.paths().in_tree(path), entry)));
}

Placeholders ScenarioRunner::values_of(std::size_t index) {
  Placeholders values = {{"batch", batch(index).id},
                         {"input", snapshot_->inputs.place_of(batch(index).input)},
                         {"attempt", std::to_string(attempt_of(index).attempt)}};
  values["raw"] = fill_in(snapshot_->config.raw, values);
  return values;
}

Invocation ScenarioRunner::invocation(Stage stage, std::size_t index) {
  return {stage, values_of(index), offset_to(clock_, *snapshot_) + step().clock_shift, step().time_zone};
}

CachedRun ScenarioRunner::run(const WorldPtr& world, const Invocation& command, Recording recording) {
  const bool is_struck = recording != Recording::None && step().fault;
  return runs_->run(world, command, {recording, last_fault_ != FaultKind::None, trace_.scenario.apart, is_struck});
}

Recording ScenarioRunner::recording_of_step() {
  const Fault& fault = step().fault;
  const bool shares = runs_->equivalence().shares();
  // A retry is recorded in case a second kill is asked of it.
  if (fault.aim == Aim::NewStates || (shares && last_fault_ == FaultKind::Kill && step().kind == StepKind::Retry))
    return !fault || means_of(fault) == Means::KillAll ? Recording::States : recording_for(fault, *snapshot_);
  if (!fault) return trace_.steps.size() < options_.swept_steps ? Recording::Kills : Recording::None;
  const bool is_simulated = means_of(fault) == Means::CutPower || (means_of(fault) == Means::KillAll && shares);
  const bool seeks_point = fault.aim != Aim::AtPoint || fault.point.call.starts_with(kBySystemCall);
  return is_simulated || seeks_point || options_.records_points ? recording_for(fault, *snapshot_) : Recording::None;
}

// Leaves the runner where it was.
StepRuns ScenarioRunner::run_unfaulted() {
  const bool extracts =
      snapshot_->config.extract && (step().attempt == Attempt::Existing || !attempt_of(step().batch).extracted);
  StepRuns runs;
  if (extracts) runs.push_back(run(world_, invocation(Stage::Extract, step().batch), recording_of_step()));
  if (extracts && (step().attempt == Attempt::Existing || !runs.back().run().exit.succeeded)) return runs;
  runs.push_back(
      run(extracts ? runs.back().after : world_, invocation(step().stage, step().batch), recording_of_step()));
  return runs;
}

void ScenarioRunner::adopt(const CachedRun& cached) {
  const Run& made = cached.run();
  world_ = cached.after;
  current_.view = DigestBuilder().add(current_.view).add(cached.real->view).finish();
  current_.processor_time += made.processor_time;
  result().exit = made.exit;
  if (made.other_exit) result().other_exit = made.other_exit;
  result().other_stalled |= made.other_stalled;
  if (made.exit.stage == Stage::Extract && made.exit.succeeded) attempt_of(step().batch).extracted = true;
  if (step().fault) return;
  result().raw_changes.insert(result().raw_changes.end(), made.changes.begin(), made.changes.end());
  result().clock_blind.insert(result().clock_blind.end(), made.clock_blind.begin(), made.clock_blind.end());
}

void ScenarioRunner::run_faulted() {
  Fault& fault = step().fault;
  earlier_recordings_ = has_begun_ ? recordings_ : run_unfaulted();
  current_.unfaulted = earlier_recordings_.back().after;
  if (fault.aim == Aim::Somewhere) fault = aimed_somewhere(fault, earlier_recordings_);

  result().fired = false;
  for (const CachedRun& usual : earlier_recordings_) {
    const Exit& usual_exit = usual.run().exit;
    const bool is_struck = means_of(fault) == Means::FailSideEffects || fault.point.stage == usual_exit.stage;
    if (is_struck && usual.run().sweep) {
      current_.sweep = usual.run().sweep;
      fault.point = current_.sweep->by_effect(fault.point);
    }
    const CachedRun outcome = is_struck ? struck(usual) : usual;
    adopt(outcome);
    result().fired |= is_struck && outcome.run().fired;
    // The power failed as the command exited, so whoever started it took it for done.
    if (is_struck && means_of(fault) == Means::CutPower && fault.point.call == "exit" && usual_exit.succeeded)
      (usual_exit.stage == Stage::Extract ? attempt_of(step().batch).extracted : result().at_exit) = true;
    if (!outcome.run().exit.succeeded) break;
  }
  result().litter = litter_in(snapshot_->layout, *world_, *current_.before, *current_.unfaulted);
  last_fault_ = fault.kind;
}

CachedRun ScenarioRunner::struck(const CachedRun& usual) {
  const Fault& fault = step().fault;
  const Stage stage = usual.run().exit.stage;
  const bool cuts_power = means_of(fault) == Means::CutPower;
  if (cuts_power ||
      (means_of(fault) == Means::KillAll && runs_->equivalence().shares() && usual.run().sweep->trusted)) {
    const SweepPoint* point = usual.run().sweep->find(fault.point);
    const WorldPtr left = point != nullptr ? runs_->world_at(usual, *point) : nullptr;
    const Run cut_short{.exit = {.succeeded = false, .status = kKilled, .stage = stage}, .fired = left != nullptr};
    if (left || cuts_power || point == nullptr)
      return {world_, left ? left : world_, std::make_shared<KnownRun>(KnownRun{world_, cut_short})};
  }
  const Stage other_stage = means_of(fault) == Means::PauseForDelivery ? Stage::Deliver : stage;
  const Invocation other = pauses(fault) ? invocation(other_stage, fault.other_batch) : Invocation{};
  return runs_->strike(world_, invocation(stage, step().batch), fault, other, usual.run().took);
}

History history_of(const Trace& trace, StateCache& states, const Equivalence& equivalence) {
  History history{trace.scenario};
  for (const StepTrace& step : trace.steps) {
    StepResult& result = history.results.emplace_back(step.result);
    result.before = states.state_of(step.before, equivalence);
    result.after = states.state_of(step.after, equivalence);
    result.unfaulted = step.unfaulted ? states.state_of(step.unfaulted, equivalence) : result.after;
    result.sent_before = states.notices_of(*step.before);
    result.sent = states.notices_of(*step.after);
    result.sent_unfaulted = step.unfaulted ? states.notices_of(*step.unfaulted) : result.sent;
  }
  return history;
}

}  // namespace rerunproof

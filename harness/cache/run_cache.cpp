#include "cache/run_cache.h"

#include <fmt/core.h>

#include <algorithm>

namespace rerunproof {
namespace {

thread_local std::uint64_t runs_made = 0;

// How long to wait, where waiting out the whole timeout again and again would show nothing new.
Duration patience(Duration usual_time) { return 10 * usual_time + std::chrono::seconds(5); }

Digest exact_key(const World& world) {
  DigestBuilder key;
  key.add(world.files.stores).add(world.files.others).add(world.serial);
  for (const std::string& server : world.servers) key.add(server);
  return key.finish();
}

Digest run_key(const Digest& world_key, const Invocation& invocation, Recording recording) {
  return DigestBuilder().add(world_key).add(invocation.digest()).add(static_cast<std::uint64_t>(recording)).finish();
}

// A run that never opened the stores leaves them as crashed as it found them.
RunPtr passing_on_crash(RunPtr run, const World& found, bool stand_in) {
  if (!found.crashed || run->after->files.stores != run->found_stores) return run;
  auto world = std::make_shared<World>(*run->after);
  world->crashed = true;
  world->stand_in = stand_in;
  world->serial = found.serial;
  auto copy = std::make_shared<Run>(*run);
  copy->after = world;
  return copy;
}

}  // namespace

RunCache::RunCache(const RunCache& first, ReadOptions reading, bool adopts_runs_apart)
    : pool_(first.pool_),
      mode_(Mode::Confirming),
      reading_(std::move(reading)),
      first_(&first),
      adopts_runs_apart_(adopts_runs_apart) {}

void RunCache::read_with(ReadOptions reading) {
  reading_ = std::move(reading);
  states_.clear();
}

RunPtr RunCache::run(const WorldPtr& world, const Invocation& invocation, Recording recording, bool by_class) {
  if (by_class && world->crashed && (world->stand_in || world->files.has_journal)) {
    if (RunPtr run = run_as_class(world, invocation, recording)) return run;
    if (world->stand_in) throw NeedsRealKill();
  }
  const bool goes_by_content = simulates_kills() && invocation.stage != Stage::Setup && !world->files.has_journal &&
                               (by_class || !world->crashed);
  const Digest key = (goes_by_content ? content_key(world) : std::nullopt).value_or(exact_key(*world));
  return passing_on_crash(remembered(key, world, invocation, recording, false), *world, false);
}

std::optional<Digest> RunCache::content_key(const WorldPtr& world) {
  if (pool_.has_opaque_server()) return std::nullopt;
  const StatePtr state = state_of(world);
  if (state->unreadable) return std::nullopt;
  return DigestBuilder().add(state->whole).add(state->order).add(world->files.others).finish();
}

// Null if this world cannot share a run with others that recover to the same content.
RunPtr RunCache::run_as_class(const WorldPtr& world, const Invocation& invocation, Recording recording) {
  const std::optional<Digest> content = content_key(world);
  if (!content) return nullptr;
  const RunPtr run =
      remembered(DigestBuilder().add("to recover").add(*content).finish(), world, invocation, recording, true);
  if (run->unusual_recovery.empty()) return passing_on_crash(run, *world, true);
  pool_.run_notes().remark(fmt::format("Points got a real kill and a retry each where {}.", run->unusual_recovery));
  return !world->stand_in && run->found_stores == world->files.stores ? passing_on_crash(run, *world, false) : nullptr;
}

RunPtr RunCache::remembered(const Digest& world_key, const WorldPtr& world, const Invocation& invocation,
                            Recording recording, bool watch_recovery) {
  // A retry is recorded in case a second kill is asked of it, and a recorded run serves as a plain one.
  const bool is_pipeline = invocation.stage >= Stage::Extract;
  if (recording == Recording::None && is_pipeline &&
      ((world->crashed && simulates_kills()) || memo_.contains(run_key(world_key, invocation, Recording::Kills)))) {
    recording = Recording::Kills;
  }
  return memo_.get(run_key(world_key, invocation, recording), [&] {
    if (RunPtr run = recording == Recording::None ? inherited(*world, invocation) : nullptr) return run;
    return finish(run_unfaulted(pool_, {*world, invocation, reading_, admit_run()}, recording, watch_recovery));
  });
}

RunPtr RunCache::inherited(const World& world, const Invocation& invocation) const {
  if (first_ == nullptr) return nullptr;
  const Digest key = run_key(exact_key(world), invocation, Recording::None);
  if (invocation.stage == Stage::Setup) return first_->memo_.find(key).value_or(nullptr);
  const auto apart = first_->runs_apart_.find(key);
  return adopts_runs_apart_ && apart != first_->runs_apart_.end() ? apart->second : nullptr;
}

RunPtr RunCache::run_apart(const WorldPtr& world, const Invocation& invocation) {
  RunPtr run = finish(run_unfaulted(pool_, {*world, invocation, reading_, timeout()}, Recording::None, false));
  const std::lock_guard lock(mutex_);
  runs_apart_.emplace(run_key(exact_key(*world), invocation, Recording::None), run);
  return run;
}

RunPtr RunCache::strike(const WorldPtr& world, const Invocation& invocation, const Fault& fault,
                        const Invocation& other, Duration usual_time) {
  DigestBuilder key;
  key.add(exact_key(*world)).add(invocation.digest()).add(other.digest());
  key.add(static_cast<std::uint64_t>(fault.kind)).add(fault.lasting ? 1U : 0U);
  key.add(fault.point.call).add(fault.point.file).add(fault.point.nth);
  return memo_.get(key.finish(), [&] {
    // A run that hangs after a gentle fault is killed, which is no violation, so there is no need to wait it out.
    const bool may_hang = fault.kind != FaultKind::Kill && fault.kind != FaultKind::Pause;
    const Duration limit = std::min(admit_run(), may_hang ? patience(usual_time) : Duration::max());
    Run run = run_faulted(pool_, {*world, invocation, reading_, limit}, fault, other);
    if (!simulates_kills()) {
      auto unique = std::make_shared<World>(*run.after);
      unique->serial = ++serials_;
      run.after = unique;
    }
    return keep(std::move(run));
  });
}

RunPtr RunCache::finish(Run run) {
  {
    const std::lock_guard lock(mutex_);
    run.exit.timed_out ? void(pool_.hangs = true) : void(slowest_ = std::max(slowest_, run.took));
    if (run.found_recovered) recovered_.emplace(run.found_stores, *run.found_recovered);
    if (run.after->recovered) recovered_.emplace(run.after->files.stores, *run.after->recovered);
  }
  return keep(std::move(run));
}

RunPtr RunCache::keep(Run run) {
  if (run.state) states_.get(look_key(*run.after), [&] { return enrol(*run.state, run.after); });
  return std::make_shared<const Run>(std::move(run));
}

std::uint64_t RunCache::runs_by_this_thread() { return runs_made; }

void RunCache::throw_if_out_of_time() const {
  if (std::chrono::steady_clock::now() >= deadline_.load()) throw OutOfTime();
}

Duration RunCache::admit_run() {
  throw_if_out_of_time();
  ++runs_made;
  return timeout();
}

Duration RunCache::timeout() const {
  const Duration whole = pool_.config().timeout;
  const std::lock_guard lock(mutex_);
  return pool_.hangs && mode_ != Mode::Confirming ? std::min(whole, patience(slowest_)) : whole;
}

Digest RunCache::look_key(const World& world, const std::optional<Digest>& recovered) const {
  DigestBuilder key;
  key.add(recovered ? "recovered" : "as stored").add(recovered.value_or(world.files.stores));
  key.add(pool_.has_opaque_server() ? world.files.others : world.files.data);
  for (const std::string& server : world.servers) key.add(server);
  return key.finish();
}

std::optional<Digest> RunCache::recovered_key(const World& world) const {
  const std::lock_guard lock(mutex_);
  const auto known = recovered_.find(world.files.stores);
  return world.recovered || known == recovered_.end() ? world.recovered : known->second;
}

StatePtr RunCache::state_of(const WorldPtr& world) {
  const auto as_stored = [&] { return states_.get(look_key(*world), [&] { return read_state(world); }); };
  // A confirmation takes nobody's word for what a store recovers to.
  const std::optional<Digest> recovered = mode_ == Mode::Confirming ? std::nullopt : recovered_key(*world);
  return recovered ? states_.get(look_key(*world, recovered), as_stored) : as_stored();
}

StatePtr RunCache::read_state(const WorldPtr& world) {
  if (first_ != nullptr && first_->reading_.masked == reading_.masked && first_->reading_.varying == reading_.varying) {
    if (const auto known = first_->states_.find(look_key(*world))) return enrol(**known, world);
  }
  State state;
  look_into(pool_, *world, reading_, [&](TargetSet& targets, const auto& copy, const ReadOptions& reading) {
    state = targets.read(copy, reading);
  });
  return enrol(std::move(state), world);
}

StatePtr RunCache::enrol(State state, const WorldPtr& world) {
  const std::lock_guard lock(mutex_);
  state.id = worlds_.size();
  worlds_.push_back(world);
  return std::make_shared<const State>(std::move(state));
}

WorldPtr RunCache::world_of(const State& state) const {
  const std::lock_guard lock(mutex_);
  return worlds_.at(state.id);
}

}  // namespace rerunproof

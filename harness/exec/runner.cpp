#include "exec/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "exec/aftermath.h"
#include "exec/fault_injector.h"
#include "exec/recorder.h"
#include "exec/recovery_watch.h"
#include "support/secrets.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostChangesKept = 100000;

std::optional<PowerLoss> loss_of(Recording recording) {
  if (recording < Recording::PowerCutOfEverything) return std::nullopt;
  return static_cast<PowerLoss>(static_cast<int>(recording) - static_cast<int>(Recording::PowerCutOfEverything));
}

Watch watch_for(Recording recording, const WorkerPool& pool) {
  return {.locks = recording == Recording::Calls,
          .sends = recording == Recording::Calls ? pool.has_servers()
                                                 : recording == Recording::Kills && pool.has_opaque_server()};
}

// Gives the servers' own points to a listener, for as long as it lives.
class WireTap {
 public:
  WireTap(Worker& worker, const std::function<bool(const Operation&)>& listener)
      : servers_(worker.targets().servers()) {
    for (Server* server : servers_) server->listen(listener);
  }
  WireTap(const WireTap&) = delete;
  WireTap& operator=(const WireTap&) = delete;
  ~WireTap() {
    for (Server* server : servers_) server->listen(nullptr);
  }

 private:
  const std::vector<Server*>& servers_;
};

// Hands an unfaulted run's operations to whatever wants them.
class RunObserver : public Observer {
 public:
  explicit RunObserver(const Layout& layout) : layout_(layout) {}

  Action before(const Operation& operation, bool by_first_process) override {
    const std::lock_guard lock(mutex_);
    if (recovery) recovery->before(operation);
    if (recorder && (locks_are_points || operation.effect != Effect::Lock))
      recorder->before(operation, by_first_process);
    return {};
  }

  void after(const Operation& operation) override {
    const std::lock_guard lock(mutex_);
    if (recovery) recovery->after(operation);
    if (recorder) recorder->after(operation);
    if (changes && changes->size() < kMostChangesKept && operation.effect < Effect::Send &&
        !layout_.is_of_a_store(operation.path)) {
      const bool repeats =
          !changes->empty() && changes->back().call == operation.call && changes->back().path == operation.path;
      if (!repeats) changes->push_back(operation);
    }
  }

  void taken(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    if (recorder) recorder->taken(path);
  }

  std::optional<Recorder> recorder;
  bool locks_are_points = false;
  std::optional<RecoveryWatch> recovery;
  std::optional<std::vector<Operation>> changes;

 private:
  const Layout& layout_;
  std::mutex mutex_;
};

// Tells when a run has ended or stalled.
class Overlapper : public Observer {
 public:
  void stalled() override { release(true); }
  void release(bool stalled) {
    std::call_once(once_, [&] { released_.set_value(stalled); });
  }
  // True for a stall.
  bool wait_for_stall_or_end() { return released_.get_future().get(); }

 private:
  std::once_flag once_;
  std::promise<bool> released_;
};

Exit exit_of(const Outcome& outcome, Stage stage, const Config& config) {
  const bool is_pipeline = stage == Stage::Extract || stage == Stage::Run;
  const bool is_ok =
      is_pipeline ? std::count(config.ok_exit.begin(), config.ok_exit.end(), outcome.status) > 0 : outcome.status == 0;
  return {is_ok && !outcome.timed_out, outcome.status, outcome.timed_out, stage, outcome.output};
}

// A server can write where no mount would show it to the next run.
void require_redirection_if_written_elsewhere(const Layout& layout, const Tree& tree) {
  for_each_difference(layout.start(), tree, [&](const std::string& in_tree, const Tree& /*was*/, const Tree& /*is*/) {
    if (layout.zone_of(Paths::absolute_in_tree(in_tree)) != Zone::Private) throw NeedsRedirection();
  });
}

// Mounts are quicker, so they are used until one run shows that they are not enough.
Run mounted_if_possible(WorkerPool& pool, const std::function<Run()>& attempt) {
  try {
    return attempt();
  } catch (const NeedsRedirection&) {
    pool.stop_mounting();
    return attempt();
  }
}

// Ends a run: snapshots what it left.
std::shared_ptr<World> leave(WorkerPool& pool, Worker& worker, const RunRequest& request, Run& run) {
  for (Server* server : worker.targets().servers()) {
    server->settle();
    if (request.invocation.stage == Stage::Setup) server->accept_setup();
  }
  auto world = std::make_shared<World>(World{.tree = worker.folder().capture()});
  world->time_marks = pool.layout().time_marks(request.world, world->tree);
  world->files = pool.layout().digests_of(world->tree, world->time_marks);
  if (pool.has_servers()) {
    if (worker.sandbox().mounted) require_redirection_if_written_elsewhere(pool.layout(), world->tree);
    const auto copy = worker.look_at(pool.layout().target_files(world->tree));
    run.state = std::make_shared<State>(worker.targets().read(copy, request.reading));
    world->servers = pool.save_servers(
        worker, run.state->unreadable
                    ? std::nullopt
                    : std::optional(DigestBuilder().add(run.state->whole).add(run.state->order).finish()));
  }
  run.after = world;
  return world;
}

Outcome timed(WorkerPool& pool, const Launch& launch, Observer& observer, Duration& took, bool is_clean = false) {
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = supervise(launch, observer);
  took = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start);
  outcome.output = without_secrets(std::move(outcome.output), launch.env);
  pool.run_notes().add(outcome, is_clean);
  return outcome;
}

Run observe_once(WorkerPool& pool, const RunRequest& request, Recording recording, bool watch_recovery) {
  const WorkerPool::Lease worker = pool.lease();
  worker->enter(request.world);
  Launch launch = worker->launch_of(request.invocation);
  launch.timeout = request.timeout;
  launch.watch = watch_for(recording, pool);
  launch.watch.locks |= watch_recovery;
  launch.watch.reads = watch_recovery || !pool.config().scratch.empty();

  const Stage stage = request.invocation.stage;
  RunObserver observer(pool.layout());
  if (recording != Recording::None)
    observer.recorder.emplace(pool.layout(), *worker, request.world, stage, loss_of(recording));
  observer.locks_are_points = recording == Recording::Calls;
  if (watch_recovery) observer.recovery.emplace(pool.layout());
  if (pool.config().extract) observer.changes.emplace();
  std::optional<WireTap> tap;
  if (recording == Recording::Kills) {
    tap.emplace(*worker,
                [&](const Operation& message) { return observer.before(message, true).kind == Action::Proceed; });
  }

  Run run{.found_stores = request.world.files.stores};
  const Outcome outcome = timed(pool, launch, observer, run.took, !request.world.crashed);
  pool.run_notes().add_scratch_read(scratch_read(pool.layout(), pool.config(), request.world, outcome.footprint));
  run.exit = exit_of(outcome, stage, pool.config());
  run.clock_blind = outcome.without_preload;
  if (std::ranges::any_of(worker->targets().servers(), &Server::may_use_own_clock))
    run.clock_blind.insert("the database server");
  const std::shared_ptr<World> after = leave(pool, *worker, request, run);
  if (observer.changes) run.changes = std::move(*observer.changes);
  if (observer.recovery) run.unusual_recovery = observer.recovery->departure();
  if (observer.recorder) {
    const std::string distrust = observer.recorder->verify(*after, outcome);
    if (!distrust.empty()) pool.run_notes().remark(fmt::format("Every kill was a real one, since {}.", distrust));
    run.sweep = observer.recorder->take_sweep();
    run.found_recovered = observer.recorder->start_key();
  }
  return run;
}

Run strike_once(WorkerPool& pool, const RunRequest& request, const Fault& fault, const Invocation& other,
                bool by_shape) {
  const WorkerPool::Lease worker = pool.lease();
  worker->enter(request.world);
  const Recording recording = recording_for(fault, pool);
  Launch launch = worker->launch_of(request.invocation);
  launch.timeout = request.timeout;
  launch.watch = watch_for(recording, pool);
  launch.watch.short_writes = fault.kind == FaultKind::NoSpace;
  launch.wait_for_survivors = fault.kind != FaultKind::Kill;

  Run run;
  Overlapper overlapper;
  std::future<Outcome> overlapping;
  const auto run_the_other = [&] {
    overlapping = std::async(std::launch::async, [&] {
      const std::unique_ptr<Overlapper, void (*)(Overlapper*)> on_exit(&overlapper,
                                                                       [](Overlapper* it) { it->release(false); });
      Launch second = worker->launch_of(other);
      second.watch.stalls = true;
      Duration took{};
      return timed(pool, second, overlapper, took);
    });
    run.other_stalled = overlapper.wait_for_stall_or_end();
  };
  FaultInjector injector(pool.layout(), request.invocation.stage, fault, by_shape, run_the_other);
  std::optional<WireTap> tap;
  if (fault.kind == FaultKind::Kill)
    tap.emplace(*worker, [&](const Operation& message) { return injector.on_wire(message); });

  run.exit = exit_of(timed(pool, launch, injector, run.took), request.invocation.stage, pool.config());
  if (overlapping.valid()) run.other_exit = exit_of(overlapping.get(), other.stage, pool.config());
  run.fired = injector.fired();
  leave(pool, *worker, request, run)->crashed = true;
  return run;
}

}  // namespace

Recording recording_for(const Fault& fault, const WorkerPool& pool) {
  switch (fault.kind) {
    case FaultKind::None:
    case FaultKind::SideEffects:
      return Recording::None;
    case FaultKind::Kill:
    case FaultKind::NoSpace:
    case FaultKind::IoError:
      return Recording::Kills;
    case FaultKind::PowerCut:
      return static_cast<Recording>(static_cast<int>(Recording::PowerCutOfEverything) + static_cast<int>(fault.loss));
    case FaultKind::Pause:
      return Recording::Calls;
    default:
      return pool.has_wire_points() ? Recording::Calls : Recording::Kills;
  }
}

Run run_unfaulted(WorkerPool& pool, const RunRequest& request, Recording recording, bool watch_recovery) {
  return mounted_if_possible(pool, [&] { return observe_once(pool, request, recording, watch_recovery); });
}

Run run_faulted(WorkerPool& pool, const RunRequest& request, const Fault& fault, const Invocation& other) {
  const bool by_shape = pool.names_vary;
  const auto strike = [&](bool shaped) {
    return mounted_if_possible(pool, [&] { return strike_once(pool, request, fault, other, shaped); });
  };
  Run run = strike(by_shape);
  if (run.fired || fault.point.shape == fault.point.file) return run;
  run = strike(!by_shape);
  if (run.fired && !by_shape) pool.names_vary = true;
  return run;
}

void look_into(WorkerPool& pool, const World& world, const ReadOptions& reading,
               const std::function<void(TargetSet&, const std::filesystem::path&, const ReadOptions&)>& read) {
  const WorkerPool::Lease worker = pool.lease();
  if (pool.has_opaque_server()) worker->folder().restore(world.tree);
  worker->load_servers(world.servers);
  read(worker->targets(), worker->look_at(pool.layout().target_files(world.tree)), reading);
}

}  // namespace rerunproof

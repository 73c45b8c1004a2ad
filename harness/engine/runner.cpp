#include "engine/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "engine/aftermath.h"
#include "engine/recorder.h"
#include "engine/recovery_watch.h"
#include "engine/striker.h"
#include "support/secrets.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostChangesKept = 100000;

std::optional<PowerLoss> loss_of(Recording recording) {
  if (recording < Recording::PowerCutOfEverything) return std::nullopt;
  return static_cast<PowerLoss>(static_cast<int>(recording) - static_cast<int>(Recording::PowerCutOfEverything));
}

Watch watch_for(Recording recording, const Site& site) {
  return {.locks = recording == Recording::Calls,
          .sends = recording == Recording::Calls ? site.has_servers()
                                                 : recording == Recording::Kills && site.has_opaque_server()};
}

// Gives the servers' own points to a listener, for as long as it lives.
class WireTap {
 public:
  WireTap(Bench& bench, const std::function<bool(const Operation&)>& listener) : servers_(bench.targets().servers()) {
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
class Witness : public Observer {
 public:
  explicit Witness(const Layout& layout) : layout_(layout) {}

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
Run mounted_if_possible(Site& site, const std::function<Run()>& attempt) {
  try {
    return attempt();
  } catch (const NeedsRedirection&) {
    site.stop_mounting();
    return attempt();
  }
}

// Ends a run: snapshots what it left.
std::shared_ptr<World> leave(Site& site, Bench& bench, const RunRequest& request, Run& run) {
  for (Server* server : bench.targets().servers()) {
    server->settle();
    if (request.invocation.stage == Stage::Setup) server->accept_setup();
  }
  auto world = std::make_shared<World>(World{.tree = bench.folder().capture()});
  world->time_marks = site.layout().time_marks(request.world, world->tree);
  world->files = site.layout().digests_of(world->tree, world->time_marks);
  if (site.has_servers()) {
    if (bench.sandbox().mounted) require_redirection_if_written_elsewhere(site.layout(), world->tree);
    const auto copy = bench.look_at(site.layout().target_files(world->tree));
    run.state = std::make_shared<State>(bench.targets().read(copy, request.reading));
    world->servers = site.save_servers(
        bench, run.state->unreadable
                   ? std::nullopt
                   : std::optional(DigestBuilder().add(run.state->whole).add(run.state->order).finish()));
  }
  run.after = world;
  return world;
}

Outcome timed(Site& site, const Launch& launch, Observer& observer, Duration& took, bool is_clean = false) {
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = supervise(launch, observer);
  took = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start);
  outcome.output = without_secrets(std::move(outcome.output), launch.env);
  site.run_notes().add(outcome, is_clean);
  return outcome;
}

Run witness_once(Site& site, const RunRequest& request, Recording recording, bool watch_recovery) {
  const Site::Lease bench = site.lease();
  bench->enter(request.world);
  Launch launch = bench->launch_of(request.invocation);
  launch.timeout = request.timeout;
  launch.watch = watch_for(recording, site);
  launch.watch.locks |= watch_recovery;
  launch.watch.reads = watch_recovery || !site.config().scratch.empty();

  const Stage stage = request.invocation.stage;
  Witness witness(site.layout());
  if (recording != Recording::None)
    witness.recorder.emplace(site.layout(), *bench, request.world, stage, loss_of(recording));
  witness.locks_are_points = recording == Recording::Calls;
  if (watch_recovery) witness.recovery.emplace(site.layout());
  if (site.config().extract) witness.changes.emplace();
  std::optional<WireTap> tap;
  if (recording == Recording::Kills) {
    tap.emplace(*bench,
                [&](const Operation& message) { return witness.before(message, true).kind == Action::Proceed; });
  }

  Run run{.found_stores = request.world.files.stores};
  const Outcome outcome = timed(site, launch, witness, run.took, !request.world.crashed);
  site.run_notes().add_scratch_read(scratch_read(site.layout(), site.config(), request.world, outcome.footprint));
  run.exit = exit_of(outcome, stage, site.config());
  run.clock_blind = outcome.without_preload;
  if (std::ranges::any_of(bench->targets().servers(), &Server::may_use_own_clock))
    run.clock_blind.insert("the database server");
  const std::shared_ptr<World> after = leave(site, *bench, request, run);
  if (witness.changes) run.changes = std::move(*witness.changes);
  if (witness.recovery) run.unusual_recovery = witness.recovery->departure();
  if (witness.recorder) {
    const std::string distrust = witness.recorder->verify(*after, outcome);
    if (!distrust.empty()) site.run_notes().remark(fmt::format("Every kill was a real one, since {}.", distrust));
    run.sweep = witness.recorder->take_sweep();
    run.found_recovered = witness.recorder->start_key();
  }
  return run;
}

Run strike_once(Site& site, const RunRequest& request, const Fault& fault, const Invocation& other, bool by_shape) {
  const Site::Lease bench = site.lease();
  bench->enter(request.world);
  const Recording recording = recording_for(fault, site);
  Launch launch = bench->launch_of(request.invocation);
  launch.timeout = request.timeout;
  launch.watch = watch_for(recording, site);
  launch.watch.short_writes = fault.kind == FaultKind::NoSpace;
  launch.wait_for_survivors = fault.kind != FaultKind::Kill;

  Run run;
  Overlapper overlapper;
  std::future<Outcome> overlapping;
  const auto run_the_other = [&] {
    overlapping = std::async(std::launch::async, [&] {
      const std::unique_ptr<Overlapper, void (*)(Overlapper*)> on_exit(&overlapper,
                                                                       [](Overlapper* it) { it->release(false); });
      Launch second = bench->launch_of(other);
      second.watch.stalls = true;
      Duration took{};
      return timed(site, second, overlapper, took);
    });
    run.other_stalled = overlapper.wait_for_stall_or_end();
  };
  Striker striker(site.layout(), request.invocation.stage, fault, by_shape, run_the_other);
  std::optional<WireTap> tap;
  if (fault.kind == FaultKind::Kill)
    tap.emplace(*bench, [&](const Operation& message) { return striker.on_wire(message); });

  run.exit = exit_of(timed(site, launch, striker, run.took), request.invocation.stage, site.config());
  if (overlapping.valid()) run.other_exit = exit_of(overlapping.get(), other.stage, site.config());
  run.fired = striker.fired();
  leave(site, *bench, request, run)->crashed = true;
  return run;
}

}  // namespace

Recording recording_for(const Fault& fault, const Site& site) {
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
      return site.has_wire_points() ? Recording::Calls : Recording::Kills;
  }
}

Run run_unfaulted(Site& site, const RunRequest& request, Recording recording, bool watch_recovery) {
  return mounted_if_possible(site, [&] { return witness_once(site, request, recording, watch_recovery); });
}

Run run_faulted(Site& site, const RunRequest& request, const Fault& fault, const Invocation& other) {
  const bool by_shape = site.names_vary;
  const auto strike = [&](bool shaped) {
    return mounted_if_possible(site, [&] { return strike_once(site, request, fault, other, shaped); });
  };
  Run run = strike(by_shape);
  if (run.fired || fault.point.shape == fault.point.file) return run;
  run = strike(!by_shape);
  if (run.fired && !by_shape) site.names_vary = true;
  return run;
}

void look_into(Site& site, const World& world, const ReadOptions& reading,
               const std::function<void(TargetSet&, const std::filesystem::path&, const ReadOptions&)>& read) {
  const Site::Lease bench = site.lease();
  if (site.has_opaque_server()) bench->folder().restore(world.tree);
  bench->load_servers(world.servers);
  read(bench->targets(), bench->look_at(site.layout().target_files(world.tree)), reading);
}

}  // namespace rerunproof

#include "engine/exec/process_executor.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "engine/exec/aftermath.h"
#include "engine/exec/fault_injector.h"
#include "engine/exec/masked_run.h"
#include "engine/exec/observers.h"
#include "engine/exec/overlapping_runs.h"
#include "engine/exec/project_files.h"
#include "engine/exec/trust.h"
#include "model/buckets.h"
#include "model/error.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "sandbox/process/emulation.h"
#include "support/cancellation.h"
#include "support/secrets.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;

unsigned available_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

Tree starting_tree(Worker& worker, const ProjectFiles& project, const Inputs& inputs) {
  prepare_root(worker.sandbox());
  const Paths paths(project.sandbox.folder);
  Tree tree = worker.folder().capture().with(paths.in_tree("."), inputs.project_without_inputs());
  for (const auto& [path, entry] : project.outside) tree = tree.with(paths.in_tree(path), entry);
  return tree;
}

std::vector<std::string> save_servers(Worker& worker) {
  std::vector<std::string> names;
  for (Server* server : worker.targets().servers()) names.push_back(server->save());
  return names;
}

Exit exit_of(const Outcome& outcome, Stage stage, const Config& config) {
  const bool is_pipeline = stage != Stage::Setup && stage != Stage::Deliver;
  const bool is_ok = is_pipeline ? std::ranges::count(config.ok_exit, outcome.status) > 0 : outcome.status == 0;
  return {is_ok && !outcome.timed_out, outcome.status, outcome.timed_out, stage, outcome.output};
}

// A server can write where no mount would show it to the next run.
void require_redirection_if_written_elsewhere(const Layout& layout, const Tree& tree) {
  for_each_difference(layout.start(), tree, [&](const std::string& in_tree, const Tree& /*was*/, const Tree& /*is*/) {
    if (layout.zone_of(Paths::absolute_in_tree(in_tree)) != Zone::Private) throw NeedsRedirection();
  });
}

// Only then can a run read what an earlier one has left under `scratch`.
bool has_new_scratch(const Layout& layout, const Config& config, const World& world) {
  return std::ranges::any_of(config.scratch, [&](const std::string& entry) {
    const std::string in_tree = layout.paths().in_tree(entry);
    return world.tree.at(in_tree).digest() != layout.start().at(in_tree).digest();
  });
}

}  // namespace

ProcessExecutor::ProcessExecutor(const Config& config, const ExecutorOptions& options)
    : table_(config, options.is_shard), keeps_footprint_(options.keeps_footprint) {
  require_no_emulator();
  const Instant started = std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
  // A server that the harness starts as root runs as another user, and must reach the scenario's files.
  if (::geteuid() == 0) fs::permissions(root_.path(), fs::perms::others_exec, fs::perm_options::add);
  const std::shared_ptr<BlockStore> store = open_block_store(root_.path() / "blocks");
  auto first = std::make_unique<Worker>(table_, notes_, store, root_.path() / "1");
  ProjectFiles project = read_project(config, *store, first->targets().paths(), options.skipped, root_.path());
  project.sandbox.mounted = can_be_mounted(project.sandbox);
  first->use(project.sandbox);
  if (first->targets().needs_trust()) {
    for (const auto& [path, content] : trust_files(table_.allows_any()))
      project.outside[path] = make_file(*store, content);
  }

  const std::vector<Server*>& servers = first->targets().servers();
  Inputs inputs(config, store, project.folder);
  Layout layout(config, first->sandbox(), first->targets(), starting_tree(*first, project, inputs));
  World world = layout.first_world();
  first->claim_stores(world.tree);
  if (!servers.empty()) first->folder().restore(world.tree);
  world.servers = save_servers(*first);
  first->servers_hold(world.servers);
  const auto has_commands = [](const TargetSpec& target) { return !target.relations.empty(); };
  snapshot_.emplace(Snapshot{.config = config,
                             .started = started,
                             .store = store,
                             .inputs = std::move(inputs),
                             .layout = std::move(layout),
                             .first_world = std::make_shared<World>(std::move(world)),
                             .has_servers = !servers.empty(),
                             .has_wire_points = has_proxies(config),
                             .has_opaque_server = std::ranges::any_of(servers, &Server::is_real),
                             .is_read_by_commands = std::ranges::any_of(config.targets, has_commands)});
  hidden_inputs_.emplace(snapshot_->layout);
  bytecode_.emplace(snapshot_->layout);

  jobs_ = snapshot_->has_opaque_server ? 1 : options.jobs != 0 ? options.jobs : available_cores();
  workers_.emplace(std::move(first), jobs_, [this, store, sandbox = project.sandbox](std::size_t number) {
    auto worker = std::make_unique<Worker>(table_, notes_, store, root_.path() / std::to_string(number));
    worker->use(sandbox);
    return worker;
  });
}

ProcessExecutor::~ProcessExecutor() {
  try {
    finish();
  } catch (const std::exception& error) {
    fmt::print(stderr, "rerunproof: {}\n", without_secrets(error.what()));
  }
}

void ProcessExecutor::finish() {
  if (std::exchange(finished_, true)) return;
  const Uninterrupted even_after_ctrl_c;
  for (const auto& worker : workers_->all()) {
    for (const Server* server : worker->targets().servers()) notes_.add_blind_spots(server->blind_spots());
  }
  const World& first = *snapshot_->first_world;
  try {
    // Its content is the user's own, and must be left as it was found.
    if (snapshot_->has_opaque_server) workers_->all().front()->enter(first);
  } catch (const std::runtime_error& error) {
    throw Doubt(fmt::format("the target could not be put back as it was; restore the snapshot {}: {}",
                            join(first.servers, ", "), error.what()));
  }
  for (const auto& worker : workers_->all()) {
    for (Server* server : worker->targets().servers()) {
      try {
        server->discard_saved();
      } catch (const Doubt& doubt) {
        // A snapshot that is left harms no data.
        notes_.remark(fmt::format("Some snapshots of the target are left: {}", doubt.what()));
      }
    }
  }
}

// Mounts are quicker, so they are used until one run shows that they are not enough.
Run ProcessExecutor::with_a_worker(const RunRequest& asked,
                                   const std::function<Run(Worker&, const RunRequest&)>& attempt) {
  const WorkerPool::Lease worker = workers_->lease();
  const std::optional<World> compiled = bytecode_->added_to(asked.world);
  const RunRequest request = asked.in(compiled ? *compiled : asked.world);
  for (;;) {
    if (needs_redirection_) worker->stop_mounting();
    worker->enter(request.world);
    try {
      for (Endpoint* endpoint : worker->targets().endpoints()) endpoint->begin(request.invocation.stage);
      return attempt(*worker, request);
    } catch (const NeedsRedirection& need) {
      if (!need.locked.empty()) locked_.lock()->insert(need.locked);
      needs_redirection_ = true;
    } catch (const RunAgain&) {
      // The route table knows better now.
    }
  }
}

Launch ProcessExecutor::launch_of(Worker& worker, const RunRequest& request, Recording recording) const {
  Launch launch = worker.launch_of(request.invocation);
  launch.timeout = request.timeout;
  const bool is_for_pauses = recording == Recording::Calls || recording == Recording::Reads;
  launch.watch.locks = is_for_pauses;
  launch.watch.reads = recording == Recording::Reads;
  // A few requests for pages must not be lost among many inserts.
  if (recording == Recording::Reads && !snapshot_->config.sources.empty())
    launch.watch.is_peer = std::bind_front(&Routes::leads_to_a_source, &worker.routes());
  launch.watch.outputs = recording == Recording::Outputs;
  launch.watch.in_order = recording != Recording::None && snapshot_->has_wire_points;
  const bool is_for_kills = recording == Recording::Kills || recording == Recording::States;
  launch.watch.sends =
      is_for_pauses ? !worker.targets().endpoints().empty() : is_for_kills && snapshot_->has_opaque_server;
  return launch;
}

Outcome ProcessExecutor::launch(const Launch& launch, Stage stage, Observer& observer) {
  Launch watched = launch;
  watched.locked = *locked_.lock();
  watched.watch.reads |= keeps_footprint_ || launch.substitute;
  Outcome outcome = supervise_masked(std::move(watched), observer, command_of(snapshot_->config, stage));
  if (keeps_footprint_) notes_.add_footprint(outcome.footprint);
  return outcome;
}

// Ends a run: snapshots what it left.
std::shared_ptr<World> ProcessExecutor::leave(Worker& worker, const RunRequest& request, const Outcome& outcome,
                                              bool is_clean, Run& run) {
  const Layout& layout = snapshot_->layout;
  run.exit = exit_of(outcome, request.invocation.stage, snapshot_->config);
  run.took = outcome.took;
  run.processor_time = outcome.processor_time;
  worker.routes().settle();
  // Only now, since a run that was misled shows nothing about the pipeline.
  notes_.add(outcome, is_clean);

  std::set<std::string> touched;
  for (const std::string& path : outcome.touched) touched.insert(layout.paths().in_tree(path));
  for (const std::string& path : outcome.taken)
    touched.insert({layout.paths().in_tree(path), layout.paths().mark_in_tree(path)});
  // What a server does to files is in no trace.
  const bool is_all_traced = !request.looks_at_every_file && worker.targets().endpoints().empty();
  const Tree tree = is_all_traced ? worker.folder().capture(touched) : worker.folder().capture();
  auto world = std::make_shared<World>(layout.successor(request.world, tree, layout.time_marks(request.world, tree)));
  run.after = world;
  if (!snapshot_->has_servers) return world;

  if (worker.sandbox().mounted) require_redirection_if_written_elsewhere(layout, tree);
  run.state =
      std::make_shared<State>(worker.targets().read(worker.look_at(layout.target_files(tree)), request.reading));
  const std::optional<Digest> key = request.servers_key ? request.servers_key(*run.state) : std::nullopt;
  world->servers = key ? saved_servers_.get(*key, [&] { return save_servers(worker); }) : save_servers(worker);
  worker.servers_hold(world->servers);
  return world;
}

// Whether to see what the run looks for under /tmp. Each batch's second clean run shows that. The very first run is
// watched anyway, for its settings, and so spares its twin.
bool ProcessExecutor::is_to_be_searched(const RunRequest& request) {
  if (request.follows_a_fault) return false;
  if (request.invocation.stage != Stage::Run) return request.looks_at_every_file;
  DigestBuilder start;
  start.add(request.invocation.digest()).add(request.world.tree.digest());
  const auto first = first_start_.lock();
  if (!*first) {
    *first = start.finish();
    return true;
  }
  return request.looks_at_every_file && **first != start.finish();
}

Run ProcessExecutor::observe(Worker& worker, const RunRequest& request) {
  const Layout& layout = snapshot_->layout;
  const Config& config = snapshot_->config;
  const Recording recording = request.recording;
  Launch watched = launch_of(worker, request, recording);
  const bool locks_are_points = watched.watch.locks;
  watched.watch.locks |= request.watches_recovery;
  watched.watch.reads |=
      request.takes_footprint || has_new_scratch(layout, config, request.world) ||
      (request.watches_recovery && !usual_retries_.spares(request.world, request.invocation, layout));
  const bool keeps_footprint = watched.watch.reads;
  watched.watch.reads |= is_to_be_searched(request);

  RunObserver observer(layout);
  if (recording != Recording::None)
    observer.recorder.emplace(layout, worker, request.world, request.invocation.stage, recording);
  observer.locks_are_points = locks_are_points;
  if (request.watches_recovery) observer.recovery.emplace(layout);
  if (config.extract) observer.changes.emplace();
  std::optional<ServerListener> listener;
  if (recording == Recording::Kills || recording == Recording::States || recording == Recording::Requests) {
    listener.emplace(worker, [&](const Operation& message) {
      if (recording == Recording::Requests || !message.wire.only_reads) observer.before(message, true);
      return Passage::Pass;
    });
  }
  const ChangeListener changes(worker, observer);

  Outcome outcome = launch(watched, request.invocation.stage, observer);
  // Unlike an import, a program such as compileall fails if it cannot write bytecode.
  if (outcome.refused_bytecode > 0 && !exit_of(outcome, request.invocation.stage, config).succeeded)
    throw NeedsRedirection();
  if (observer.recovery) {
    usual_retries_.learn(request.world, request.invocation, layout, *observer.recovery,
                         keeps_footprint ? &outcome.footprint : nullptr);
  }
  // No trace shows which objects a run has read.
  if (std::ranges::any_of(config.targets, is_in_a_bucket)) outcome.footprint.add(kBucketsFolder, Aspect::Subtree);
  Run run{.clock_blind = outcome.without_preload};
  if (std::ranges::any_of(worker.targets().servers(), &Server::may_use_own_clock))
    run.clock_blind.insert("the database server");
  observer.finish();
  const std::shared_ptr<World> after = leave(worker, request, outcome, !request.follows_a_fault, run);
  if (!request.follows_a_fault && run.exit.succeeded) bytecode_->learn(request.world.tree, after->tree);
  notes_.add_scratch_read(scratch_read(layout, config, request.world, *after, outcome.footprint));
  if (!request.follows_a_fault) notes_.add_blind_spots(hidden_inputs_->wanted_by(outcome, request.world.tree));
  if (keeps_footprint) run.footprint = std::make_shared<Footprint>(std::move(outcome.footprint));
  if (observer.changes) run.changes = std::move(*observer.changes);
  if (observer.recovery) {
    run.unusual_recovery = observer.recovery->departure();
    const std::string journal = observer.recovery->rolled_back();
    run.only_rolled_back = !journal.empty() && request.world.files.journals == 1 &&
                           !(run.footprint && run.footprint->lists(layout.paths().absolute(journal)));
  }
  if (observer.recorder) {
    const std::string distrust = observer.recorder->verify(*after);
    if (!distrust.empty()) notes_.remark(fmt::format("Every kill was a real one, since {}.", distrust));
    run.sweep = std::make_shared<Sweep>(observer.recorder->take_sweep());
    run.found_recovered = observer.recorder->start_key();
  }
  return run;
}

Run ProcessExecutor::inject(Worker& worker, const RunRequest& request, const Fault& fault, const Invocation& other,
                            bool by_shape) {
  const FaultType::Means means = means_of(fault);
  Launch struck = launch_of(worker, request, recording_for(fault, *snapshot_));
  struck.watch.short_writes = means == FaultType::Means::FillDisk;
  struck.wait_for_survivors = means != FaultType::Means::KillAll;

  Run run;
  OverlappingRuns overlapping(worker.targets().servers());
  FaultInjector injector(snapshot_->layout, request.invocation.stage, fault, by_shape, [&] {
    run.other_stalled = overlapping.start_second([&](Observer& observer) {
      Launch second = worker.launch_of(other);
      second.watch = {.locks = true, .sends = struck.watch.sends};
      return launch(second, other.stage, observer);
    });
  });
  std::optional<ServerListener> listener;
  if (means == FaultType::Means::KillAll || means == FaultType::Means::FailSideEffects ||
      recording_for(fault, *snapshot_) == Recording::Requests)
    listener.emplace(worker, [&](const Operation& message) { return injector.on_wire(message); });

  auto [outcome, second] = overlapping.run_first(
      injector, [&](Observer& observer) { return launch(struck, request.invocation.stage, observer); });
  if (second) {
    run.other_exit = exit_of(*second, other.stage, snapshot_->config);
    outcome.touched.merge(second->touched);
    outcome.taken.merge(second->taken);
  }
  run.fired = injector.fired();
  leave(worker, request, outcome, false, run);
  if (second) notes_.add(*second, false);
  return run;
}

Run ProcessExecutor::run(const RunRequest& request) {
  return with_a_worker(request, std::bind_front(&ProcessExecutor::observe, this));
}

Run ProcessExecutor::strike(const RunRequest& request, const Fault& fault, const Invocation& other) {
  const auto strike = [&](bool by_shape) {
    return with_a_worker(request, [&](Worker& worker, const RunRequest& ready) {
      return inject(worker, ready, fault, other, by_shape);
    });
  };
  const bool by_shape = names_vary_;
  Run run = strike(by_shape);
  if (run.fired || fault.point.shape == fault.point.file) return run;
  run = strike(!by_shape);
  if (run.fired && !by_shape) names_vary_ = true;
  // Now and then a random name ends in what looks like an extension, which gives it another shape.
  const bool lacks_extension = (fault.point.shape + "/").find("*/") != std::string::npos;
  return !run.fired && lacks_extension ? strike(true) : run;
}

void ProcessExecutor::look_into(const World& world, const std::function<void(TargetSet&, const fs::path&)>& read) {
  const WorkerPool::Lease worker = workers_->lease();
  worker->routes().abandon();
  if (snapshot_->is_read_by_commands) worker->folder().restore(world.tree);
  worker->load_servers(world.servers);
  read(worker->targets(), worker->look_at(snapshot_->layout.target_files(world.tree)));
}

State ProcessExecutor::read(const World& world, const ReadOptions& reading) {
  State state;
  look_into(world, [&](TargetSet& targets, const fs::path& copy) { state = targets.read(copy, reading); });
  return state;
}

void ProcessExecutor::scan(const World& world, const std::string& relation, const ReadOptions& reading,
                           const RowVisitor& visit, const RowSieve& sieve) {
  look_into(world,
            [&](TargetSet& targets, const fs::path& copy) { targets.scan(copy, relation, reading, visit, sieve); });
}

std::vector<std::string> ProcessExecutor::key_of(const World& world, const std::string& relation) {
  std::vector<std::string> key;
  look_into(world, [&](TargetSet& targets, const fs::path& copy) { key = targets.key_of(copy, relation); });
  return key;
}

std::shared_ptr<const KnownSchema> ProcessExecutor::schema(const World& world) {
  std::shared_ptr<const KnownSchema> known;
  look_into(world, [&](TargetSet& targets, const fs::path& copy) { known = targets.schema(copy); });
  return known;
}

}  // namespace rerunproof

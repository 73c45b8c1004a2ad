#include "exec/worker_pool.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "exec/project_files.h"
#include "model/error.h"
#include "model/text.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;

unsigned available_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

}  // namespace

WorkerPool::WorkerPool(const Config& config, const PoolOptions& options)
    : config_(config),
      started_(std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now())),
      store_(open_block_store(root_.path() / "blocks")) {
  // A server that the harness starts as root runs as another user, and must reach the scenario's files.
  if (::geteuid() == 0) fs::permissions(root_.path(), fs::perms::others_exec, fs::perm_options::add);
  Worker& worker = add_worker();
  const ProjectFiles project = read_project(config, *store_, worker.targets().paths(), options.skipped, root_.path());
  inputs_.emplace(config, store_, project.folder);
  sandbox_ = project.sandbox;
  mounts_ = sandbox_.mounted = can_be_mounted(sandbox_);
  worker.use(sandbox_);

  const std::vector<Server*>& servers = worker.targets().servers();
  has_servers_ = !servers.empty();
  has_wire_points_ = std::any_of(servers.begin(), servers.end(), std::mem_fn(&Server::has_wire_points));
  has_opaque_server_ = !std::all_of(servers.begin(), servers.end(), std::mem_fn(&Server::has_wire_points));
  jobs_ = options.jobs != 0 ? options.jobs : available_cores();
  if (std::any_of(servers.begin(), servers.end(), std::mem_fn(&Server::is_shared))) jobs_ = 1;

  prepare_root(worker.sandbox());
  const Paths paths(config.folder);
  Tree tree = worker.folder().capture().with(paths.in_tree("."), inputs_->project_without_inputs());
  for (const auto& [path, entry] : project.outside) tree = tree.with(paths.in_tree(path), entry);
  layout_.emplace(config, worker.sandbox(), worker.targets(), tree);
  if (has_servers_) worker.folder().restore(tree);
  first_world_ = std::make_shared<World>(World{tree, save_servers(worker, std::nullopt), layout_->digests_of(tree)});
  free_workers_.push_back(&worker);
}

WorkerPool::~WorkerPool() {
  try {
    finish();
  } catch (const std::exception& error) {
    fmt::print(stderr, "rerunproof: {}\n", error.what());
  }
}

void WorkerPool::finish() {
  if (std::exchange(finished_, true)) return;
  const Uninterrupted even_after_ctrl_c;
  try {
    // Its content is the user's own, and must be left as it was found.
    if (has_opaque_server_) workers_.front()->enter(*first_world_);
  } catch (const std::runtime_error& error) {
    throw Doubt(fmt::format("the target could not be put back as it was; restore the snapshot {}: {}",
                            join(first_world_->servers, ", "), error.what()));
  }
  for (const auto& worker : workers_) {
    for (Server* server : worker->targets().servers()) {
      try {
        server->discard_saved();
      } catch (const Doubt& doubt) {
        // A snapshot too many harms no data.
        if (server->has_wire_points()) throw;
        run_notes_.remark(fmt::format("Some snapshots of the target are left: {}", doubt.what()));
      }
    }
  }
}

Worker& WorkerPool::add_worker() {
  Worker& worker = *workers_.emplace_back(
      std::make_unique<Worker>(config_, store_, root_.path() / std::to_string(workers_.size() + 1)));
  worker.use(sandbox_);
  return worker;
}

WorkerPool::Lease WorkerPool::lease() {
  std::unique_lock lock(workers_mutex_);
  if (free_workers_.size() <= tickets_given_ - tickets_served_ && workers_.size() < jobs_)
    free_workers_.push_back(&add_worker());
  const std::uint64_t ticket = tickets_given_++;
  worker_freed_.wait(lock, [&] { return ticket == tickets_served_ && !free_workers_.empty(); });
  ++tickets_served_;
  worker_freed_.notify_all();
  Worker* worker = free_workers_.back();
  free_workers_.pop_back();
  if (!mounts_) worker->stop_mounting();
  return {worker, [this](Worker* freed) {
            const std::lock_guard relock(workers_mutex_);
            free_workers_.push_back(freed);
            worker_freed_.notify_all();
          }};
}

std::vector<std::string> WorkerPool::save_servers(Worker& worker, const std::optional<Digest>& whole) {
  const auto save = [&] {
    std::vector<std::string> names;
    for (Server* server : worker.targets().servers()) names.push_back(server->save());
    return names;
  };
  std::vector<std::string> names = whole && !has_opaque_server_ ? saved_servers_.get(*whole, save) : save();
  worker.servers_hold(names);
  return names;
}

std::set<BlindSpot> WorkerPool::blind_spots() const {
  std::set<BlindSpot> spots = run_notes_.blind_spots();
  for (const auto& worker : workers_) {
    std::erase_if(spots, [&](const BlindSpot& spot) { return worker->target_servers().contains(spot.name); });
    for (const Server* server : worker->targets().servers()) spots.merge(server->blind_spots());
  }
  return spots;
}

}  // namespace rerunproof

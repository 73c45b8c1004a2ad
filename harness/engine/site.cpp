#include "engine/site.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "engine/project_files.h"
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

Site::Site(const Config& config, const SiteOptions& options)
    : config_(config),
      started_(std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now())),
      store_(open_block_store(root_.path() / "blocks")) {
  // A server that the harness starts as root runs as another user, and must reach the scenario's files.
  if (::geteuid() == 0) fs::permissions(root_.path(), fs::perms::others_exec, fs::perm_options::add);
  Bench& bench = add_bench();
  const ProjectFiles project = read_project(config, *store_, bench.targets().paths(), options.skipped, root_.path());
  inputs_.emplace(config, store_, project.folder);
  sandbox_ = project.sandbox;
  mounts_ = sandbox_.mounted = can_be_mounted(sandbox_);
  bench.use(sandbox_);

  const std::vector<Server*>& servers = bench.targets().servers();
  has_servers_ = !servers.empty();
  has_wire_points_ = std::any_of(servers.begin(), servers.end(), std::mem_fn(&Server::has_wire_points));
  has_opaque_server_ = !std::all_of(servers.begin(), servers.end(), std::mem_fn(&Server::has_wire_points));
  jobs_ = options.jobs != 0 ? options.jobs : available_cores();
  if (std::any_of(servers.begin(), servers.end(), std::mem_fn(&Server::is_shared))) jobs_ = 1;

  prepare_root(bench.sandbox());
  const Paths paths(config.folder);
  Tree tree = bench.folder().capture().with(paths.in_tree("."), inputs_->project_without_inputs());
  for (const auto& [path, entry] : project.outside) tree = tree.with(paths.in_tree(path), entry);
  layout_.emplace(config, bench.sandbox(), bench.targets(), tree);
  if (has_servers_) bench.folder().restore(tree);
  first_world_ = std::make_shared<World>(World{tree, save_servers(bench, std::nullopt), layout_->digests_of(tree)});
  free_benches_.push_back(&bench);
}

Site::~Site() {
  try {
    finish();
  } catch (const std::exception& error) {
    fmt::print(stderr, "rerunproof: {}\n", error.what());
  }
}

void Site::finish() {
  if (std::exchange(finished_, true)) return;
  const Uninterrupted even_after_ctrl_c;
  try {
    // Its content is the user's own, and must be left as it was found.
    if (has_opaque_server_) benches_.front()->enter(*first_world_);
  } catch (const std::runtime_error& error) {
    throw Doubt(fmt::format("the target could not be put back as it was; restore the snapshot {}: {}",
                            join(first_world_->servers, ", "), error.what()));
  }
  for (const auto& bench : benches_) {
    for (Server* server : bench->targets().servers()) {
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

Bench& Site::add_bench() {
  Bench& bench = *benches_.emplace_back(
      std::make_unique<Bench>(config_, store_, root_.path() / std::to_string(benches_.size() + 1)));
  bench.use(sandbox_);
  return bench;
}

Site::Lease Site::lease() {
  std::unique_lock lock(benches_mutex_);
  if (free_benches_.size() <= tickets_given_ - tickets_served_ && benches_.size() < jobs_)
    free_benches_.push_back(&add_bench());
  const std::uint64_t ticket = tickets_given_++;
  bench_freed_.wait(lock, [&] { return ticket == tickets_served_ && !free_benches_.empty(); });
  ++tickets_served_;
  bench_freed_.notify_all();
  Bench* bench = free_benches_.back();
  free_benches_.pop_back();
  if (!mounts_) bench->stop_mounting();
  return {bench, [this](Bench* freed) {
            const std::lock_guard relock(benches_mutex_);
            free_benches_.push_back(freed);
            bench_freed_.notify_all();
          }};
}

std::vector<std::string> Site::save_servers(Bench& bench, const std::optional<Digest>& whole) {
  const auto save = [&] {
    std::vector<std::string> names;
    for (Server* server : bench.targets().servers()) names.push_back(server->save());
    return names;
  };
  std::vector<std::string> names = whole && !has_opaque_server_ ? saved_servers_.get(*whole, save) : save();
  bench.servers_hold(names);
  return names;
}

std::set<BlindSpot> Site::blind_spots() const {
  std::set<BlindSpot> spots = run_notes_.blind_spots();
  for (const auto& bench : benches_) {
    std::erase_if(spots, [&](const BlindSpot& spot) { return bench->target_servers().contains(spot.name); });
    for (const Server* server : bench->targets().servers()) spots.merge(server->blind_spots());
  }
  return spots;
}

}  // namespace rerunproof

#include "engine/site.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "engine/visible_paths.h"
#include "model/error.h"
#include "model/text.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace {

constexpr std::size_t kNamesListed = 8;

unsigned available_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

void gather(std::set<std::string>& all, const std::set<std::string>& more) {
  all.insert(more.begin(), more.end());
  while (all.size() > kNamesListed + 1) all.erase(std::prev(all.end()));
}

std::string listed(const std::set<std::string>& names) {
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > kNamesListed) shown.back() = "and more";
  return join(shown, ", ");
}

}  // namespace

Site::Site(const Config& config, const SiteOptions& options)
    : config_(config),
      started_(std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now())),
      store_(open_block_store(root_.path() / "blocks")),
      sandbox_{.original = config.folder, .mount_namespace = mount_namespaces_work(), .network = config.network} {
  std::vector<std::string> skipped = options.skipped;
  skipped.push_back(root_.path());
  const Tree project = import_tree(*store_, config.folder, skipped);
  inputs_.emplace(config, store_, project);
  if (sandbox_.mount_namespace) sandbox_.visible = visible_paths(config, project, root_.path());

  Bench& bench = add_bench();
  const std::vector<Server*>& servers = bench.targets().servers();
  has_servers_ = !servers.empty();
  has_wire_points_ = std::any_of(servers.begin(), servers.end(), std::mem_fn(&Server::has_wire_points));
  has_opaque_server_ = !std::all_of(servers.begin(), servers.end(), std::mem_fn(&Server::has_wire_points));
  // Copies at different paths, sharing one /tmp, can disturb each other.
  jobs_ = options.jobs != 0 ? options.jobs : sandbox_.mount_namespace ? available_cores() : 1;
  if (std::any_of(servers.begin(), servers.end(), std::mem_fn(&Server::is_shared))) jobs_ = 1;
  if (!sandbox_.mount_namespace) {
    remark(
        "No mount namespace was to be had, so the pipeline ran in a plain copy of its folder, with the machine's own "
        "/tmp and, unless --jobs said otherwise, one run at a time.");
  }

  if (sandbox_.mount_namespace) make_mount_points(bench.sandbox());
  const Tree tree = bench.folder().capture().with(kWorkFolder, inputs_->project_without_inputs());
  layout_.emplace(config, bench.targets(), tree);
  if (has_servers_) bench.folder().restore(tree);
  first_world_ = std::make_shared<World>(World{tree, save_servers(bench, std::nullopt), layout_->digests_of(tree)});
  free_benches_.push_back(&bench);
}

Site::~Site() {
  if (!has_opaque_server_) return;
  // Its content is the user's own, and must be left as it was found.
  const Uninterrupted even_after_ctrl_c;
  try {
    benches_.front()->enter(*first_world_);
  } catch (const std::exception& error) {
    fmt::print(stderr, "rerunproof: the target could not be put back as it was; restore the snapshot {}: {}\n",
               join(first_world_->servers, ", "), error.what());
    return;
  }
  try {
    for (Server* server : benches_.front()->targets().servers()) server->discard_saved();
  } catch (const std::exception& error) {
    fmt::print(stderr, "rerunproof: some snapshots of the target are left: {}\n", error.what());
  }
}

Bench& Site::add_bench() {
  const auto folder = root_.path() / fmt::format("bench-{}", benches_.size() + 1);
  return *benches_.emplace_back(std::make_unique<Bench>(config_, store_, folder, sandbox_));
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

void Site::account_for(const Outcome& outcome) {
  ++pipeline_runs_;
  std::set<std::string> outside = outcome.outside_writes;
  std::erase_if(outside, [](const std::string& path) {
    return is_bytecode_cache(path) || (is_shared_memory_litter(path) && (::unlink(path.c_str()), true));
  });
  const std::lock_guard lock(notes_mutex_);
  gather(escapes_.outside_writes, outside);
  gather(escapes_.blocked_writes, outcome.blocked_writes);
  gather(escapes_.refused_connections, outcome.refused_connections);
  gather(escapes_.killed_daemons, outcome.killed_daemons);
}

void Site::remark(const std::string& note) {
  const std::lock_guard lock(notes_mutex_);
  remarks_.insert(note);
}

std::set<BlindSpot> Site::blind_spots() const {
  std::set<BlindSpot> spots;
  for (const auto& bench : benches_) {
    for (const Server* server : bench->targets().servers()) spots.merge(server->blind_spots());
  }
  return spots;
}

std::vector<std::string> Site::notes() const {
  const std::lock_guard lock(notes_mutex_);
  std::vector<std::string> notes;
  const auto note = [&](const std::set<std::string>& names, const char* before, const char* after) {
    if (!names.empty()) notes.push_back(before + listed(names) + after);
  };
  note(escapes_.blocked_writes, "A write to your own folder was blocked: ",
       ". The pipeline runs in a copy; use a relative path, or {workspace}.");
  note(escapes_.refused_connections, "A connection to another machine was refused: ",
       ". Set `network: true` to allow it, knowing that the command runs hundreds of times.");
  note(escapes_.outside_writes, "The pipeline wrote outside its folder: ",
       ". State kept there is not reset between runs, and no fault strikes it.");
  note(escapes_.killed_daemons, "Still running after the pipeline had exited, and so killed: ", ".");
  notes.insert(notes.end(), remarks_.begin(), remarks_.end());
  return notes;
}

}  // namespace rerunproof

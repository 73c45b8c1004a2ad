#include "engine/cache/run_cache.h"

#include <fmt/core.h>

#include <algorithm>

namespace rerunproof {

RunCache::RunCache(Executor& executor, Policy policy, std::shared_ptr<StateCache> states, bool is_patient)
    : executor_(executor),
      equivalence_(executor.snapshot(), policy),
      budget_(executor.snapshot().config.timeout, is_patient),
      states_(std::move(states)) {}

void RunCache::adopt(const RunCache& first, bool with_runs_apart) {
  const std::vector<Adoptable> runs = *first.adoptable_.lock();
  for (const Adoptable& each : runs) {
    if (each.invocation.stage != Stage::Setup && !with_runs_apart) continue;
    const WorldPtr& found = each.known->found;
    index_.find_or_run({found, each.invocation.digest(), equivalence_.stored_key(*found)},
                       [&] { return each.known->run; });
  }
}

CachedRun RunCache::run(const WorldPtr& world, const Invocation& invocation, RunOptions options) {
  if (options.apart && invocation.stage != Stage::Setup) {
    const auto known = std::make_shared<KnownRun>(KnownRun{world, execute(world, invocation, options, false)});
    adoptable_.lock()->push_back({invocation, known});
    return {world, known->run.after, known};
  }
  const StatePtr state = equivalence_.may_go_by_content(invocation) ? states_->state_of(world, equivalence_) : nullptr;
  if (const std::optional<RunKey> by_content = state ? equivalence_.content_key(*world, *state) : std::nullopt) {
    DigestBuilder recovered;
    recovered.add(Equivalence::recovered_content_key(*world, *state)).add(invocation.digest());
    recovered.add(static_cast<std::uint64_t>(options.recording));
    if (world->files.journals == 0 && options.follows_a_fault && !options.is_struck) {
      const auto known = rolled_back_.lock();
      if (const auto found = known->find(recovered.finish()); found != known->end())
        return {world, found->second.after, found->second.real};
    }
    CachedRun cached = find(world, invocation, options, *by_content, world->files.journals > 0);
    const std::string& departure = cached.run().unusual_recovery;
    if (departure.empty() && cached.run().only_rolled_back && cached.after->files.journals == 0)
      rolled_back_.lock()->emplace(recovered.finish(), cached);
    if (departure.empty()) return cached;
    executor_.notes().remark(fmt::format("Each point got a retry of its own where {}.", departure));
    if (cached.real->found->files.stores == world->files.stores) return cached;
  }
  return find(world, invocation, options, equivalence_.stored_key(*world), false);
}

CachedRun RunCache::find(const WorldPtr& world, const Invocation& invocation, const RunOptions& options,
                         const RunKey& key, bool watches_recovery) {
  const RunIndex::Query query{world, invocation.digest(), key, options.recording, options.follows_a_fault};
  DigestBuilder question;
  question.add(query.command).add(key.stores).add(key.files).add(static_cast<std::uint64_t>(options.recording));
  CachedRun first = answers_.get(question.finish(), [&] {
    const KnownRunPtr real =
        index_.find_or_run(query, [&] { return execute(world, invocation, options, watches_recovery); });
    if (invocation.stage == Stage::Setup) adoptable_.lock()->push_back({invocation, real});
    const Footprint* footprint = footprint_between(*real, *world);
    if (footprint != nullptr) note_sampled_lengths(equivalence_.of_other_lengths(*real->found, *world, *footprint));
    return CachedRun{world, equivalence_.carried_over(*real->found, real->run.after, *world, footprint), real};
  });
  return {world, equivalence_.carried_over(*first.found, first.after, *world, nullptr), std::move(first.real)};
}

void RunCache::note_sampled_lengths(const std::set<std::string>& files) {
  for (const std::string& in_tree : files) {
    executor_.notes().remark(fmt::format(
        "Only a sample of the lengths of {} got a retry, since runs only append to it and two lengths gave the same "
        "result. `--exhaustive` tries all.",
        snapshot().layout.paths().name_in_tree(in_tree)));
  }
}

// Null if the two worlds need none to be the same.
const Footprint* RunCache::footprint_between(const KnownRun& real, const World& world) const {
  const bool are_alike = equivalence_.stored_key(*real.found).files == equivalence_.stored_key(world).files;
  return are_alike ? nullptr : real.run.footprint.get();
}

WorldPtr RunCache::world_at(const CachedRun& run, const SweepPoint& point) const {
  if (!point.world) return nullptr;
  const World& recorded_in = *run.real->found;
  const Footprint* footprint = footprint_between(*run.real, *run.found);
  // A footprint does not say at which point a file was overwritten.
  if (footprint != nullptr && equivalence_.overwrites_a_difference(recorded_in, *run.found, *footprint)) return nullptr;
  return equivalence_.carried_over(recorded_in, point.world, *run.found, footprint);
}

RunRequest RunCache::request_for(const World& world, const Invocation& invocation, Duration timeout,
                                 bool is_exact) const {
  RunRequest request{world, invocation, states_->reading(), timeout};
  request.looks_at_every_file = is_exact;
  if (!is_exact) request.servers_key = [this](const State& state) { return equivalence_.servers_key(state); };
  return request;
}

void RunCache::note_files(const World& found, const Run& run) {
  const auto differs = [&](const WorldPtr& world) {
    return world && (world->files.others != found.files.others || world->files.times != found.files.times);
  };
  if (differs(run.after) || (run.sweep && std::ranges::any_of(run.sweep->points, differs, &SweepPoint::world)))
    files_vary_ = true;
}

Run RunCache::execute(const WorldPtr& world, const Invocation& invocation, const RunOptions& options,
                      bool watches_recovery) {
  // A confirmation may adopt these runs, and takes no shortcut.
  const bool is_exact = !equivalence_.shares() || options.apart || invocation.stage == Stage::Setup;
  RunRequest request = request_for(*world, invocation, options.apart ? budget_.timeout() : budget_.admit(), is_exact);
  request.recording = options.recording;
  request.follows_a_fault = options.follows_a_fault;
  request.takes_footprint = options.follows_a_fault && files_vary_ && equivalence_.goes_by_footprint();
  request.watches_recovery = watches_recovery;
  Run run = executor_.run(request);

  budget_.note(run);
  if (invocation.stage != Stage::Setup) note_files(*world, run);
  equivalence_.learn_from(*world, run);
  if (run.state) states_->add(run.after, *run.state, equivalence_);
  const bool keeps_every_world = options.recording == Recording::Kills || loss_of(options.recording);
  if (run.sweep) run.sweep = std::make_shared<Sweep>(Equivalence::in_states(*run.sweep, keeps_every_world));
  return run;
}

CachedRun RunCache::strike(const WorldPtr& world, const Invocation& invocation, const Fault& fault,
                           const Invocation& other, Duration usual_time) {
  DigestBuilder question;
  question.add(equivalence_.exact_key(*world)).add(invocation.digest()).add(other.digest());
  question.add(static_cast<std::uint64_t>(fault.kind)).add(fault.lasting ? 1U : 0U);
  question.add(fault.point.call).add(fault.point.file).add(fault.point.nth);
  return answers_.get(question.finish(), [&] {
    const bool may_hang = means_of(fault) != FaultType::Means::KillAll && !pauses(fault);
    const Duration timeout = may_hang ? budget_.admit_faulted(usual_time) : budget_.admit();
    Run run = executor_.strike(request_for(*world, invocation, timeout, !equivalence_.shares()), fault, other);
    note_files(*world, run);
    if (!equivalence_.shares()) {
      auto unique = std::make_shared<World>(*run.after);
      unique->serial = ++serials_;
      run.after = unique;
    }
    if (run.state) states_->add(run.after, *run.state, equivalence_);
    const WorldPtr after = run.after;
    return CachedRun{world, after, std::make_shared<KnownRun>(KnownRun{world, std::move(run)})};
  });
}

}  // namespace rerunproof

#include "explore/point_selection.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

namespace rerunproof {
namespace {

// Under Aim::Spread, how many kinds of call on kinds of file are struck, and how many locks, whatever the limit.
constexpr std::size_t kMostKinds = 64;
constexpr std::size_t kMostLocks = 16;

struct Candidate {
  const SweepPoint* at;
  WorldPtr world;
  bool trusted;
  std::uint64_t number;
};
using Candidates = std::vector<Candidate>;

Candidates candidates_for(FaultKind kind, const std::vector<RunPtr>& recordings) {
  Candidates candidates;
  std::uint64_t number = 0;
  for (const RunPtr& run : recordings) {
    if (!run->sweep) continue;
    for (const SweepPoint& point : run->sweep->points) {
      ++number;
      if (can_strike(kind, point))
        candidates.push_back({&point, run->sweep->worlds[point.world], run->sweep->trusted, number});
    }
  }
  return candidates;
}

Candidates evenly(const Candidates& all, std::size_t limit) {
  if (all.size() <= limit) return all;
  Candidates some;
  for (std::size_t i = 0; i < limit; ++i)
    some.push_back(all[limit == 1 ? all.size() / 2 : i * (all.size() - 1) / (limit - 1)]);
  return some;
}

// The last candidate of each series of neighbours that are alike, and if asked the first too.
template <typename Alike>
Candidates ends_of_series(const Candidates& all, bool with_firsts, const Alike& alike) {
  Candidates ends;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_first = i == 0 || !alike(all[i - 1], all[i]);
    if (i + 1 == all.size() || !alike(all[i], all[i + 1]) || (with_firsts && is_first)) ends.push_back(all[i]);
  }
  return ends;
}

bool in_one_world(const Candidate& one, const Candidate& other) { return one.world == other.world; }

Candidates last_in_each_world(const Candidates& all) { return ends_of_series(all, false, in_one_world); }

// `chosen`, topped up to `limit` from `more`.
Candidates topped_up(Candidates chosen, Candidates more, std::size_t limit) {
  const auto by_number = [](const Candidate& a, const Candidate& b) { return a.number < b.number; };
  std::erase_if(
      more, [&](const Candidate& each) { return std::binary_search(chosen.begin(), chosen.end(), each, by_number); });
  for (const Candidate& each : evenly(more, limit - std::min(limit, chosen.size()))) chosen.push_back(each);
  std::sort(chosen.begin(), chosen.end(), by_number);
  return chosen;
}

Candidates spread(const Candidates& all, std::size_t limit) {
  Candidates chosen;
  std::set<std::tuple<Stage, std::string, std::string>> kinds;
  std::size_t locks = 0;
  for (const Candidate& each : all) {
    const Point& point = each.at->point;
    const bool is_wanted =
        each.at->effect == Effect::Lock
            ? ++locks <= kMostLocks
            : kinds.size() < kMostKinds && kinds.emplace(point.stage, point.call, point.shape).second;
    if (is_wanted) chosen.push_back(each);
  }
  const Candidates ends = ends_of_series(all, true, [](const Candidate& a, const Candidate& b) {
    return a.at->effect != Effect::Send && a.at->point.call == b.at->point.call && a.at->point.file == b.at->point.file;
  });
  return topped_up(chosen, ends, limit + std::min(locks, kMostLocks));
}

// A fault does most harm when most is under way.
Candidates few(const Candidates& all, std::size_t limit) {
  if (all.empty()) return all;
  return topped_up(topped_up({all.front()}, last_in_each_world(all), limit), all, limit);
}

Candidates in_new_states(RunCache& runs, const Candidates& all, const std::vector<RunPtr>& earlier, std::size_t limit) {
  Candidates lasts = last_in_each_world(all);
  if (std::any_of(lasts.begin(), lasts.end(), [](const Candidate& each) { return !each.trusted; }))
    return evenly(lasts, limit);
  std::set<Digest> known;
  for (const Candidate& each : last_in_each_world(candidates_for(FaultKind::Kill, earlier))) {
    if (each.trusted) known.insert(outline_of(runs, each.world));
  }
  std::erase_if(lasts, [&](const Candidate& each) { return !known.insert(outline_of(runs, each.world)).second; });
  return evenly(lasts, limit);
}

// A power cut is never a real one, so a second point that leaves the same disk would show nothing more.
Candidates distinct_disks(Candidates all) {
  if (std::any_of(all.begin(), all.end(), [](const Candidate& each) { return !each.trusted; })) return {};
  return last_in_each_world(all);
}

}  // namespace

Digest outline_of(RunCache& runs, const WorldPtr& world) {
  const StatePtr state = runs.state_of(world);
  DigestBuilder outline;
  outline.add(world->files.outline).add(state->unreadable ? 1U : 0U);
  for (const auto& [name, relation] : state->relations) outline.add(name).add(relation.rows).add(relation.digest);
  for (const ShapePart& part : state->shape) outline.add(part.relation).add(part.description).add(part.definition);
  // With nothing volatile, rows that are left out of the comparison can tell states apart too.
  if (runs.reading().masked.empty() && runs.reading().varying.empty() && runs.pool().config().volatiles.empty())
    outline.add(state->whole);
  return outline.finish();
}

PointSelection aim(RunCache& runs, const Fault& fault, const std::vector<RunPtr>& recordings,
                   const std::vector<RunPtr>& earlier) {
  Candidates chosen = candidates_for(fault.kind, recordings);
  PointSelection selection{.possible = chosen.size()};
  if (fault.kind == FaultKind::PowerCut) {
    chosen = distinct_disks(chosen);
    selection.possible = chosen.size();
  } else if (fault.aim == Aim::Spread && runs.mode() != RunCache::Mode::Exhaustive) {
    chosen = spread(chosen, fault.limit);
  } else if (fault.aim == Aim::Few) {
    chosen = few(chosen, fault.limit);
  } else if (fault.aim == Aim::NewStates) {
    chosen = in_new_states(runs, chosen, earlier, fault.limit);
  }

  const bool shares_retries = fault.kind == FaultKind::Kill && fault.aim == Aim::Everywhere;
  std::map<Digest, std::uint64_t> groups;
  const World* last_world = nullptr;
  std::uint64_t group = 0;
  for (const Candidate& each : chosen) {
    if (!shares_retries || !each.trusted) {
      group = groups.emplace(Digest{0, each.number}, groups.size()).first->second;
    } else if (each.world.get() != last_world) {
      group = groups.emplace(outline_of(runs, each.world), groups.size()).first->second;
    }
    last_world = each.world.get();
    selection.chosen.push_back({each.at->point, each.number, group});
  }
  return selection;
}

Fault aimed_somewhere(Fault fault, const std::vector<RunPtr>& recordings) {
  const Candidates all = candidates_for(fault.kind, recordings);
  const Candidates lasts = last_in_each_world(all);
  if (!all.empty()) {
    const WorldPtr& world = lasts[fault.limit % lasts.size()].world;
    Candidates in_world;
    std::copy_if(all.begin(), all.end(), std::back_inserter(in_world),
                 [&](const Candidate& each) { return each.world == world; });
    fault.point = in_world[fault.limit / lasts.size() % in_world.size()].at->point;
  }
  fault.aim = Aim::AtPoint;
  fault.limit = 0;
  return fault;
}

}  // namespace rerunproof

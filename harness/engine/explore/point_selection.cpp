#include "engine/explore/point_selection.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

namespace rerunproof {
namespace {

// Under Aim::Spread, how many kinds of call on kinds of file are struck, and how many locks, whatever the limit.
constexpr std::size_t kMostKinds = 64;
constexpr std::size_t kMostLocks = 16;

// Reading a state costs as much as the data, so only so many are looked at for each second kill that is allowed.
constexpr std::size_t kLooksForASecondKill = 8;

struct Candidate {
  const SweepPoint* at;
  const Sweep* sweep;
  std::uint64_t number;
};
using Candidates = std::vector<Candidate>;

Candidates candidates_for(FaultKind kind, const std::vector<CachedRun>& recordings) {
  Candidates candidates;
  std::uint64_t number = 0;
  for (const CachedRun& recorded : recordings) {
    const Sweep* sweep = recorded.run().sweep.get();
    if (sweep == nullptr) continue;
    for (const SweepPoint& point : sweep->points) {
      ++number;
      if (type_of(kind).can_strike(point.traits)) candidates.push_back({&point, sweep, number});
    }
  }
  return candidates;
}

bool are_trusted(const Candidates& all) {
  return std::ranges::all_of(all, [](const Candidate& each) { return each.sweep->trusted; });
}

Candidates some_of(const Candidates& all, std::size_t limit) {
  Candidates some;
  for (const std::size_t index : evenly(all.size(), limit)) some.push_back(all[index]);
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

bool in_one_state(const Candidate& one, const Candidate& other) {
  return one.sweep == other.sweep && one.at->state == other.at->state;
}

Candidates last_in_each_state(const Candidates& all) { return ends_of_series(all, false, in_one_state); }

// `chosen`, topped up to `limit` from `more`.
Candidates topped_up(Candidates chosen, Candidates more, std::size_t limit) {
  const auto by_number = [](const Candidate& a, const Candidate& b) { return a.number < b.number; };
  std::erase_if(
      more, [&](const Candidate& each) { return std::binary_search(chosen.begin(), chosen.end(), each, by_number); });
  for (const Candidate& each : some_of(more, limit - std::min(limit, chosen.size()))) chosen.push_back(each);
  std::sort(chosen.begin(), chosen.end(), by_number);
  return chosen;
}

// Races lie between transactions, where the other run finds nothing locked. A WAL's reader always holds some lock, so
// the first one after a change counts too.
Candidates starts_of_transactions(const Candidates& all) {
  Candidates starts;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const PointTraits& traits = all[i].at->traits;
    const bool follows_a_lock = i > 0 && all[i - 1].at->traits.effect == Effect::Lock;
    if (traits.effect == Effect::Lock && !(traits.is_nested_lock && follows_a_lock)) starts.push_back(all[i]);
  }
  return starts;
}

Candidates spread(const Candidates& all, std::size_t limit) {
  Candidates chosen;
  std::set<std::tuple<Stage, std::string, std::string>> kinds;
  std::size_t locks = 0;
  for (const Candidate& each : all) {
    const Point& point = each.at->point;
    const bool is_wanted =
        each.at->traits.effect == Effect::Lock
            ? ++locks <= kMostLocks
            : kinds.size() < kMostKinds && kinds.emplace(point.stage, point.call, point.shape).second;
    if (is_wanted) chosen.push_back(each);
  }
  const Candidates ends = ends_of_series(all, true, [](const Candidate& a, const Candidate& b) {
    return a.at->traits.effect != Effect::Send && a.at->point.call == b.at->point.call &&
           a.at->point.file == b.at->point.file;
  });
  chosen = topped_up(chosen, ends, limit + std::min(locks, kMostLocks));
  return topped_up(chosen, starts_of_transactions(all), chosen.size() + kMostLocks);
}

// A fault does most harm when most is under way.
Candidates few(const Candidates& all, std::size_t limit) {
  if (all.empty()) return all;
  return topped_up(topped_up({all.front()}, last_in_each_state(all), limit), all, limit);
}

Candidates in_new_states(const Candidates& all, const std::vector<CachedRun>& earlier, std::size_t limit,
                         const SelectionContext& context) {
  if (!are_trusted(all)) return some_of(last_in_each_state(all), limit);
  std::set<Digest> known;
  std::set<Digest> known_rows;
  const auto& rows_of = context.rows_of ? context.rows_of : context.outline_of;
  for (const Candidate& each : last_in_each_state(candidates_for(FaultKind::Kill, earlier))) {
    if (!each.at->world) continue;
    known.insert(context.outline_of(each.at->world));
    known_rows.insert(rows_of(each.at->world));
  }
  Candidates lasts = some_of(last_in_each_state(all), context.is_exhaustive ? SIZE_MAX : kLooksForASecondKill * limit);
  std::erase_if(lasts, [&](const Candidate& each) { return !known.insert(context.outline_of(each.at->world)).second; });
  // Rows that no first kill showed a reader come first.
  Candidates telling = lasts;
  std::erase_if(telling, [&](const Candidate& each) { return !known_rows.insert(rows_of(each.at->world)).second; });
  return topped_up(some_of(telling, limit), lasts, limit);
}

// The points at which a read of the source begins, a message leaves, or a file of the source is cleared away; and the
// first change after the last of those, which may be a marker that says "all is read up to now".
Candidates around_reads(const Candidates& all, const std::set<std::string>& source) {
  const auto is_of_source = [&](const Candidate& each) {
    const std::string& file = each.at->point.file;
    const bool locks_index = each.at->traits.effect == Effect::Lock && file.ends_with("-shm");
    return source.contains(locks_index ? file.substr(0, file.rfind('-')) : file);
  };
  std::set<std::string> locked;
  for (const Candidate& each : all) {
    if (each.at->traits.effect == Effect::Lock) locked.insert(each.at->point.file);
  }
  Candidates reads;
  const Candidate* next_change = nullptr;
  for (const Candidate& each : all) {
    const Effect effect = each.at->traits.effect;
    const bool looks = (effect == Effect::Open || effect == Effect::Probe) && !locked.contains(each.at->point.file);
    const bool clears = effect == Effect::Truncate || effect == Effect::Remove || effect == Effect::Rename;
    if (effect == Effect::Send || ((looks || clears || effect == Effect::Lock) && is_of_source(each))) {
      reads.push_back(each);
      next_change = nullptr;
    } else if (next_change == nullptr && !reads.empty() && changes_state(effect)) {
      next_change = &each;
    }
  }
  if (next_change != nullptr) reads.push_back(*next_change);
  return reads;
}

// Up to `limit` of each kind of call on each kind of file.
Candidates some_of_each_kind(const Candidates& all, std::size_t limit) {
  std::map<std::tuple<Stage, std::string, std::string>, Candidates> kinds;
  for (const Candidate& each : all)
    kinds[{each.at->point.stage, each.at->point.call, each.at->point.shape}].push_back(each);
  Candidates chosen;
  for (const auto& [kind, alike] : kinds) {
    for (const Candidate& each : some_of(alike, limit)) chosen.push_back(each);
  }
  std::ranges::sort(chosen, {}, &Candidate::number);
  return some_of(chosen, kMostKinds);
}

}  // namespace

std::vector<std::size_t> evenly(std::size_t count, std::size_t limit) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < std::min(count, limit); ++i)
    indices.push_back(count <= limit ? i : limit == 1 ? count / 2 : i * (count - 1) / (limit - 1));
  return indices;
}

bool shares_retries(const Fault& fault) {
  return means_of(fault) == FaultType::Means::KillAll && fault.aim == Aim::Everywhere;
}

PointSelection select_points(const Fault& fault, const std::vector<CachedRun>& recordings,
                             const std::vector<CachedRun>& earlier, const SelectionContext& context) {
  Candidates chosen = candidates_for(fault.kind, recordings);
  PointSelection selection{.possible = chosen.size()};
  if (means_of(fault) == FaultType::Means::CutPower) {
    // A power cut is never a real one, so a second point that leaves the same disk would show nothing more.
    chosen = are_trusted(chosen) ? last_in_each_state(chosen) : Candidates();
    selection.possible = chosen.size();
    if (fault.aim == Aim::Few) chosen = some_of(chosen, fault.limit);
  } else if (fault.kind == FaultKind::SourceChange || fault.kind == FaultKind::KillReader) {
    if (fault.kind == FaultKind::SourceChange) chosen = around_reads(chosen, context.source_paths);
    selection.possible = chosen.size();
    if (!context.is_exhaustive) chosen = some_of_each_kind(chosen, fault.limit);
  } else if (fault.aim == Aim::Spread && !context.is_exhaustive) {
    chosen = spread(chosen, fault.limit);
  } else if (fault.aim == Aim::Few) {
    chosen = few(chosen, fault.limit);
  } else if (fault.aim == Aim::NewStates) {
    chosen = in_new_states(chosen, earlier, fault.limit, context);
  }

  std::map<Digest, std::uint64_t> groups;
  const Candidate* previous = nullptr;
  std::uint64_t group = 0;
  for (const Candidate& each : chosen) {
    if (!shares_retries(fault) || !each.at->world) {
      group = groups.emplace(Digest{0, each.number}, groups.size()).first->second;
    } else if (previous == nullptr || !in_one_state(*previous, each)) {
      group = groups.emplace(context.outline_of(each.at->world), groups.size()).first->second;
    }
    previous = &each;
    selection.chosen.push_back({each.at->point, each.number, group, each.at});
  }
  return selection;
}

Fault aimed_somewhere(Fault fault, const std::vector<CachedRun>& recordings) {
  Candidates all = candidates_for(fault.kind, recordings);
  const Candidates lasts = last_in_each_state(all);
  if (!all.empty()) {
    std::erase_if(all, [&](const Candidate& each) { return !in_one_state(each, lasts[fault.limit % lasts.size()]); });
    fault.point = all[fault.limit / lasts.size() % all.size()].at->point;
  }
  fault.aim = Aim::AtPoint;
  fault.limit = 0;
  return fault;
}

}  // namespace rerunproof

#include "engine/explore/point_order.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "model/random_names.h"
#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLikeStatesAtEachEnd = 4;

// 0, 1/2, 1/4, 3/4, 1/8, ...: each next one lies as far as can be from all before it.
std::uint64_t far_apart(std::uint64_t index, std::uint64_t count) {
  std::uint64_t reversed = 0;
  for (std::uint64_t bit = 1; bit < count; bit <<= 1U) reversed = reversed << 1U | ((index & bit) != 0 ? 1U : 0U);
  return reversed;
}

// What a stretch of a run does, in words that are equal for each round of a loop.
struct Deeds {
  std::set<std::string> steady;  // The same in every run, so that they can decide an order.
  std::set<std::string> named;   // With the names that the run made. A random one only makes states unlike.

  void add(const std::string& deed, const std::string& steady_name, const std::string& name) {
    steady.insert(deed + " " + steady_name);
    named.insert(deed + " " + join(words_without_ids(rerunproof::steady_name(name)), " "));
  }

  void add_calls(const std::string& when, std::span<const SelectedPoint> points) {
    std::set<std::pair<std::string_view, std::string_view>> met;
    for (const SelectedPoint& at : points) {
      const Point& point = at.point;
      if (!met.emplace(point.call, point.file).second) continue;
      add(when + point.call, point.shape, at.recorded->traits.effect == Effect::Send ? point.shape : point.file);
    }
  }

  // Whether a reader finds anything changed.
  bool add_changes(const State& before, const State& after) {
    const std::vector<std::string> changed = differing_relations(before, after);
    for (const std::string& name : changed) {
      const std::uint64_t was = relation_in(before, name).rows;
      const std::uint64_t is = relation_in(after, name).rows;
      const std::string change = is > was ? "grows" : is < was ? "shrinks" : "changes";
      const bool lasts = before.relations.contains(name) && after.relations.contains(name);
      add(change, lasts ? name : "", name);
      named.insert(change + " by " + std::to_string(std::bit_width(std::max(was, is) - std::min(was, is))));
    }
    std::vector<ShapePart> parts;
    std::ranges::set_symmetric_difference(before.shape, after.shape, std::back_inserter(parts));
    for (const ShapePart& part : parts) add("reshapes", "", part.relation + " " + part.description);
    return !changed.empty() || !parts.empty();
  }
};

// The points that leave one state, or for any other fault than a swept kill just one point.
struct Group {
  std::vector<const SelectedPoint*> points;
  Deeds deeds;  // What leads to the state, and what the run does in it.
  bool follows_a_commit = false;
  bool is_left_out = false;
};

std::vector<Group> groups_of(std::span<const SelectedPoint> chosen, bool is_by_state, const OrderContext& context) {
  std::vector<Group> groups;
  std::span<const SelectedPoint> before;
  for (auto start = chosen.begin(); start != chosen.end();) {
    const auto end = std::find_if(start, chosen.end(), [&](const auto& at) { return at.group != start->group; });
    const std::span<const SelectedPoint> stay(start, end);
    Group& group = start->group < groups.size() ? groups[start->group] : groups.emplace_back();
    for (const SelectedPoint& at : stay) group.points.push_back(&at);
    group.deeds.add_calls("", stay);
    if (is_by_state && !before.empty()) {
      group.deeds.add_calls("after ", before);
      group.follows_a_commit |= group.deeds.add_changes(*context.state_of(before.front().recorded->world),
                                                        *context.state_of(start->recorded->world));
    }
    before = stay;
    start = end;
  }
  return groups;
}

template <typename Kind>
auto by_kind(std::vector<Group>& groups, Kind Deeds::*kind) {
  std::map<Kind, std::vector<Group*>> kinds;
  for (Group& group : groups) {
    if (!group.is_left_out) kinds[group.deeds.*kind].push_back(&group);
  }
  return kinds;
}

// A state at which the run does something new is of another kind than the loop's, and so are its neighbours.
void sample_like_states(std::vector<Group>& groups, PointOrder& order) {
  for (const auto& [kind, alike] : by_kind(groups, &Deeds::named)) {
    if (alike.size() <= kMostLikeStates) continue;
    for (std::size_t i = 0; i < alike.size(); ++i) {
      const bool is_at_an_end = i < kLikeStatesAtEachEnd || i + kLikeStatesAtEachEnd >= alike.size();
      alike[i]->is_left_out = !is_at_an_end && !std::has_single_bit(i + 1);
      order.like_states_taken += alike[i]->is_left_out ? 0 : 1;
    }
    order.like_states += alike.size();
  }
}

// A kill just before the last of several writes leaves the state at its most torn.
const SelectedPoint* last_write_in(const Group& group) {
  const auto found = std::find_if(group.points.rbegin(), group.points.rend(),
                                  [](const SelectedPoint* at) { return at->recorded->traits.effect == Effect::Write; });
  return found == group.points.rend() ? nullptr : *found;
}

// Lower comes first. After the last commit a retry is only a replay, and before the first change only a first run.
int urgency_of_a_state(const Group& group, const std::vector<Group>& all) {
  if (&group == &all.back()) return 3;
  if (group.follows_a_commit) return 0;
  if (last_write_in(group) != nullptr) return 1;
  return &group == &all.front() ? 4 : 2;
}

// A power cut is at its worst once the run has reported success, and other faults when data is on its way.
int urgency_of_a_point(const Fault& fault, const SelectedPoint& at) {
  const Effect effect = at.recorded->traits.effect;
  if (means_of(fault) == FaultType::Means::CutPower) return effect == Effect::Exit ? 0 : 1;
  return effect == Effect::Write || effect == Effect::Send ? 0 : 1;
}

}  // namespace

PointOrder order_points(const Fault& fault, const std::vector<SelectedPoint>& chosen, const OrderContext& context) {
  const auto has_a_world = [](const SelectedPoint& at) { return at.recorded->world != nullptr; };
  const bool is_by_state = shares_retries(fault) && context.is_retried && std::ranges::all_of(chosen, has_a_world);
  std::vector<Group> groups = groups_of(chosen, is_by_state, context);
  PointOrder order;
  if (is_by_state && !context.is_exhaustive) sample_like_states(groups, order);

  std::map<std::tuple<std::uint64_t, int, std::uint64_t>, const Group*> ranked;
  for (const auto& [kind, alike] : by_kind(groups, &Deeds::steady)) {
    std::map<std::uint64_t, const Group*> spread;
    for (std::size_t i = 0; i < alike.size(); ++i) spread[far_apart(i, alike.size())] = alike[i];
    std::uint64_t earlier = 0;
    for (const auto& [place, group] : spread) {
      const SelectedPoint& first = *group->points.front();
      const int urgency = is_by_state ? urgency_of_a_state(*group, groups) : urgency_of_a_point(fault, first);
      ranked[{earlier++, urgency, first.number}] = group;
    }
  }

  std::multimap<std::size_t, const SelectedPoint*> repeats;
  for (const auto& [rank, group] : ranked) {
    const SelectedPoint* torn = is_by_state ? last_write_in(*group) : nullptr;
    const SelectedPoint* first = torn != nullptr ? torn : group->points.front();
    order.firsts.push_back(*first);
    for (std::size_t i = 0; i < group->points.size(); ++i) {
      if (group->points[i] != first) repeats.emplace(far_apart(i, group->points.size()), group->points[i]);
    }
  }
  for (const auto& [place, at] : repeats) order.repeats.push_back(*at);
  std::ranges::copy_if(chosen, std::back_inserter(order.left_out),
                       [&](const SelectedPoint& at) { return groups[at.group].is_left_out; });
  return order;
}

}  // namespace rerunproof

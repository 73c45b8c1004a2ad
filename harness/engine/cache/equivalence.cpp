#include "engine/cache/equivalence.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "sandbox/workspace/folder.h"

namespace rerunproof {
namespace {

using Kind = Tree::Kind;

std::uint64_t number_of(Kind kind) { return static_cast<std::uint64_t>(kind); }

std::string folder_of(const std::string& path) { return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)); }

bool is_in_a_moved_folder(std::string path, const Footprint& footprint) {
  while (path != "/" && !footprint.has(path, Aspect::Subtree)) path = folder_of(path);
  return path != "/";
}

DigestBuilder with_servers(DigestBuilder key, const World& world) {
  for (const std::string& server : world.servers) key.add(server);
  return key;
}

Digest files_key(const World& world) { return DigestBuilder().add(world.files.others).add(world.files.times).finish(); }

Digest reader_key_of(const World& world, const char* kind, const Digest& stores, bool reads_any_file) {
  DigestBuilder key;
  key.add(kind).add(stores).add(reads_any_file ? files_key(world) : world.files.data).add(world.files.behind_links);
  return with_servers(key, world).finish();
}

}  // namespace

Digest Equivalence::reader_key(const World& world) const {
  return reader_key_of(world, "as stored", world.files.stores, snapshot_.is_read_by_commands);
}

std::optional<Digest> Equivalence::recovered_reader_key(const World& world) const {
  if (!shares()) return std::nullopt;
  std::optional<Digest> recovered = world.recovered;
  if (!recovered) {
    const auto known = recovered_.lock();
    if (const auto found = known->find(world.files.stores); found != known->end()) recovered = found->second;
  }
  if (!recovered) return std::nullopt;
  return reader_key_of(world, "recovered", *recovered, snapshot_.is_read_by_commands);
}

void Equivalence::learn_from(const World& found, const Run& run) {
  const auto known = recovered_.lock();
  if (run.found_recovered) known->emplace(found.files.stores, *run.found_recovered);
  if (run.after->recovered) known->emplace(run.after->files.stores, *run.after->recovered);
}

Digest Equivalence::exact_key(const World& world) const {
  DigestBuilder key;
  key.add(world.serial).add(world.files.times);
  shares() ? key.add(world.files.stores).add(world.files.others) : key.add(world.tree.digest());
  return with_servers(key, world).finish();
}

RunKey Equivalence::stored_key(const World& world) const {
  if (!shares()) return {exact_key(world)};
  return {with_servers(DigestBuilder().add(world.files.stores), world).finish(), files_key(world)};
}

bool Equivalence::may_go_by_content(const Invocation& invocation) const {
  return shares() && invocation.stage != Stage::Setup && !snapshot_.has_opaque_server;
}

std::optional<RunKey> Equivalence::content_key(const World& world, const State& state) const {
  if (state.unreadable) return std::nullopt;
  // The rows of a files target are its files', which a footprint does see.
  DigestBuilder stores;
  stores.add(state.databases).add(world.files.presence).add(world.files.journals > 0 ? "to recover" : "at rest");
  return RunKey{stores.finish(), files_key(world)};
}

Digest Equivalence::recovered_content_key(const World& world, const State& state) {
  return DigestBuilder().add(state.databases).add(world.files.presence).add(files_key(world)).finish();
}

std::optional<Digest> Equivalence::servers_key(const State& state) const {
  return shares() && !snapshot_.has_opaque_server && !state.unreadable ? std::optional(state.databases) : std::nullopt;
}

bool Equivalence::is_beyond_footprints(const std::string& in_tree) const {
  const std::string name = layout_.paths().name_in_tree(in_tree);
  return layout_.is_scratch(name) || layout_.is_of_a_store(name);
}

// All that the run can tell of one absolute path in this world.
Digest Equivalence::seen(const World& world, const std::string& path, const Footprint& footprint,
                         bool with_time) const {
  const auto asked = [&](Aspect aspect) { return footprint.has(path, aspect); };
  const Tree entry = world.tree.at(layout_.paths().in_tree(path));
  const Tree mark = world.tree.at(layout_.paths().mark_in_tree(path));
  const Kind kind = entry.kind();
  DigestBuilder parts;
  // What a real entry holds is unknown here, so one that was taken over counts as changed in every way.
  const bool is_taken = mark && !(mark.kind() == Kind::Folder && kind == Kind::Folder);
  const bool is_listed = footprint.lists(path);
  // A file that a run appends to and then clears is no log. It may count the work done, by its length.
  const bool is_a_tally = asked(Aspect::Emptiness) && asked(Aspect::Overwritten);
  const bool is_read =
      asked(Aspect::Content) || is_a_tally || entry.is_hard_linked() || is_in_a_moved_folder(path, footprint);
  const bool is_named = is_read || asked(Aspect::Size) || asked(Aspect::Name);
  const bool is_opened = asked(Aspect::Writability) || asked(Aspect::Emptiness);
  if (mark && !is_taken) return parts.finish();
  if (is_taken && (is_named || is_opened || is_listed)) parts.add("taken");
  if (!entry) return parts.finish();

  const bool is_plain = kind == Kind::File && (entry.mode() & S_IWUSR) != 0;
  if (is_named || (is_opened && !is_plain)) parts.add(number_of(kind)).add(entry.mode()).add(entry.link_target());
  if (is_listed) parts.add(number_of(kind));
  if (asked(Aspect::Emptiness) && entry.size() > 0) parts.add("not empty");
  // A file with other bytes has another time too, which stat tells.
  if (kind == Kind::File && (is_read || asked(Aspect::Size))) parts.add(entry.digest());
  if (with_time && (is_read || asked(Aspect::Size))) parts.add(static_cast<std::uint64_t>(entry.modified()));
  return parts.finish();
}

bool Equivalence::agree(const World& one, const World& other, const Footprint& footprint) const {
  const auto differs = [&](const std::string& in_tree, bool with_time) {
    const std::string path = Paths::absolute_in_tree(in_tree);
    return seen(one, path, footprint, with_time) != seen(other, path, footprint, with_time) &&
           !is_beyond_footprints(in_tree);
  };
  const auto differs_in_time = [&](const std::string& in_tree) { return differs(in_tree, true); };
  return !any_difference(one.tree, other.tree, [&](const std::string& in_tree) { return differs(in_tree, false); }) &&
         std::ranges::none_of(one.time_marks, differs_in_time) &&
         std::ranges::none_of(other.time_marks, differs_in_time);
}

std::set<std::string> Equivalence::of_other_lengths(const World& one, const World& other,
                                                    const Footprint& footprint) const {
  std::set<std::string> files;
  for_each_difference(one.tree, other.tree, [&](const std::string& in_tree, const Tree& mine, const Tree& theirs) {
    if (footprint.has(Paths::absolute_in_tree(in_tree), Aspect::Emptiness) && mine.size() != theirs.size() &&
        !is_beyond_footprints(in_tree))
      files.insert(in_tree);
  });
  return files;
}

bool Equivalence::left_alike(const World& one, const World& other, const Footprint& footprint) const {
  const auto lines_in = [&](const Tree& file) {
    return std::ranges::count(read_content(*snapshot_.store, file), '\n');
  };
  return !any_difference(one.tree, other.tree, [&](const std::string& in_tree) {
    const Tree mine = one.tree.at(in_tree);
    const Tree theirs = other.tree.at(in_tree);
    // A file that only one has may be named at random.
    if (mine.kind() != Kind::File || theirs.kind() != Kind::File || is_beyond_footprints(in_tree) ||
        layout_.is_in_a_target(layout_.paths().name_in_tree(in_tree))) {
      return false;
    }
    return !footprint.has(Paths::absolute_in_tree(in_tree), Aspect::Emptiness) || lines_in(mine) != lines_in(theirs);
  });
}

Digest Equivalence::view_of(const World& world, const Footprint& footprint) const {
  std::set<std::string> changed = world.time_marks;
  for_each_difference(layout_.start(), world.tree,
                      [&](const std::string& in_tree, const Tree&, const Tree&) { changed.insert(in_tree); });
  Digest view;
  for (const std::string& in_tree : changed) {
    const std::string path = Paths::absolute_in_tree(in_tree);
    const bool with_time = world.time_marks.contains(in_tree);
    const Digest now = seen(world, path, footprint, with_time);
    if (now != seen(*snapshot_.first_world, path, footprint, with_time) && !is_beyond_footprints(in_tree))
      view += DigestBuilder().add(in_tree).add(now).finish();
  }
  return view;
}

bool Equivalence::overwrites_a_difference(const World& one, const World& other, const Footprint& footprint) const {
  return any_difference(one.tree, other.tree, [&](const std::string& in_tree) {
    return footprint.has(Paths::absolute_in_tree(in_tree), Aspect::Overwritten) && !is_beyond_footprints(in_tree);
  });
}

WorldPtr Equivalence::carried_over(const World& found, const WorldPtr& left, const World& other,
                                   const Footprint* footprint) const {
  // A run that never opened the stores leaves them as crashed as it found them.
  const bool keeps_stores =
      other.files.journals > 0 && left->files.stores == found.files.stores && other.files.stores != found.files.stores;
  if (!keeps_stores && footprint == nullptr) return left;

  Tree tree = left->tree;
  TimeMarks marks = left->time_marks;
  const auto carry = [&](const std::string& in_tree, const Tree& was, const Tree& own) {
    const std::string name = layout_.paths().name_in_tree(in_tree);
    if (layout_.is_of_a_store(name) ? !keeps_stores : footprint == nullptr || layout_.is_scratch(name)) return;
    const Tree now = left->tree.at(in_tree);
    const bool is_overwritten =
        footprint != nullptr && footprint->has(Paths::absolute_in_tree(in_tree), Aspect::Overwritten);
    // An open for appending makes the file, even if nothing is written.
    const bool is_made =
        !own && footprint != nullptr && footprint->has(Paths::absolute_in_tree(in_tree), Aspect::Emptiness);
    if ((is_overwritten || is_made) && !Paths::is_mark(in_tree)) return;
    if (now.digest() == was.digest()) {
      tree = tree.with(in_tree, own);
      other.time_marks.contains(in_tree) ? void(marks.insert(in_tree)) : void(marks.erase(in_tree));
    } else if (now.kind() == Kind::File && !Paths::is_mark(in_tree)) {
      tree = tree.with(in_tree, with_new_start(*snapshot_.store, now, was.size(), own));  // It was only appended to.
    }
  };
  for_each_difference(found.tree, other.tree, carry);
  for (const TimeMarks* each : {&found.time_marks, &other.time_marks}) {
    for (const std::string& in_tree : *each) {
      const Tree was = found.tree.at(in_tree);
      const Tree own = other.tree.at(in_tree);
      if (was.digest() == own.digest() && was.modified() == left->tree.at(in_tree).modified()) carry(in_tree, was, own);
    }
  }
  World world = layout_.successor(*left, tree, std::move(marks));
  world.recovered = keeps_stores ? other.recovered : left->recovered;
  return std::make_shared<World>(std::move(world));
}

Sweep Equivalence::in_states(Sweep sweep, bool keeps_all) {
  const auto state_key = [](const World& world) {
    return std::tuple(world.recovered.value_or(world.files.stores), world.files.presence, files_key(world),
                      world.servers);
  };
  for (std::size_t i = 1; i < sweep.points.size(); ++i) {
    SweepPoint& previous = sweep.points[i - 1];
    SweepPoint& point = sweep.points[i];
    // What a server makes of a message shows only in a recording that is trusted.
    const bool goes_on = (sweep.trusted || previous.traits.effect != Effect::Send) &&
                         state_key(*previous.world) == state_key(*point.world);
    point.state = previous.state + (goes_on ? 0 : 1);
    if (goes_on && !keeps_all) previous.world = nullptr;
  }
  if (!sweep.trusted) std::ranges::for_each(sweep.points, [](SweepPoint& point) { point.world = nullptr; });
  return sweep;
}

Digest Equivalence::outline_of(const World& world, const State& state, bool has_masks) {
  DigestBuilder outline;
  outline.add(world.files.outline).add(world.files.times).add(state.unreadable ? 1U : 0U);
  for (const auto& [name, relation] : state.relations) outline.add(name).add(relation.rows).add(relation.digest);
  for (const ShapePart& part : state.shape) outline.add(part.relation).add(part.description).add(part.definition);
  // With nothing volatile, rows that are left out of the comparison can tell states apart too.
  if (!has_masks) outline.add(state.whole);
  return outline.finish();
}

}  // namespace rerunproof

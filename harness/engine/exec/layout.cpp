#include "engine/exec/layout.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "model/random_names.h"
#include "model/target_kind.h"
#include "model/text.h"
#include "sandbox/workspace/folder.h"

namespace rerunproof {
namespace {

bool is_within_any(const std::string& path, const std::vector<std::string>& folders) {
  return std::any_of(folders.begin(), folders.end(),
                     [&](const std::string& folder) { return is_within(path, folder); });
}

// The folders of `raw` before its first placeholder.
std::string fixed_part_of(const std::string& raw) {
  const std::size_t slash = raw.rfind('/', raw.find('{'));
  return slash == std::string::npos ? "" : raw.substr(0, slash);
}

// Semaphores and libfaketime's clock, which a killed process cannot remove.
bool is_shared_memory_litter(const std::string& path) {
  return path.starts_with(system_shm() + "/sem.") || path.starts_with(system_shm() + "/faketime_");
}

}  // namespace

bool is_bytecode_cache(const std::string& path) { return path.find("__pycache__") != std::string::npos; }

bool has_a_data_extension(const std::string& path) {
  static const std::set<std::string> kExtensions = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet"};
  const std::filesystem::path name = lower_case(path);
  return kExtensions.contains((name.extension() == ".gz" ? name.stem() : name).extension());
}

Layout::Layout(const Config& config, const Sandbox& sandbox, const TargetSet& targets, Tree start)
    : config_(config),
      targets_(targets),
      paths_(config.folder),
      overlay_(sandbox),
      start_(std::move(start)),
      attempts_folder_(fixed_part_of(config.raw)) {
  for (const std::string& location : targets.paths()) {
    const std::string& path = target_paths_.emplace_back(paths_.name(location));
    has_outside_target_ |= path.starts_with('/');
  }
  const auto is_spread = [](const TargetSpec& target) { return kind_of(target).names_files_anywhere; };
  if (std::ranges::none_of(config.targets, is_spread)) return;
  has_outside_target_ = true;
  Tree files = make_folder();
  start_.for_each_file(
      [&](const std::string& in_tree, const Tree&) { files = with_data_file(files, start_, in_tree); });
  first_data_files_ = files;
}

Tree Layout::with_data_file(const Tree& files, const Tree& tree, const std::string& in_tree) const {
  if (Paths::is_mark(in_tree) || role_of(paths_.name_in_tree(in_tree)) != FileRole::Data) return files;
  if (tree.at(in_tree)) return files.with(in_tree, without_links(overlay_, tree, Paths::absolute_in_tree(in_tree)));
  return files.at(in_tree) ? files.with(in_tree, {}) : files;
}

bool Layout::is_scratch(const std::string& path) const {
  return is_within_any(path, config_.scratch) || is_shared_memory_litter(path) || is_bytecode_cache(path) ||
         role_of(path) == FileRole::Index;
}

bool Layout::is_side_effect(const std::string& path) const { return is_within_any(path, config_.side_effects); }

bool Layout::is_in_an_attempt(const std::string& path) const {
  return !attempts_folder_.empty() && is_within(path, attempts_folder_);
}

bool Layout::is_in_a_target(const std::string& path) const {
  return std::ranges::any_of(target_paths_, [&](const std::string& target) {
    return target == "." ? !path.starts_with('/') : is_within(path, target);
  });
}

FileRole Layout::role_of(const std::string& path) const {
  if (path.empty() || (path.starts_with('/') && !has_outside_target_)) return FileRole::None;
  return targets_.role_of(paths_.relative(path));
}

std::string Layout::store_of(const std::string& path) const {
  return paths_.name(targets_.store_of(paths_.relative(path)));
}

// A database's journals lie beside the file that a link leads to, so its reader refuses a link.
bool Layout::is_followed_link(const std::string& path, const Tree& entry) const {
  return entry.kind() == Tree::Kind::Symlink && is_in_a_target(path) && !is_of_a_store(path);
}

bool Layout::is_of_a_store(const std::string& path) const {
  const FileRole role = role_of(path);
  return role == FileRole::Store || role == FileRole::Journal;
}

bool Layout::is_point(const Operation& operation) const {
  if (operation.effect == Effect::Exit || operation.effect == Effect::Send) return true;
  if (!changes_state(operation.effect)) return false;
  const bool takes_away = operation.effect == Effect::Rename && !operation.from.empty() && !is_scratch(operation.from);
  return takes_away || !is_scratch(operation.path);
}

std::string Layout::shape_of(const std::string& path) const {
  if (path.empty() || std::ranges::count(target_paths_, path) > 0) return path;
  std::string whole;
  std::string shape;
  for (const std::string& name : split(paths_.absolute(path).substr(1), '/')) {
    whole += "/" + name;
    const bool was_there =
        start_.at(paths_.in_tree(whole)) || (zone_of(whole) != Zone::Private && ::access(whole.c_str(), F_OK) == 0);
    shape += "/" + (was_there ? name : any_name_like(name));
  }
  return paths_.name(shape);
}

bool Layout::may_be_a_time_mark(const std::string& path) const {
  return !is_scratch(path) && role_of(path) == FileRole::None;
}

TimeMarks Layout::time_marks(const World& before, const Tree& after) const {
  TimeMarks marks = before.time_marks;
  // A real file that the run took over has no time in `before` to be compared with.
  for_each_difference(before.tree.at(kTakenFolder), after.at(kTakenFolder),
                      [&](const std::string& path, const Tree& /*was*/, const Tree& mark) {
                        if (mark.kind() == Tree::Kind::File && may_be_a_time_mark("/" + path))
                          marks.insert(paths_.in_tree("/" + path));
                      });
  for_each_new_time(before.tree, after, [&](const std::string& in_tree) {
    if (!Paths::is_mark(in_tree) && may_be_a_time_mark(paths_.name_in_tree(in_tree))) marks.insert(in_tree);
  });
  return marks;
}

void Layout::count(FileDigests& digests, const std::string& in_tree, const Tree& entry, bool adds) const {
  if (!entry) return;
  const auto apply = [adds](Digest& sum, const Digest& term) { adds ? sum += term : sum -= term; };
  const std::string path = paths_.name_in_tree(in_tree);
  const bool is_folder = entry.kind() == Tree::Kind::Folder;
  const Digest digest = DigestBuilder().add(in_tree).add(is_folder ? Digest{0, entry.mode()} : entry.digest()).finish();
  const FileRole role = role_of(path);
  if (role == FileRole::Store || role == FileRole::Journal) {
    apply(digests.stores, digest);
    if (role == FileRole::Journal) {
      digests.journals += adds ? 1 : -1;
      return;
    }
    const Digest presence = DigestBuilder().add(in_tree).add(entry.size() == 0 ? "empty" : "not empty").finish();
    apply(digests.presence, presence);
    apply(digests.outline, presence);
    return;
  }
  apply(digests.others, digest);
  const auto is_noticed = [&] { return entry.kind() != Tree::Kind::File || targets_.may_read(paths_.relative(path)); };
  if (role == FileRole::Data || (is_in_a_target(path) && is_noticed())) apply(digests.data, digest);
  if (is_folder || !is_in_an_attempt(path)) apply(digests.outline, digest);
}

World Layout::first_world() const { return successor({.tree = make_folder()}, start_, {}); }

World Layout::successor(const World& before, Tree tree, TimeMarks marks) const {
  World world{.tree = std::move(tree),
              .servers = before.servers,
              .files = before.files,
              .time_marks = std::move(marks),
              .links = before.links};
  for_each_difference(before.tree, world.tree, [&](const std::string& in_tree, const Tree& was, const Tree& entry) {
    const std::string path = paths_.name_in_tree(in_tree);
    if (is_scratch(path)) return;
    count(world.files, in_tree, was, false);
    count(world.files, in_tree, entry, true);
    if (!Paths::is_mark(in_tree))
      is_followed_link(path, entry) ? void(world.links.insert(path)) : void(world.links.erase(path));
  });

  DigestBuilder behind_links;
  for (const std::string& link : world.links)
    behind_links.add(without_links(overlay_, world.tree, paths_.absolute(link)).digest());
  world.files.behind_links = behind_links.finish();
  DigestBuilder times;
  std::erase_if(world.time_marks, [&](const std::string& in_tree) { return !world.tree.at(in_tree); });
  for (const std::string& in_tree : world.time_marks)
    times.add(in_tree).add(static_cast<std::uint64_t>(world.tree.at(in_tree).modified()));
  world.files.times = times.finish();
  return world;
}

Tree Layout::target_files(const Tree& tree) const {
  Tree files = first_data_files_.value_or(make_folder());
  if (!files.at(paths_.in_tree("."))) files = files.with(paths_.in_tree("."), make_folder());
  if (first_data_files_) {
    for_each_difference(start_, tree, [&](const std::string& in_tree, const Tree& /*was*/, const Tree& /*is*/) {
      files = with_data_file(files, tree, in_tree);
    });
  }
  for (const std::string& path : target_paths_) {
    const std::string in_tree = paths_.in_tree(path);
    if (const Tree entry = tree.at(in_tree))
      files = files.with(in_tree, is_of_a_store(path) ? entry : without_links(overlay_, tree, paths_.absolute(path)));
  }
  // A journal that ties several databases together has a random name.
  for_each_difference(start_, tree, [&](const std::string& in_tree, const Tree& /*was*/, const Tree& entry) {
    if (entry && role_of(paths_.name_in_tree(in_tree)) == FileRole::Journal) files = files.with(in_tree, entry);
  });
  return files.at(kMirrorFolder);
}

}  // namespace rerunproof

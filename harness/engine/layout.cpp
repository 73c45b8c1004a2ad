#include "engine/layout.h"

#include <algorithm>

#include "model/text.h"

namespace rerunproof {
namespace {

constexpr std::pair<std::string_view, std::string_view> kPrivateFolders[] = {{"/tmp", kTmpFolder},
                                                                             {"/dev/shm", kShmFolder}};

bool is_within_any(const std::string& path, const std::vector<std::string>& folders) {
  return std::any_of(folders.begin(), folders.end(),
                     [&](const std::string& folder) { return is_within(path, folder); });
}

// The folders of `raw` before its first placeholder.
std::string fixed_part_of(const std::string& raw) {
  const std::size_t slash = raw.rfind('/', raw.find('{'));
  return slash == std::string::npos ? "" : raw.substr(0, slash);
}

std::string starred(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot == 0) return "*";
  const bool is_a_word = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", dot + 1) == std::string::npos;
  return is_a_word ? "*" + name.substr(dot) : "*";
}

}  // namespace

std::string tree_path(const std::string& path) {
  if (path.empty()) return path;
  for (const auto& [seen, folder] : kPrivateFolders) {
    if (is_within(path, seen)) return std::string(folder) + path.substr(seen.size());
  }
  return path == "." ? kWorkFolder : std::string(kWorkFolder) + "/" + path;
}

std::string operation_path(const std::string& tree_path) {
  for (const auto& [seen, folder] : kPrivateFolders) {
    if (is_within(tree_path, folder)) return std::string(seen) + tree_path.substr(folder.size());
  }
  const std::size_t slash = tree_path.find('/');
  return slash == std::string::npos ? "." : tree_path.substr(slash + 1);
}

Operation in_tree_terms(Operation operation) {
  operation.path = tree_path(operation.path);
  operation.from = tree_path(operation.from);
  return operation;
}

bool is_shared_memory_litter(const std::string& path) {
  return path.starts_with("/dev/shm/sem.") || path.starts_with("/dev/shm/faketime_");
}

bool is_bytecode_cache(const std::string& path) { return path.find("__pycache__") != std::string::npos; }

Layout::Layout(const Config& config, const TargetSet& targets, Tree start)
    : config_(config),
      targets_(targets),
      start_(std::move(start)),
      target_paths_(targets.paths()),
      attempts_folder_(fixed_part_of(config.raw)),
      empty_folder_(start_.at(kShmFolder)) {
  for (const std::string& name : empty_folder_.names()) empty_folder_ = empty_folder_.with(name, {});
}

bool Layout::is_scratch(const std::string& path) const {
  return is_within_any(path, config_.scratch) || is_shared_memory_litter(path) || is_bytecode_cache(path) ||
         role_of(path) == FileRole::Index;
}

bool Layout::is_side_effect(const std::string& path) const { return is_within_any(path, config_.side_effects); }

bool Layout::is_in_an_attempt(const std::string& path) const {
  return !attempts_folder_.empty() && is_within(path, attempts_folder_);
}

FileRole Layout::role_of(const std::string& path) const {
  return path.empty() || path.starts_with('/') ? FileRole::None : targets_.role_of(path);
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
  std::vector<std::string> names = split(tree_path(path), '/');
  Tree known = start_;
  for (std::string& name : names) {
    known = known ? known.at(name) : known;
    if (!known) name = starred(name);
  }
  return operation_path(join(names, "/"));
}

FileDigests Layout::digests_of(const Tree& tree) const {
  FileDigests digests;
  for_each_difference(start_, tree, [&](const std::string& in_tree, const Tree& /*from*/, const Tree& entry) {
    const std::string path = operation_path(in_tree);
    if (is_scratch(path)) return;
    const bool is_folder = entry.kind() == Tree::Kind::Folder;
    const FileRole role = role_of(path);
    DigestBuilder name;
    name.add(in_tree).add(static_cast<std::uint64_t>(entry.kind()));
    Digest digest = (is_folder || !entry ? name : DigestBuilder(name).add(entry.digest())).finish();
    if (role == FileRole::Store || role == FileRole::Journal) {
      digests.stores += digest;
      digests.has_journal |= role == FileRole::Journal && entry;
      const Tree at_start = start_.at(in_tree);
      const auto presence = [](const Tree& file) -> std::uint64_t { return !file ? 0 : file.size() == 0 ? 1 : 2; };
      if (role == FileRole::Journal || presence(entry) == presence(at_start)) return;
      digest = name.add(presence(entry)).finish();
    } else if (is_within_any(path, target_paths_) || target_paths_ == std::vector<std::string>{"."}) {
      digests.data += digest;
    }
    digests.others += digest;
    if (is_folder || !is_in_an_attempt(path)) digests.outline += digest;
  });
  return digests;
}

Tree Layout::target_files(const Tree& tree) const {
  const Tree workspace = tree.at(kWorkFolder);
  Tree files = empty_folder_;
  for (const std::string& path : target_paths_) {
    if (path == "." || path.empty()) return workspace;
    if (const Tree entry = workspace.at(path)) files = files.with(path, entry);
  }
  // A journal that ties several databases together has a random name.
  for_each_difference(start_.at(kWorkFolder), workspace,
                      [&](const std::string& path, const Tree& /*was*/, const Tree& entry) {
                        if (entry && role_of(path) == FileRole::Journal) files = files.with(path, entry);
                      });
  return files;
}

}  // namespace rerunproof

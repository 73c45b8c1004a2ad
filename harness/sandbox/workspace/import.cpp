// Trees that come from elsewhere than a scratch folder: the user's files, and text in memory.
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "model/error.h"
#include "model/text.h"
#include "sandbox/workspace/folder.h"
#include "sandbox/workspace/scanner.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace fs = std::filesystem;
namespace {

// A walk that reads no content, so that a folder far too large is refused at once.
void refuse_past_limits(const fs::path& source, const std::set<std::string>& skipped) {
  LimitCounter limits;
  const auto count = [&](const fs::path& path, int depth) {
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) return;
    const std::string excess = limits.add(status, static_cast<std::size_t>(depth));
    if (excess.empty()) return;
    throw UsageError(fmt::format("{}: holds {} (reached at {}); move what the pipeline does not need out of it",
                                 source.string(), excess, path.lexically_relative(source).string()));
  };
  count(source, 0);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(source, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    throw_if_cancelled();
    if (skipped.contains(entry->path().native())) {
      entry.disable_recursion_pending();
    } else {
      count(entry->path(), entry.depth() + 1);
    }
  }
}

// Resolves the links in all but the last name.
fs::path resolve_folders(const fs::path& path) {
  const bool ends_in_name = path.has_filename() && path.filename() != "." && path.filename() != "..";
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(ends_in_name ? path.parent_path() : path, error);
  if (error) return path.lexically_normal();
  if (ends_in_name) return resolved / path.filename();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

// What a link at `path` must say, to mean the same in a copy of `source`.
std::string portable_target(const fs::path& source, const fs::path& path, const fs::path& target) {
  const bool climbs_out = *(path.parent_path() / target).lexically_normal().begin() == "..";
  if (target.is_relative() && !climbs_out) return target;
  const fs::path folder = (source / path).parent_path();
  const fs::path place = resolve_folders(folder / target);
  if (is_within(place.native(), source.native())) return place.lexically_relative(folder);
  return target.is_absolute() ? target : place;
}

Tree with_portable_links(const Tree& tree, const fs::path& source) {
  Tree result = tree;
  tree.for_each_file([&](const std::string& path, const Tree& file) {
    if (file.kind() != Tree::Kind::Symlink) return;
    Node link = *file.node();
    link.target = portable_target(source, path, link.target);
    if (link.target != file.node()->target) result = result.with(path, seal(std::move(link)));
  });
  // A file whose other names all lie outside is an ordinary file in the copy.
  for (const auto& [key, names] : hard_links_of(tree)) {
    if (names.size() == 1) result = result.with(names[0], with_link_group(tree.at(names[0]), 0));
  }
  return result.kind() == Tree::Kind::File ? with_link_group(result, 0) : result;
}

Tree touched_at(const Tree& tree, std::int64_t now, std::map<std::uint64_t, std::uint64_t>& groups) {
  Node node = *tree.node();
  node.modified = now;
  // The copy may be put beside the original, and must not be linked to it.
  if (node.link_group != 0) node.link_group = groups.try_emplace(node.link_group, new_link_group()).first->second;
  entries_of(tree).for_each([&](const std::string& name, const Tree& entry) {
    node.entries = node.entries.with(name, touched_at(entry, now, groups));
  });
  return seal(std::move(node));
}

}  // namespace

Tree import_tree(BlockStore& store, const fs::path& source, const std::vector<std::string>& skipped) {
  std::error_code error;
  const fs::path real = fs::canonical(source, error);
  if (!error && ::access(real.c_str(), R_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw UsageError(fmt::format("{}: cannot read: {}", source.string(), error.message()));
  if (!fs::is_directory(real) && !fs::is_regular_file(real)) {
    throw UsageError(fmt::format("{}: neither a file nor a folder", source.string()));
  }
  std::set<std::string> left_out;
  for (const std::string& path : skipped) left_out.insert(resolve_folders(path));
  left_out.erase(real);
  refuse_past_limits(real, left_out);
  return with_portable_links(Scanner(store, nullptr, left_out).scan(real, {}), real);
}

Tree make_file(BlockStore& store, std::string_view content) {
  return seal({.modified = nanoseconds_now(), .size = content.size(), .content = BlockList().with(store, 0, content)});
}

Tree make_link(const std::string& target) {
  return seal({.kind = Tree::Kind::Symlink, .mode = ACCESSPERMS, .modified = nanoseconds_now(), .target = target});
}

Tree make_folder() { return empty_folder(); }

std::string read_content(const BlockStore& store, const Tree& file) {
  if (file.kind() != Tree::Kind::File) return {};
  std::string content(blocks_for(file.size()) * block_size, '\0');
  file.node()->content.for_each_change(
      {}, [&](std::uint64_t index, const Block& block) { store.get(block, content.data() + index * block_size); });
  content.resize(file.size());
  return content;
}

Tree with_new_start(BlockStore& store, const Tree& file, std::uint64_t bytes, const Tree& start) {
  const std::string content =
      read_content(store, start) + read_content(store, file).substr(std::min(bytes, file.size()));
  Node node = *file.node();
  node.size = content.size();
  node.content = BlockList().with(store, 0, content);
  return seal(std::move(node));
}

Tree touched(const Tree& tree) {
  std::map<std::uint64_t, std::uint64_t> groups;
  return tree ? touched_at(tree, nanoseconds_now(), groups) : tree;
}

}  // namespace rerunproof

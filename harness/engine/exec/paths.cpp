#include "engine/exec/paths.h"

#include <filesystem>

#include "model/text.h"
#include "sandbox/workspace/folder.h"

namespace rerunproof {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;  // The kernel's limit.

Tree entry_at(const Tree& tree, const fs::path& path) { return tree.at(kMirrorFolder + path.string()); }

fs::path resolved(const Tree& tree, const fs::path& path, int& links_left) {
  fs::path followed = "/";
  for (const fs::path& part : path.relative_path()) {
    if (part.empty() || part == ".") continue;
    followed = part == ".." ? followed.parent_path() : followed / part;
    const Tree entry = entry_at(tree, followed);
    if (entry.kind() == Tree::Kind::Symlink && --links_left > 0)
      followed = resolved(tree, followed.parent_path() / entry.link_target(), links_left);
  }
  return followed;
}

Tree dereferenced(const Overlay& overlay, const Tree& tree, const std::string& path, int links_left) {
  const std::string destination = resolved(tree, path, links_left);
  Tree entry = entry_at(tree, destination);
  const Tree mark = tree.at(kTakenFolder + destination);
  const bool is_real =
      overlay.zone_of(destination) != Zone::Private && (entry ? mark.kind() == Tree::Kind::Folder : !mark);
  if (is_real) return make_link(destination);
  if (!entry || links_left <= 0 || (destination != path && is_within(path, destination)))
    return make_link("/dev/null/nowhere");
  Tree(entry).for_each_file([&](const std::string& below, const Tree& file) {
    if (file.kind() == Tree::Kind::Symlink)
      entry = entry.with(below, dereferenced(overlay, tree, destination + "/" + below, links_left));
  });
  return entry;
}

}  // namespace

std::string Paths::absolute(const std::string& path) const {
  if (path.starts_with('/')) return path;
  if (!is_within(path, "..")) return path == "." ? folder_ : folder_ + "/" + path;
  const fs::path normal = (fs::path(folder_) / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

std::string Paths::relative(const std::string& path) const {
  return path.starts_with('/') ? fs::path(path).lexically_relative(folder_).string() : path;
}

std::string Paths::name(const std::string& path) const {
  std::string whole = absolute(path);
  if (!is_within(whole, folder_)) return whole;
  return whole == folder_ ? "." : whole.substr(folder_.size() + 1);
}

std::string Paths::in_tree(const std::string& path) const {
  return path.empty() ? path : kMirrorFolder + absolute(path);
}

Operation Paths::in_tree(Operation operation) const {
  operation.path = in_tree(operation.path);
  operation.from = in_tree(operation.from);
  return operation;
}

std::string Paths::mark_in_tree(const std::string& path) const { return kTakenFolder + absolute(path); }

std::string Paths::absolute_in_tree(const std::string& in_tree) {
  const std::size_t slash = in_tree.find('/');
  return slash == std::string::npos ? "/" : in_tree.substr(slash);
}

bool Paths::is_mark(const std::string& in_tree) { return is_within(in_tree, kTakenFolder); }

Tree without_links(const Overlay& overlay, const Tree& tree, const std::string& path) {
  return dereferenced(overlay, tree, path, kMostLinks);
}

}  // namespace rerunproof

#include "sandbox/workspace/tree.h"

#include <atomic>
#include <chrono>

#include "sandbox/workspace/node.h"

namespace rerunproof {
namespace {

using DifferenceVisit = std::function<void(const std::string&, const Tree&, const Tree&)>;

// The first name of a path, and the rest.
std::pair<std::string_view, std::string_view> first_and_rest(std::string_view path) {
  const std::size_t slash = path.find('/');
  if (slash == std::string_view::npos) return {path, {}};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

bool is_root(std::string_view path) { return path.empty() || path == "."; }

void visit_files(const Tree& folder, const std::string& path,
                 const std::function<void(const std::string&, const Tree&)>& visit) {
  entries_of(folder).for_each([&](const std::string& name, const Tree& entry) {
    if (entry.kind() == Tree::Kind::Folder) return visit_files(entry, child_path(path, name), visit);
    visit(child_path(path, name), entry);
  });
}

// Until `visit` gives true, and then gives true itself.
bool find_difference(const Tree& from, const Tree& to, const std::string& path,
                     const std::function<bool(const std::string&, const Tree&, const Tree&)>& visit) {
  if (from.digest() == to.digest()) return false;
  const bool folders = from.kind() == Tree::Kind::Folder && to.kind() == Tree::Kind::Folder;
  if ((!folders || from.mode() != to.mode()) && visit(path, from, to)) return true;
  return entries_of(to).any_change(entries_of(from), [&](const std::string& name, const Tree& was, const Tree& is) {
    return was.digest() != is.digest() && find_difference(was, is, child_path(path, name), visit);
  });
}

void collect_links(const Tree& folder, const std::string& path, std::map<LinkKey, std::vector<std::string>>& links) {
  if (entries_of(folder).hard_links() == 0) return;
  entries_of(folder).for_each([&](const std::string& name, const Tree& entry) {
    if (entry.node()->link_group != 0) links[link_key(entry)].push_back(child_path(path, name));
    if (entry.kind() == Tree::Kind::Folder) collect_links(entry, child_path(path, name), links);
  });
}

}  // namespace

Tree::Kind Tree::kind() const { return node_ ? node_->kind : Kind::Absent; }
std::uint64_t Tree::size() const { return node_ ? node_->size : 0; }
std::int64_t Tree::modified() const { return node_ ? node_->modified : 0; }
std::uint32_t Tree::mode() const { return node_ ? node_->mode : 0; }
bool Tree::is_hard_linked() const { return node_ && node_->link_group != 0; }
std::string Tree::link_target() const { return node_ ? node_->target : ""; }
Digest Tree::digest() const { return node_ ? node_->digest : Digest{}; }

Tree Tree::at(std::string_view path) const {
  if (is_root(path) || !node_) return *this;
  const auto [name, rest] = first_and_rest(path);
  return node_->entries.find(name).at(rest);
}

std::vector<std::string> Tree::names() const {
  std::vector<std::string> names;
  entries_of(*this).for_each([&](const std::string& name, const Tree&) { names.push_back(name); });
  return names;
}

Tree Tree::with(std::string_view path, const Tree& entry) const {
  if (is_root(path)) return entry;
  const auto [name, rest] = first_and_rest(path);
  const Tree old = entries_of(*this).find(name);
  const Tree fresh = old.with(rest, entry);
  if (fresh.node_ == old.node_) return *this;
  Node folder = kind() == Kind::Folder ? *node_ : *empty_folder().node_;
  folder.entries = folder.entries.with(name, fresh);
  return seal(std::move(folder));
}

void Tree::for_each_file(const std::function<void(const std::string&, const Tree&)>& visit) const {
  visit_files(*this, "", visit);
}

void for_each_difference(const Tree& from, const Tree& to, const DifferenceVisit& visit) {
  find_difference(from, to, "", [&](const std::string& path, const Tree& was, const Tree& is) {
    visit(path, was, is);
    return false;
  });
}

bool any_difference(const Tree& from, const Tree& to, const std::function<bool(const std::string&)>& holds) {
  return find_difference(from, to, "", [&](const std::string& path, const Tree&, const Tree&) { return holds(path); });
}

void for_each_new_time(const Tree& from, const Tree& to, const std::function<void(const std::string&)>& visit) {
  entries_of(to).for_each_change(entries_of(from), [&](const std::string& name, const Tree& was, const Tree& is) {
    if (was.kind() == Tree::Kind::Folder && is.kind() == Tree::Kind::Folder)
      return for_each_new_time(was, is, [&](const std::string& below) { visit(child_path(name, below)); });
    if (was.digest() == is.digest() && was.modified() != is.modified()) visit(name);
  });
}

Tree seal(Node node) {
  node.digest = DigestBuilder()
                    .add(static_cast<std::uint64_t>(node.kind) << 32 | node.mode)
                    .add(node.size)
                    .add(node.kind == Tree::Kind::Folder ? node.entries.digest() : node.content.digest())
                    .add(node.target)
                    .finish();
  return Tree(std::make_shared<const Node>(std::move(node)));
}

Tree empty_folder() { return seal({.kind = Tree::Kind::Folder, .mode = 0755, .modified = nanoseconds_now()}); }

const Entries& entries_of(const Tree& tree) {
  static const Entries none;
  return tree ? tree.node()->entries : none;
}

std::uint64_t new_link_group() {
  static std::atomic<std::uint64_t> last;
  return ++last;
}

Tree with_link_group(const Tree& file, std::uint64_t group) {
  Node node = *file.node();
  node.link_group = group;
  return seal(std::move(node));
}

std::map<LinkKey, std::vector<std::string>> hard_links_of(const Tree& tree) {
  std::map<LinkKey, std::vector<std::string>> links;
  collect_links(tree, "", links);
  return links;
}

std::int64_t nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string child_path(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!folder.empty() && !name.empty()) path += '/';
  return path += name;
}

std::pair<std::string_view, std::string_view> parent_and_name(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {{}, path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

}  // namespace rerunproof

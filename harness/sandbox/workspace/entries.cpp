#include "sandbox/workspace/entries.h"

#include <utility>

#include "sandbox/workspace/node.h"

namespace rerunproof {

// A node of a treap whose priorities are hashes of the names. Its shape depends only on the set of names, so two
// listings can be walked side by side.
struct Entry {
  std::string name;
  std::size_t priority;
  Tree tree;
  std::shared_ptr<const Entry> left, right;
};

namespace {

using Link = std::shared_ptr<const Entry>;

bool outranks(const Entry& one, const Entry& other) {
  return one.priority != other.priority ? one.priority > other.priority : one.name < other.name;
}

Link with_children(const Link& entry, Link left, Link right) {
  if (left == entry->left && right == entry->right) return entry;
  return std::make_shared<Entry>(Entry{entry->name, entry->priority, entry->tree, std::move(left), std::move(right)});
}

// What sorts before `name`, and what after.
std::pair<Link, Link> split_at(const Link& entry, std::string_view name) {
  if (!entry) return {};
  if (entry->name == name) return {entry->left, entry->right};
  if (entry->name < name) {
    auto [before, after] = split_at(entry->right, name);
    return {with_children(entry, entry->left, std::move(before)), std::move(after)};
  }
  auto [before, after] = split_at(entry->left, name);
  return {std::move(before), with_children(entry, std::move(after), entry->right)};
}

Link joined(const Link& before, const Link& after) {
  if (!before || !after) return before ? before : after;
  return outranks(*before, *after) ? with_children(before, before->left, joined(before->right, after))
                                   : with_children(after, joined(before, after->left), after->right);
}

Link assigned(const Link& entry, const Entry& fresh) {
  if (entry && outranks(*entry, fresh)) {
    return fresh.name < entry->name ? with_children(entry, assigned(entry->left, fresh), entry->right)
                                    : with_children(entry, entry->left, assigned(entry->right, fresh));
  }
  auto [before, after] = split_at(entry, fresh.name);
  if (!fresh.tree) return joined(before, after);
  return std::make_shared<Entry>(Entry{fresh.name, fresh.priority, fresh.tree, std::move(before), std::move(after)});
}

bool find_change(const Link& from, const Link& to, const Entries::Test& test) {
  if (from == to) return false;
  // The higher of the two roots is either the other's root too, or not in the other at all.
  const Entry& top = !to || (from && outranks(*from, *to)) ? *from : *to;
  const auto [from_before, from_after] = split_at(from, top.name);
  const auto [to_before, to_after] = split_at(to, top.name);
  const Tree was = from && from->name == top.name ? from->tree : Tree();
  const Tree is = to && to->name == top.name ? to->tree : Tree();
  return find_change(from_before, to_before, test) || (was.node() != is.node() && test(top.name, was, is)) ||
         find_change(from_after, to_after, test);
}

void visit_all(const Entry* entry, const std::function<void(const std::string&, const Tree&)>& visit) {
  for (; entry != nullptr; entry = entry->right.get()) {
    visit_all(entry->left.get(), visit);
    visit(entry->name, entry->tree);
  }
}

Digest digest_of_entry(std::string_view name, const Tree& tree) {
  return DigestBuilder().add(name).add(tree.digest()).finish();
}

std::size_t hard_links_in(const Tree& tree) {
  return tree.node()->link_group != 0 ? 1 : tree.node()->entries.hard_links();
}

}  // namespace

Tree Entries::find(std::string_view name) const {
  for (const Entry* entry = root_.get(); entry != nullptr;) {
    const int order = name.compare(entry->name);
    if (order == 0) return entry->tree;
    entry = order < 0 ? entry->left.get() : entry->right.get();
  }
  return {};
}

Entries Entries::with(std::string_view name, const Tree& tree) const {
  const Tree old = find(name);
  if (old.node() == tree.node()) return *this;
  Entries result = *this;
  result.root_ = assigned(root_, Entry{std::string(name), std::hash<std::string_view>()(name), tree});
  if (old) {
    --result.size_;
    result.sum_ -= digest_of_entry(name, old);
    result.hard_links_ -= hard_links_in(old);
  }
  if (tree) {
    ++result.size_;
    result.sum_ += digest_of_entry(name, tree);
    result.hard_links_ += hard_links_in(tree);
  }
  return result;
}

void Entries::for_each(const std::function<void(const std::string&, const Tree&)>& visit) const {
  visit_all(root_.get(), visit);
}

void Entries::for_each_change(const Entries& from, const Visit& visit) const {
  any_change(from, [&](const std::string& name, const Tree& was, const Tree& is) {
    visit(name, was, is);
    return false;
  });
}

bool Entries::any_change(const Entries& from, const Test& test) const { return find_change(from.root_, root_, test); }

}  // namespace rerunproof

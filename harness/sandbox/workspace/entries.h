#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sandbox/workspace/tree.h"

namespace rerunproof {

struct Entry;

// A folder's listing: an immutable sorted map, so that one more file in a folder of thousands copies only a few links.
class Entries {
 public:
  Tree find(std::string_view name) const;
  Entries with(std::string_view name, const Tree& tree) const;  // An absent `tree` removes the name.

  std::size_t size() const { return size_; }
  const Digest& digest() const { return sum_; }
  std::size_t hard_links() const { return hard_links_; }  // Names of hard-linked files, at any depth.

  void for_each(const std::function<void(const std::string& name, const Tree& tree)>& visit) const;

  // Visits, in sorted order, each name that does not lead to the very same node in both.
  using Visit = std::function<void(const std::string& name, const Tree& from, const Tree& to)>;
  void for_each_change(const Entries& from, const Visit& visit) const;
  // The same, until one of them passes the test.
  using Test = std::function<bool(const std::string& name, const Tree& from, const Tree& to)>;
  bool any_change(const Entries& from, const Test& test) const;

 private:
  std::shared_ptr<const Entry> root_;
  std::size_t size_ = 0;
  std::size_t hard_links_ = 0;
  Digest sum_;
};

}  // namespace rerunproof

#include "compare/row_sketch.h"

#include <utility>

namespace rerunproof {
namespace {

constexpr std::size_t kMostHeld = 4096;

}  // namespace

void RowSketch::hold(std::uint64_t hash) {
  held_.push_back(hash);
  if (held_.size() == kMostHeld) finish();
}

void RowSketch::finish() {
  sums_.resize(2 * kBuckets);
  for (const std::uint64_t hash : std::exchange(held_, {})) spread(hash);
}

void RowSketch::merge(const RowSketch& part) {
  if (!part.sums_.empty()) finish();
  for (std::size_t i = 0; i < part.sums_.size(); ++i) sums_[i] += part.sums_[i];
  for (const std::uint64_t hash : part.held_) add({.low = hash});
}

bool RowSketch::may_differ_in(const Digest& row, const RowSketch& other) const {
  const auto differs = [&](std::size_t bucket) { return sums_[bucket] != other.sums_[bucket]; };
  return differs(first_bucket(row.low)) && differs(second_bucket(row.low));
}

RowSieve sieve_for(const Relation& one, const Relation& other) {
  if (!one.sketch || !other.sketch || one.columns != other.columns) return {};
  return [left = one.sketch, right = other.sketch](const Digest& row) { return left->may_differ_in(row, *right); };
}

}  // namespace rerunproof

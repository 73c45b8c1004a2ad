#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/state.h"

namespace rerunproof {

// Sums of a relation's row hashes, by bucket. Each row falls into two buckets, and can be one of those in which two
// relations differ only if both of its buckets differ.
class RowSketch {
 public:
  void add(const Digest& row) { sums_.empty() ? hold(row.low) : spread(row.low); }
  void merge(const RowSketch& part);
  // Call after the last row, and before comparing.
  void finish();

  bool may_differ_in(const Digest& row, const RowSketch& other) const;
  bool operator==(const RowSketch&) const = default;

 private:
  static constexpr unsigned kBucketBits = 15;
  static constexpr std::uint64_t kBuckets = std::uint64_t{1} << kBucketBits;
  static std::size_t first_bucket(std::uint64_t hash) { return hash >> (64 - kBucketBits); }
  static std::size_t second_bucket(std::uint64_t hash) {
    return kBuckets + (hash >> (64 - 2 * kBucketBits)) % kBuckets;
  }

  void hold(std::uint64_t hash);
  void spread(std::uint64_t hash) {
    sums_[first_bucket(hash)] += hash;
    sums_[second_bucket(hash)] += hash;
  }

  std::vector<std::uint64_t> held_;  // Most relations are small, and never need the sums.
  std::vector<std::uint64_t> sums_;
};

// Whether a row, by its hash, is worth fetching. An empty sieve passes every row.
using RowSieve = std::function<bool(const Digest&)>;

// Passes every row in which the two differ, and few others. Empty unless both have a sketch, and the same columns.
RowSieve sieve_for(const Relation& one, const Relation& other);

}  // namespace rerunproof

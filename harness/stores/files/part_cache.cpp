#include "stores/files/part_cache.h"

#include <utility>

namespace rerunproof {
namespace {

constexpr std::size_t kMostCachedBytes = 64U << 20U;
constexpr std::size_t kBytesOfAPart = 1024;
constexpr std::size_t kBytesOfAColumn = 200;
// A sketch holds a number for each row until it has this many, and has a fixed size from then on.
constexpr std::size_t kRowsOfASmallSketch = 4096;
constexpr std::size_t kBytesOfASketch = 512U << 10U;

}  // namespace

PartCache::Part& PartCache::part_of(const Digest& key) {
  if (bytes_ > kMostCachedBytes) *this = {};
  return parts_[key];
}

const PartCache::Names& PartCache::columns(const Digest& key, const std::function<Names()>& read) {
  Part& part = part_of(key);
  if (!part.columns) {
    part.columns = read();
    bytes_ += kBytesOfAPart + kBytesOfAColumn * part.columns->size();
  }
  return *part.columns;
}

void PartCache::add_rows(const Digest& key, Fingerprinter& rows, const std::function<void(RowSink&)>& read) {
  if (!rows.rules()) return read(rows);
  Part& part = part_of(key);
  if (!part.rows || part.rows->rules() != rows.rules()) {
    Fingerprinter own = rows.blank();
    read(own);
    bytes_ += own.rows() < kRowsOfASmallSketch ? own.rows() * sizeof(std::uint64_t) : kBytesOfASketch;
    part.rows.emplace(std::move(own));
  }
  rows.merge(*part.rows);
}

}  // namespace rerunproof

#include "model/tolerance.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <span>

namespace rerunproof {
namespace {

// With several columns, noise in the first can swap neighbours. This is how far a partner is looked for.
constexpr std::size_t kSearchWindow = 4096;

std::span<const double> values_of(const TolerantValues& set, const TolerantValues::Entry& entry) {
  return std::span(set.values).subspan(entry.first, set.tolerances.size());
}

bool are_close(std::span<const double> one, std::span<const double> other, const std::vector<double>& tolerances) {
  for (std::size_t i = 0; i < tolerances.size(); ++i) {
    if (!within_tolerance(one[i], other[i], tolerances[i])) return false;
  }
  return true;
}

}  // namespace

bool within_tolerance(double one, double other, double relative) {
  if (std::isnan(one) || std::isnan(other)) return std::isnan(one) && std::isnan(other);
  if (std::isinf(one) || std::isinf(other)) return one == other;
  return std::abs(one - other) <= relative * std::max(std::abs(one), std::abs(other));
}

void TolerantValues::sort() {
  std::sort(entries.begin(), entries.end(), [this](const Entry& left, const Entry& right) {
    if (left.exact != right.exact) return left.exact < right.exact;
    return std::ranges::lexicographical_compare(values_of(*this, left), values_of(*this, right),
                                                [](double a, double b) { return std::strong_order(a, b) < 0; });
  });
}

bool same_values(const TolerantValues& one, const TolerantValues& other) {
  if (one.tolerances != other.tolerances || one.entries.size() != other.entries.size()) return false;
  std::vector<TolerantValues::Entry> partners = other.entries;
  for (std::size_t i = 0; i < partners.size(); ++i) {
    const TolerantValues::Entry& entry = one.entries[i];
    const auto next = partners.begin() + static_cast<std::ptrdiff_t>(i);
    const auto last = next + static_cast<std::ptrdiff_t>(std::min(kSearchWindow, partners.size() - i));
    const auto partner = std::find_if(next, last, [&](const TolerantValues::Entry& candidate) {
      return candidate.exact == entry.exact &&
             are_close(values_of(one, entry), values_of(other, candidate), one.tolerances);
    });
    if (partner == last) return false;
    std::rotate(next, partner, partner + 1);
  }
  return true;
}

}  // namespace rerunproof

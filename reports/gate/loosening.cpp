#include "reports/gate/loosening.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/text.h"
#include "reports/names.h"

namespace rerunproof {
namespace {

// Whether an entry of the baseline's config already left out as much.
bool already_masks(const Mask& old, const Mask& mask) {
  if (old.is_volatile || (old.compared_as && old.compared_as != mask.compared_as)) return false;
  return matches_wildcard(old.name, mask.name) || (!old.compared_as && matches_wildcard(old.name + ".*", mask.name));
}

double tolerance_for(const std::vector<Tolerance>& entries, const std::string& name) {
  double relative = 0;
  std::pair<bool, std::ptrdiff_t> best;
  for (const Tolerance& entry : entries) {
    const std::pair precision = precision_of(entry.name);
    if (precision <= best || !matches_wildcard(entry.name, name)) continue;
    best = precision;
    relative = entry.relative;
  }
  return relative;
}

// Dropping a tight entry loosens too, if a wider one then applies.
void add_looser_tolerances(std::vector<std::string>& changes, const std::vector<Tolerance>& old,
                           const std::vector<Tolerance>& now) {
  std::set<std::string> names;
  for (const auto* entries : {&old, &now}) {
    for (const Tolerance& entry : *entries) names.insert(entry.name);
  }
  for (const std::string& name : names) {
    const double before = tolerance_for(old, name);
    const double after = tolerance_for(now, name);
    if (after > before) changes.push_back(fmt::format("`tolerance` for {} rose from {} to {}", name, before, after));
  }
}

}  // namespace

bool is_same_name(const std::string& one, const std::string& other) {
  return one == other || without_stamps(one) == without_stamps(other) || without_stamps(one, true) == other ||
         one == without_stamps(other, true);
}

Loosening loosening_since(const Report& baseline, const Report& report) {
  Loosening loosening;
  for (const Mask& mask : report.masks) {
    const auto covers_it = [&](const Mask& old) { return already_masks(old, mask); };
    if (mask.is_volatile || std::ranges::any_of(baseline.masks, covers_it)) continue;
    loosening.comparisons.push_back(
        mask.compared_as ? fmt::format("`volatile` now has {} as a {}", mask.name, name_of(*mask.compared_as))
                         : fmt::format("`ignore` now has {}", mask.name));
  }
  if (baseline.tolerances && report.tolerances)
    add_looser_tolerances(loosening.comparisons, *baseline.tolerances, *report.tolerances);

  for (const CheckResult& check : report.checks) {
    const CheckResult* old = find_check(baseline, check.id);
    const bool counted = old != nullptr && old->status != Status::Waived && old->status != Status::Skipped;
    if (check.status == Status::Waived && counted) loosening.excuses.push_back("`waive` now has " + check.id);
  }
  for (const BlindSpot& spot : report.blind_spots) {
    const auto accepts_it = [&](const BlindSpot& old) { return old.accepted && is_same_name(old.name, spot.name); };
    if (spot.accepted && std::ranges::none_of(baseline.blind_spots, accepts_it))
      loosening.excuses.push_back("`blind_spots` now accepts " + spot.name);
  }
  return loosening;
}

}  // namespace rerunproof

#include "reports/rerun_advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "reports/blind_spots.h"
#include "reports/check_profile.h"
#include "reports/damage.h"

namespace rerunproof {
namespace {

using Bearing = CheckProfile::Bearing;

std::vector<CheckProfile> checks_with(Bearing bearing) {
  std::vector<CheckProfile> profiles = all_check_profiles();
  std::erase_if(profiles, [&](const CheckProfile& profile) { return profile.bearing != bearing; });
  return profiles;
}

struct Hazards {
  std::vector<std::string> warnings;
  std::vector<const Finding*> findings;
};

Hazards found_among(const Report& report, Bearing bearing) {
  Hazards found;
  for (const CheckProfile& profile : checks_with(bearing)) {
    const CheckResult* check = find_check(report, profile.id);
    if (check == nullptr || (check->findings.empty() && check->status != Status::Fail)) continue;
    found.warnings.emplace_back(profile.warning);
    for (const Finding& finding : check->findings) found.findings.push_back(&finding);
  }
  return found;
}

bool has_only_extra_rows(const RelationDiff& each) {
  return has_rows(each.diff) ? each.diff.missing == 0 && each.diff.changed == 0 : each.cause == "doubled-rows";
}

std::vector<std::string> chores(const std::vector<const Finding*>& findings) {
  std::set<std::string> files;
  std::set<std::string> surplus;
  std::set<std::string> damaged;
  for (const Finding* finding : findings) {
    files.insert(finding->clean_up.begin(), finding->clean_up.end());
    if (!finding->clean_up.empty()) continue;
    for (const RelationDiff& each : relations_of(*finding))
      (has_only_extra_rows(each) ? surplus : damaged).insert(each.relation);
  }
  std::erase_if(surplus, [&](const std::string& relation) { return damaged.contains(relation); });
  std::vector<std::string> steps;
  const auto add = [&](const std::set<std::string>& names, std::string_view before, std::string_view after) {
    if (!names.empty()) steps.push_back(fmt::format("{}{}{}", before, join({names.begin(), names.end()}, ", "), after));
  };
  add(files, "Remove what the dead run left behind: ", ".");
  add(surplus, "Delete the rows that the dead run wrote to ", "; otherwise the rerun adds them again.");
  add(damaged, "Restore ", " to the state before the dead run.");
  if (steps.empty()) steps.emplace_back("Restore the targets to the state before the dead run.");
  return steps;
}

std::string no_answer(std::string_view check) { return fmt::format("The {} check gave no answer.", check); }

// Why the plain case is unproven, or nothing if it is proven.
std::string missing_proof(const Report& report) {
  if (report.shard.count > 1) return "This shard tried only a part of the kill points.";
  if (report.reason) return "The checks could not be completed.";
  if (is_incomplete(report)) return "Not every scenario was run.";
  for (const CheckProfile& profile : checks_with(Bearing::PlainRerun)) {
    const CheckResult* check = find_check(report, profile.id);
    const bool passed = check != nullptr &&
                        (check->status == Status::Pass || (check->status == Status::Waived &&
                                                           check->cases >= std::max<std::uint64_t>(check->planned, 1)));
    if (!passed) return no_answer(profile.id);
  }
  return "";
}

RerunAdvice advice_on_what_was_seen(const Report& report) {
  if (const Hazards plain = found_among(report, Bearing::PlainRerun); !plain.warnings.empty()) {
    const bool only_litter =
        !plain.findings.empty() &&
        std::ranges::none_of(plain.findings, [](const Finding* finding) { return finding->clean_up.empty(); });
    return {Verdict::Fail, only_litter ? "Not before cleaning up." : "No.", join(plain.warnings, " "),
            chores(plain.findings)};
  }
  if (const Hazards some = found_among(report, Bearing::SomeReruns); !some.warnings.empty()) {
    return {Verdict::Fail, "Not in every case.", join(some.warnings, " "), chores(some.findings)};
  }
  if (const std::string gap = missing_proof(report); !gap.empty()) return {Verdict::Inconclusive, "Unknown.", gap};

  std::vector<std::string> because = found_among(report, Bearing::Caveat).warnings;
  for (const CheckResult& check : report.checks) {
    if (check.status == Status::Inconclusive) because.push_back(no_answer(check.id));
  }
  for (const CheckProfile& profile : checks_with(Bearing::PlainRerun)) {
    const std::uint64_t count = find_check(report, profile.id)->not_judged;
    if (count > 0)
      because.push_back(fmt::format("The {} check could not judge {}.", profile.id, count_of(count, "case")));
  }
  const bool plain_yes = because.empty();
  because.emplace(because.begin(),
                  "Wherever it was killed, a retry gave the rows of a clean run, and running a published "
                  "batch again changed nothing.");
  return {Verdict::Pass, plain_yes ? "Yes." : "Yes, with care.", join(because, " ")};
}

}  // namespace

RerunAdvice rerun_advice(const Report& report) {
  RerunAdvice advice = advice_on_what_was_seen(report);
  const std::string spots = blind_spot_phrase(report);
  if (spots.empty()) return advice;
  advice.because += " Nothing is known of what a rerun does in " + spots + ".";
  if (advice.safety == Verdict::Pass) {
    advice.safety = Verdict::Inconclusive;
    advice.answer = "Only as far as was seen.";
  }
  return advice;
}

}  // namespace rerunproof

#include "reports/advice/rerun_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/advice/check_profile.h"
#include "reports/damage.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

using Bearing = CheckProfile::Bearing;

std::vector<CheckProfile> checks_with(Bearing bearing) {
  std::vector<CheckProfile> profiles = all_check_profiles();
  std::erase_if(profiles, [&](const CheckProfile& profile) { return profile.bearing != bearing; });
  return profiles;
}

// A flaw that a retry heals is no worse for having been seen by a check of reruns.
const CheckProfile& bearer_of(const CheckResult& check, const Finding& finding) {
  const CheckProfile& own = profile_of_check(check.id);
  const CheckProfile& ruler = profile_of_check(finding.cause == "partial-state" ? "atomicity" : finding.rule);
  return !ruler.id.empty() && ruler.bearing > own.bearing ? ruler : own;
}

struct ListedFinding {
  const CheckResult& check;
  const Finding& finding;
};

struct Hazards {
  std::vector<std::string> warnings;
  std::vector<ListedFinding> findings;
};

Hazards found_among(const Report& report, Bearing bearing) {
  Hazards found;
  std::set<std::string_view> failed;
  for (const CheckResult& check : report.checks) {
    // What `sequences` found without a finding of its own is reported under the check whose rule it broke.
    if (check.findings.empty() && check.status == Status::Fail && check.id != "sequences") failed.insert(check.id);
    for (const Finding& finding : check.findings) {
      const CheckProfile& bearer = bearer_of(check, finding);
      failed.insert(bearer.id);
      if (bearer.bearing == bearing) found.findings.push_back({check, finding});
    }
  }
  for (const CheckProfile& profile : checks_with(bearing)) {
    if (failed.contains(profile.id)) found.warnings.emplace_back(profile.warning);
  }
  return found;
}

// The ranges tell it for a report of a release that did not say which rerun goes wrong.
bool follows_first_run(const ListedFinding& listed) {
  const auto is_first = [](const PointRange& range) { return range.run != kReplayTimeline; };
  return listed.finding.after_first_run ||
         (listed.check.id == "recovery" && std::ranges::any_of(listed.finding.ranges, is_first));
}

bool follows_publishing(const ListedFinding& listed) {
  return listed.finding.after_publishing || listed.check.id == "replay" ||
         (listed.check.id == "recovery" &&
          std::ranges::count(listed.finding.ranges, kReplayTimeline, &PointRange::run) > 0);
}

const char* harm_to(const RelationDiff& each) {
  if (each.cause == "wrong-shape") return "the wrong keys, indexes or files in";
  const RowDiff& diff = each.diff;
  const bool is_counted = has_rows(diff);
  if (is_counted ? diff.missing + diff.changed == 0 : each.cause == "doubled-rows") return "extra rows in";
  if (is_counted ? diff.extra + diff.changed == 0 : each.cause == "lost-rows") return "rows missing from";
  return "wrong rows in";
}

// "fail, or leave extra rows in orders and payments". Empty if there is no such finding.
std::string harm_in(const std::vector<ListedFinding>& findings, bool (*is_wanted)(const ListedFinding&)) {
  std::map<std::string, std::set<std::string>> relations;
  std::set<std::string> harms;
  for (const ListedFinding& listed : findings) {
    if (!is_wanted(listed) || has_clean_up(listed.finding)) continue;
    const std::string& cause = listed.finding.cause;
    const std::vector<RelationDiff> wrong = relations_of(listed.finding);
    const bool fails = cause == "stuck" || cause == "stale-lock" || cause == "hang" || cause == "rerun-fails";
    if (wrong.empty()) harms.insert(fails ? "fail" : "go wrong as the findings say");
    for (const RelationDiff& each : wrong) relations[harm_to(each)].insert(each.relation);
  }
  for (const auto& [harm, names] : relations)
    harms.insert(fmt::format("leave {} {}", harm, and_list({names.begin(), names.end()})));
  return join({harms.begin(), harms.end()}, ", or ");
}

bool has_tried_every_rerun(const Report& report) {
  if (report.shard.count > 1 || report.reason || is_incomplete(report) || report.coverage.quick) return false;
  return std::ranges::all_of(checks_with(Bearing::PlainRerun), [&](const CheckProfile& profile) {
    const CheckResult* check = find_check(report, profile.id);
    return check != nullptr && check->cases > 0 && check->cases >= check->planned && !is_in_doubt(*check);
  });
}

std::string what_a_dead_replay_left(const Report& report) {
  const auto replay = std::ranges::find(report.timelines, kReplayTimeline, &Timeline::run);
  if (replay == report.timelines.end() || report.shard.count > 1 || is_incomplete(report)) return "";
  const auto is_untouched = [](const Stretch& stretch) { return stretch.seen == Seen::Before; };
  return std::ranges::all_of(replay->stretches, is_untouched) ? "" : " The dead run itself may have changed the data.";
}

// Only what was played is advised. To delete rows or files on a guess can destroy the only copy of a batch.
std::vector<std::string> steps_before_a_rerun(const Report& report, const std::vector<ListedFinding>& findings) {
  std::vector<std::string> steps;
  std::set<std::string> files;
  for (const ListedFinding& listed : findings) {
    if (has_clean_up(listed.finding)) files.insert(listed.finding.clean_up.begin(), listed.finding.clean_up.end());
  }
  if (!files.empty()) {
    steps.push_back(fmt::format(
        "Make sure that the run is dead, and remove what it left behind: {}. Wherever it was killed, that and a retry "
        "gave the clean data.",
        join({files.begin(), files.end()}, ", ")));
  }
  const std::string first = harm_in(findings, follows_first_run);
  const std::string again = harm_in(findings, follows_publishing);
  if (first.empty() && again.empty()) return steps;

  const std::string if_first = "If no run had finished the batch before this one died, a rerun ";
  const std::string if_again = "If an earlier run had finished the batch, a rerun ";
  const std::string harmless = files.empty() ? "was harmless in every test." : "was harmless after that clean-up.";
  const bool is_whole = has_tried_every_rerun(report);
  if (!first.empty() || is_whole) steps.push_back(if_first + (first.empty() ? harmless : "can " + first + "."));
  if (!again.empty() || is_whole)
    steps.push_back(if_again + (again.empty() ? harmless : "can " + again + "." + what_a_dead_replay_left(report)));
  const auto is_mended = [](const ListedFinding& listed) { return listed.finding.mended_by_rebuild; };
  const auto leaves_wrong_rows = [](const ListedFinding& listed) {
    return !has_clean_up(listed.finding) && !listed.finding.mended_by_rebuild &&
           (follows_first_run(listed) || follows_publishing(listed));
  };
  if (std::ranges::any_of(findings, is_mended) && std::ranges::none_of(findings, leaves_wrong_rows)) {
    steps.emplace_back(
        "Run the config's `rebuild` command afterwards. It was tried after each finding's steps, and gave the clean "
        "data.");
    return steps;
  }
  // No backup mends a result that depends on when the rerun happens.
  const auto is_of_the_clock = [](const ListedFinding& listed) { return listed.check.id == "clock"; };
  steps.push_back(
      fmt::format("{}{}, so delete nothing on a guess.{}",
                  report.coverage.quick ? "Quick depth looks for no clean-up" : "No safe clean-up was found",
                  files.empty() ? "" : " for that",
                  std::ranges::all_of(findings, is_of_the_clock)
                      ? ""
                      : " The way back is a backup from before the dead run, of the targets and the "
                        "pipeline's own files together."));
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
  return report.coverage.quick ? "The depth was quick, so this is only a sample." : "";
}

std::optional<RerunAdvice> advice_against(const Report& report) {
  Hazards plain = found_among(report, Bearing::PlainRerun);
  const Hazards some = found_among(report, Bearing::SomeReruns);
  if (plain.warnings.empty() && some.warnings.empty()) return std::nullopt;
  if (plain.warnings.empty()) {
    return RerunAdvice{Verdict::Fail, "Not in every case.", join(some.warnings, " "),
                       steps_before_a_rerun(report, some.findings)};
  }
  const auto is_cleaned = [](const ListedFinding& listed) { return has_clean_up(listed.finding); };
  const bool only_litter = !plain.findings.empty() && std::ranges::all_of(plain.findings, is_cleaned);
  for (const ListedFinding& listed : some.findings) {
    plain.findings.push_back(listed);
    const std::string warning(profile_of_check(listed.check.id).warning);
    if (only_litter && !is_cleaned(listed) && std::ranges::count(plain.warnings, warning) == 0)
      plain.warnings.push_back(warning);
  }
  return RerunAdvice{Verdict::Fail, only_litter ? "Not before cleaning up." : "No.", join(plain.warnings, " "),
                     steps_before_a_rerun(report, plain.findings)};
}

// Doubt of any other kind, such as a violation that was seen only once, may be about harm.
bool only_lacked_time(const CheckResult& check) { return check.reason.value_or("").starts_with("the budget ran out"); }

// What is known from a quick run, or from one whose budget ran out. Nothing if even that is in doubt.
std::optional<RerunAdvice> advice_on_a_sample(const Report& report) {
  if (report.reason || report.shard.count > 1) return std::nullopt;
  for (const CheckProfile& profile : checks_with(Bearing::PlainRerun)) {
    const CheckResult* check = find_check(report, profile.id);
    if (check == nullptr || (check->status != Status::Pass && !only_lacked_time(*check))) return std::nullopt;
  }
  std::uint64_t points = 0;
  std::uint64_t healed = 0;
  for (const Timeline& timeline : report.timelines) {
    points += timeline.points;
    for (const Stretch& stretch : timeline.stretches) {
      if (stretch.retry >= Healing::Wrong) return std::nullopt;
      if (stretch.retry == Healing::Healed) healed += stretch.last - stretch.first + 1;
    }
  }
  const std::uint64_t replays = find_check(report, "replay")->cases;
  std::vector<std::string> because = {
      report.coverage.cut_short ? "The budget ran out." : "The depth was quick, so this is only a sample.",
      healed == 0 ? "No retry after a kill was tried."
                  : fmt::format("A retry gave the rows of a clean run at {} of {}{}.", with_commas(healed),
                                count_of(points, "kill point"), healed < points ? ", and the rest were not tried" : ""),
      replays == 0 ? "No published batch was run again."
                   : "Running a published batch again changed nothing in " + count_of(replays, "case") + "."};
  std::ranges::copy(found_among(report, Bearing::Caveat).warnings, std::back_inserter(because));
  std::vector<std::string> unstarted;
  for (const CheckResult& check : report.checks) {
    if (check.status != Status::Inconclusive) continue;
    if (!only_lacked_time(check)) because.push_back(no_answer(check.id));
    if (only_lacked_time(check) && check.cases == 0) unstarted.push_back(check.id);
  }
  if (!unstarted.empty()) because.push_back("Nothing is known yet from " + and_list(unstarted) + ".");
  return RerunAdvice{Verdict::Inconclusive, healed + replays == 0 ? "Unknown." : "Unproven, but no harm so far.",
                     join(because, " ")};
}

RerunAdvice advice_on_what_was_seen(const Report& report) {
  if (std::optional<RerunAdvice> against = advice_against(report)) return *std::move(against);
  if (report.coverage.cut_short || report.coverage.quick) {
    if (std::optional<RerunAdvice> known = advice_on_a_sample(report)) return *std::move(known);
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
  return {plain_yes ? Verdict::Pass : Verdict::Inconclusive, plain_yes ? "Yes." : "Yes, with care.",
          join(because, " ")};
}

}  // namespace

bool has_clean_up(const Finding& finding) { return !finding.clean_up.empty() && finding.clean_up_cases > 0; }

std::string clean_up_line(const Finding& finding) {
  if (!has_clean_up(finding)) return "";
  return fmt::format("{} (that and a retry gave the clean data in {})", join(finding.clean_up, ", "),
                     count_of(finding.clean_up_cases, "scenario"));
}

RerunAdvice rerun_advice(const Report& report) {
  RerunAdvice advice = advice_on_what_was_seen(report);
  const std::string spots = blind_spot_phrase(report);
  if (spots.empty()) return advice;
  advice.because += " Nothing is known of what a rerun does in " + spots + ".";
  if (advice.answer.starts_with("Yes")) {
    advice.tone = Verdict::Inconclusive;
    advice.answer = "Only as far as was seen.";
  }
  return advice;
}

}  // namespace rerunproof

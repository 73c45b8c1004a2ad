#include "reports/gate/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/operation_names.h"
#include "model/text.h"
#include "reports/advice/check_profile.h"
#include "reports/damage.h"
#include "reports/gate/loosening.h"

namespace rerunproof {
namespace {

// What a relation shows by itself. Any other cause was found for a finding as a whole.
constexpr std::array<std::string_view, 4> kRowCauses = {"doubled-rows", "lost-rows", "changed-rows", "wrong-shape"};

bool is_row_cause(const std::string& cause) { return std::ranges::count(kRowCauses, cause) > 0; }

// Only a finding's own relation is looked at closely enough to tell these two apart.
std::string plain_cause(const std::string& cause) { return cause == "old-overwrites-new" ? "changed-rows" : cause; }

// What `holder` says of a relation that `finding` has, if it has the same flaw there. Which relation is the largest,
// and so names a finding, does not count.
std::optional<RelationDiff> counterpart(const Finding& holder, const Finding& finding, const RelationDiff& wanted) {
  const bool one_cause = holder.cause == finding.cause && !is_row_cause(finding.cause);
  std::optional<RelationDiff> found;
  for (RelationDiff& each : relations_of(holder)) {
    if (!is_same_name(each.relation, wanted.relation)) continue;
    if (!one_cause && plain_cause(each.cause) != plain_cause(wanted.cause)) continue;
    if (!found || (!has_rows(found->diff) && has_rows(each.diff))) found = std::move(each);
  }
  return found;
}

// The findings of a check that stand for this one: first the one with its key, and then those that have its relation
// among their others. The first release listed no others, and led with the largest relation.
std::vector<const Finding*> matches_in(const CheckResult* check, const Finding& finding) {
  std::vector<const Finding*> matches;
  if (check == nullptr) return matches;
  for (const Finding& each : check->findings) {
    if (is_same_name(each.key, finding.key)) {
      matches.insert(matches.begin(), &each);
    } else if (!is_same_name(each.relation, finding.relation) &&
               (counterpart(each, finding, {finding.relation, finding.cause}) ||
                (!each.others && is_same_name(each.key, finding.largest_key)))) {
      matches.push_back(&each);
    }
  }
  return matches;
}

bool ran(const Report& report, const CheckResult* check) {
  if (check == nullptr) return false;
  if (check->status == Status::Waived) return check->cases > 0 || report.shard.count > 1;
  return check->status == Status::Pass || check->status == Status::Fail;
}

// The number of points is no measure: a harmless change to a pipeline alters it.
std::vector<std::string> new_runs(const Finding& finding, const std::vector<const Finding*>& matches,
                                  const Report& baseline) {
  std::set<std::string> runs;
  for (const PointRange& range : finding.ranges) runs.insert(range.run);
  for (const Finding* old : matches) {
    for (const PointRange& range : old->ranges) runs.erase(range.run);
  }
  std::vector<std::string> changes;
  for (const std::string& run : runs) {
    const bool was_swept = std::ranges::find(baseline.timelines, run, &Timeline::run) != baseline.timelines.end();
    if (was_swept && !is_incomplete(baseline) && !baseline.coverage.quick) changes.push_back("now also in the " + run);
  }
  return changes;
}

// A flaw that any finding of the check had is known, as it would be if it were a finding of its own.
void add_new_relations(std::vector<std::string>& changes, const Finding& finding, const CheckResult& old) {
  if (!finding.others) return;
  for (const RelationDiff& other : *finding.others) {
    const auto has_it = [&](const Finding& each) { return counterpart(each, finding, other).has_value(); };
    if (!other.inherits && std::ranges::none_of(old.findings, has_it))
      changes.push_back(fmt::format("now also {} ({})", other.relation, other.cause));
  }
}

// Where a finding now shows, and did not in the baseline. `matches` is not empty.
std::vector<std::string> new_places(const Finding& finding, const std::vector<const Finding*>& matches,
                                    const CheckResult& old_check, const Report& baseline) {
  std::vector<std::string> changes = new_runs(finding, matches, baseline);
  if (matches.front()->others) add_new_relations(changes, finding, old_check);
  return changes;
}

bool lacks_a_retry(const Report& report, const PointRange& range) {
  const auto timeline = std::ranges::find(report.timelines, range.run, &Timeline::run);
  return timeline != report.timelines.end() && std::ranges::any_of(timeline->stretches, [&](const Stretch& stretch) {
           return stretch.retry == Healing::Untested && stretch.first <= range.last && range.first <= stretch.last;
         });
}

// The words of a finding's steps. Earlier releases named a point by its system call, where an open may also truncate.
std::vector<std::string> words_of_steps(const Finding& finding) {
  std::vector<std::string> words = split(join(finding.steps, " "), ' ');
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (!words[i + 1].starts_with('#')) continue;
    words[i] = name_of_effect_of(words[i]).value_or(words[i]);
    if (words[i] == "truncate") words[i] = "create";
  }
  return words;
}

class Comparer {
 public:
  Comparer(const Report& report, const Report& baseline, bool compares_less)
      : report_(report), baseline_(baseline), compares_less_(compares_less) {}

  bool same_batches() const { return report_.batches_digest == baseline_.batches_digest; }

  ComparedFinding compare(const CheckResult& check, const Finding& finding) const {
    const CheckResult* old_check = find_check(baseline_, check.id);
    const std::vector<const Finding*> matches = matches_in(old_check, finding);
    if (matches.empty()) return {check.id, finding.key, Standing::New};
    const Finding& old = *matches.front();
    std::vector<std::string> changes = new_places(finding, matches, *old_check, baseline_);
    if (same_example(check, finding, old)) add_new_damage(changes, finding, old);
    if (!changes.empty()) return {check.id, finding.key, Standing::Worse, join(changes, "; ")};
    const bool is_unsure = !old.others && finding.others && !finding.others->empty();
    return {check.id, finding.key, Standing::Known,
            is_unsure ? "the baseline lists no other relations, so they were not compared; renew it" : ""};
  }

  // Why a finding's absence proves nothing. Empty if this run tried all that the baseline's did.
  std::string why_untried(const CheckResult& old, const Finding& finding) const {
    if (report_.coverage.quick) return "the depth was quick";
    const CheckResult* check = find_check(report_, old.id);
    if (!ran(report_, check) || (check->status != Status::Waived && check->reason) || report_.reason ||
        is_incomplete(report_))
      return "its check did not run in full";
    if (compares_less_) return "less is compared";
    if (!same_batches()) return "the batches differ";
    if (check->not_judged > old.not_judged) return "fewer of its check's cases could be judged";
    const Coverage& now = report_.coverage;
    const Coverage& before = baseline_.coverage;
    if (old.id == "recovery" &&
        std::ranges::any_of(finding.ranges, [&](const PointRange& range) { return lacks_a_retry(report_, range); }))
      return "only a sample of its states was retried";
    // Every point of a timeline is struck at the other depths.
    const auto is_swept = [&](const PointRange& range) {
      return std::ranges::count(report_.timelines, range.run, &Timeline::run) > 0;
    };
    if (!finding.ranges.empty() && std::ranges::all_of(finding.ranges, is_swept)) return "";
    if (now.light && !before.light) return "the depth was light";
    if (before.exhaustive && !now.exhaustive) return "the baseline's run was exhaustive";
    if (!profile_of_check(old.id).is_seeded) return "";
    if (report_.seed != baseline_.seed) return "the seed differs";
    return now.generated_cases < before.generated_cases ? "fewer scenarios were generated" : "";
  }

  // A check in doubt, or a run that never got to its checks, is reported as that doubt.
  bool is_lost(const CheckResult& old) const {
    const CheckResult* check = find_check(report_, old.id);
    const bool in_doubt = report_.reason || (check != nullptr && check->status == Status::Inconclusive);
    const bool got_no_runs = report_.coverage.quick && check != nullptr && check->planned > check->cases;
    return ran(baseline_, &old) && !ran(report_, check) && !in_doubt && !got_no_runs;
  }

 private:
  // Whether both reports drew a finding's example from the same scenarios, so that its row counts compare.
  bool same_example(const CheckResult& check, const Finding& finding, const Finding& old) const {
    if ((report_.coverage.quick || baseline_.coverage.quick) && words_of_steps(finding) != words_of_steps(old))
      return false;
    const bool seeded = profile_of_check(check.id).is_seeded;
    return same_batches() && report_.shard.count == 1 && (!seeded || report_.seed == baseline_.seed);
  }

  static void add_new_damage(std::vector<std::string>& changes, const Finding& finding, const Finding& old) {
    const bool same_key = is_same_name(finding.key, old.key);
    if (same_key) {
      add_more_rows(changes, finding.diff, old.diff, "");
      add_new_columns(changes, finding.columns, old.columns, "");
    }
    for (const RelationDiff& now : relations_of(finding)) {
      if (now.inherits || (same_key && now.relation == finding.relation)) continue;
      const std::optional<RelationDiff> before = counterpart(old, finding, now);
      // With no diff, it differed only in scenarios whose rows were not counted.
      if (!before || !has_rows(before->diff)) continue;
      add_more_rows(changes, now.diff, before->diff, " in " + now.relation);
      add_new_columns(changes, now.diff.changed_columns, before->diff.changed_columns, " in " + now.relation);
    }
  }

  static void add_more_rows(std::vector<std::string>& changes, const RowDiff& diff, const RowDiff& old,
                            const std::string& where) {
    const auto compare_count = [&](std::uint64_t now, std::uint64_t before, std::string_view noun) {
      if (now > before) changes.push_back(fmt::format("{}{}, up from {}", count_of(now, noun), where, before));
    };
    compare_count(diff.missing, old.missing, "missing row");
    compare_count(diff.extra, old.extra, "extra row");
    compare_count(diff.changed, old.changed, "changed row");
  }

  static void add_new_columns(std::vector<std::string>& changes, const std::vector<std::string>& columns,
                              const std::vector<std::string>& old, const std::string& where) {
    for (const std::string& column : columns) {
      if (std::ranges::count(old, column) == 0) changes.push_back(fmt::format("now also column {}{}", column, where));
    }
  }

  const Report& report_;
  const Report& baseline_;
  bool compares_less_;
};

// With only the clean run's reading, or with none if the report lacks the metric.
Metric clean_value(const Report& report, const std::string& name) {
  const auto found = std::ranges::find(report.metrics, name, &Metric::name);
  if (found == report.metrics.end() || found->readings.empty()) return {name};
  return {name, found->columns, {found->readings.front()}};
}

std::vector<MovedMetric> moved_metrics(const Report& report, const Report& baseline) {
  std::set<std::string> names;
  for (const Metric& metric : report.metrics) names.insert(metric.name);
  // A shard or an unfinished run may lack a metric that is still there.
  if (report.shard.count == 1 && !report.reason) {
    for (const Metric& metric : baseline.metrics) names.insert(metric.name);
  }
  const auto checksum = [](const Metric& metric) { return metric.readings.empty() ? "" : metric.readings[0].checksum; };
  std::vector<MovedMetric> moved;
  for (const std::string& name : names) {
    MovedMetric pair{clean_value(baseline, name), clean_value(report, name)};
    if (checksum(pair.before) != checksum(pair.after)) moved.push_back(std::move(pair));
  }
  return moved;
}

}  // namespace

Comparison compare_with_baseline(const Report& report, const Report& baseline, const std::string& file) {
  const Loosening loosening = loosening_since(baseline, report);
  const Comparer comparer(report, baseline, !loosening.comparisons.empty());
  Comparison comparison{.file = file, .same_batches = comparer.same_batches(), .loosened = loosening.comparisons};
  comparison.loosened.insert(comparison.loosened.end(), loosening.excuses.begin(), loosening.excuses.end());
  for (const CheckResult& check : report.checks) {
    for (const Finding& finding : check.findings) comparison.findings.push_back(comparer.compare(check, finding));
    const CheckResult* old = find_check(baseline, check.id);
    if (check.status == Status::Fail && check.findings.empty() && old != nullptr && old->status == Status::Fail) {
      comparison.findings.push_back({check.id, "", Standing::Known});
    }
  }
  for (const CheckResult& old : baseline.checks) {
    if (comparer.is_lost(old)) comparison.lost_checks.push_back(old.id);
    const CheckResult* check = find_check(report, old.id);
    for (const Finding& finding : old.findings) {
      if (report.shard.count > 1 || !matches_in(check, finding).empty()) continue;
      const std::string why = comparer.why_untried(old, finding);
      comparison.findings.push_back(why.empty()
                                        ? ComparedFinding{old.id, finding.key, Standing::Fixed, finding.summary}
                                        : ComparedFinding{old.id, finding.key, Standing::Untried,
                                                          why + ", so this may still hold: " + finding.summary});
    }
  }
  if (comparison.same_batches) comparison.moved_metrics = moved_metrics(report, baseline);
  return comparison;
}

bool is_known_so_far(const std::string& check, const Finding& finding, const Report& baseline) {
  const CheckResult* old_check = find_check(baseline, check);
  if (old_check == nullptr) return false;
  const std::vector<const Finding*> matches = matches_in(old_check, finding);
  return !matches.empty() && new_places(finding, matches, *old_check, baseline).empty();
}

}  // namespace rerunproof

#include "model/report.h"

#include <algorithm>
#include <iterator>
#include <tuple>

namespace rerunproof {
namespace {

using Stretches = decltype(Timeline::stretches);

// Touches only the ranges from the first added one on, so that points which arrive roughly in order cost little.
void add_ranges(std::vector<PointRange>& ranges, std::vector<PointRange> added) {
  if (added.empty()) return;
  std::sort(added.begin(), added.end());
  const auto place = std::lower_bound(ranges.begin(), ranges.end(), added.front()) - ranges.begin();
  const auto middle = ranges.insert(ranges.end(), added.begin(), added.end());
  std::inplace_merge(ranges.begin() + place, middle, ranges.end());

  auto kept = ranges.begin() + std::max<std::ptrdiff_t>(place - 1, 0);
  for (auto next = kept + 1; next != ranges.end(); ++next) {
    if (next->run == kept->run && next->first <= kept->last + 1) {
      kept->last = std::max(kept->last, next->last);
    } else if (++kept != next) {
      *kept = std::move(*next);
    }
  }
  ranges.erase(kept + 1, ranges.end());
}

// A run that commits in parts shows that in whichever relation it had come to.
bool is_one_flaw(const Finding& one, const Finding& other) {
  const bool is_half_finished =
      one.cause == "partial-state" || one.cause == "partial-failure" || one.cause == "failed-but-changed";
  return one.key == other.key ||
         (is_half_finished && one.cause == other.cause && !one.relation.empty() && !other.relation.empty());
}

bool is_better_example(const Finding& one, const Finding& other) {
  return std::tie(one.order, one.key, one.steps, one.summary) <
         std::tie(other.order, other.key, other.steps, other.summary);
}

// The part of a stretch from `first` to `last`. The operation at a new end is unknown until another stretch names it.
Stretch slice(Stretch stretch, std::uint64_t first, std::uint64_t last) {
  if (first != stretch.first) stretch.first_operation.clear();
  if (last != stretch.last) stretch.last_operation.clear();
  stretch.first = first;
  stretch.last = last;
  return stretch;
}

// Of two stretches over the same points. What is untested or empty sorts first, and the worse result last.
Stretch combine(Stretch one, const Stretch& other) {
  one.first_operation = std::max(one.first_operation, other.first_operation);
  one.last_operation = std::max(one.last_operation, other.last_operation);
  one.seen = std::max(one.seen, other.seen);
  one.retry = std::max(one.retry, other.retry);
  one.rows = std::max(one.rows, other.rows);
  one.retried_rows = std::max(one.retried_rows, other.retried_rows);
  return one;
}

bool continues(const Stretch& left, const Stretch& right) {
  return left.last + 1 == right.first && left.seen == right.seen && left.retry == right.retry &&
         left.rows == right.rows && left.retried_rows == right.retried_rows;
}

// For a stretch that overlaps none.
void insert_joined(Stretches& stretches, Stretch stretch) {
  auto next = stretches.upper_bound(stretch);
  if (next != stretches.begin() && continues(*std::prev(next), stretch)) {
    const auto previous = stretches.extract(std::prev(next));
    stretch.first = previous.value().first;
    stretch.first_operation = std::move(previous.value().first_operation);
  }
  if (next != stretches.end() && continues(stretch, *next)) {
    stretch.last = next->last;
    stretch.last_operation = next->last_operation;
    next = stretches.erase(next);
  }
  stretches.insert(next, std::move(stretch));
}

std::vector<Stretch> take_overlapping(Stretches& stretches, const Stretch& stretch) {
  auto at = stretches.upper_bound(stretch);
  if (at != stretches.begin() && std::prev(at)->last >= stretch.first) --at;
  std::vector<Stretch> taken;
  while (at != stretches.end() && at->first <= stretch.last) {
    taken.push_back(std::move(stretches.extract(at++).value()));
  }
  return taken;
}

}  // namespace

void add_others(Finding& finding, const std::vector<RelationDiff>& more) {
  std::vector<RelationDiff>& others = finding.others ? *finding.others : finding.others.emplace();
  for (const RelationDiff& other : more) {
    if (other.relation != finding.relation) others.push_back({other.relation, other.cause, {}, other.inherits});
  }
  const auto identity = [](const RelationDiff& other) { return std::tie(other.relation, other.cause); };
  std::ranges::stable_sort(others, {}, identity);
  const auto are_one = [&](const auto& one, const auto& other) { return identity(one) == identity(other); };
  others.erase(std::unique(others.begin(), others.end(), are_one), others.end());
}

void add_finding(std::vector<Finding>& findings, Finding finding) {
  std::vector<PointRange> ranges;
  std::vector<PointRange> added = std::move(finding.ranges);
  const auto same =
      std::find_if(findings.begin(), findings.end(), [&](const Finding& known) { return is_one_flaw(known, finding); });
  if (same != findings.end()) {
    const std::uint64_t scenarios = same->scenarios + finding.scenarios;
    ranges = std::move(same->ranges);
    if (!is_better_example(finding, *same)) std::swap(finding, *same);
    if (same->others) add_others(finding, *same->others);
    if (same->key != finding.key) add_others(finding, {{same->relation, same->cause}});
    finding.after_first_run |= same->after_first_run;
    finding.after_publishing |= same->after_publishing;
    finding.scenarios = scenarios;
    findings.erase(same);
  }
  add_ranges(ranges, std::move(added));
  finding.ranges = std::move(ranges);
  const auto place = std::upper_bound(findings.begin(), findings.end(), finding, is_better_example);
  findings.insert(place, std::move(finding));
}

void add_stretch(Timeline& timeline, Stretch stretch) {
  Stretches& stretches = timeline.stretches;
  std::uint64_t next = stretch.first;
  for (const Stretch& old : take_overlapping(stretches, stretch)) {
    const std::uint64_t first = std::max(old.first, stretch.first);
    const std::uint64_t last = std::min(old.last, stretch.last);
    if (old.first < first) insert_joined(stretches, slice(old, old.first, first - 1));
    if (next < first) insert_joined(stretches, slice(stretch, next, first - 1));
    insert_joined(stretches, combine(slice(old, first, last), slice(stretch, first, last)));
    if (last < old.last) insert_joined(stretches, slice(old, last + 1, old.last));
    next = last + 1;
  }
  const std::uint64_t last = stretch.last;
  if (next <= last) insert_joined(stretches, slice(std::move(stretch), next, last));
}

const CheckResult* find_check(const Report& report, std::string_view id) {
  const auto found = std::ranges::find(report.checks, id, &CheckResult::id);
  return found == report.checks.end() ? nullptr : &*found;
}

const ComparedFinding* find_compared(const Report& report, const CheckResult& check, const Finding& finding) {
  if (!report.baseline) return nullptr;
  for (const ComparedFinding& compared : report.baseline->findings) {
    if (compared.check == check.id && compared.key == finding.key) return &compared;
  }
  return nullptr;
}

bool fails_the_run(const Report& report, const CheckResult& check) {
  const auto is_known = [&](const Finding& finding) {
    const ComparedFinding* compared = find_compared(report, check, finding);
    return compared != nullptr && compared->standing == Standing::Known;
  };
  if (check.status != Status::Fail) return false;
  return check.findings.empty() ? !is_known({}) : !std::ranges::all_of(check.findings, is_known);
}

bool is_in_doubt(const CheckResult& check) {
  return check.status == Status::Inconclusive || (check.status == Status::Fail && check.reason);
}

bool is_incomplete(const Report& report) {
  const Coverage& coverage = report.coverage;
  return coverage.cut_short || (report.shard.count == 1 && coverage.points_covered < coverage.points);
}

Verdict verdict_of(const Report& report) {
  const auto any = [&](const auto& test) { return std::ranges::any_of(report.checks, test); };
  if (any([&](const CheckResult& check) { return fails_the_run(report, check); })) return Verdict::Fail;
  if (report.baseline && !(report.baseline->lost_checks.empty() && report.baseline->loosened.empty()))
    return Verdict::Fail;
  const bool any_ran =
      any([](const CheckResult& check) { return check.status == Status::Pass || check.status == Status::Fail; });
  if (!any_ran || report.reason || is_incomplete(report) || any(is_in_doubt)) return Verdict::Inconclusive;
  const bool sees_enough = !report.strict || std::ranges::all_of(report.blind_spots, &BlindSpot::accepted);
  return sees_enough ? Verdict::Pass : Verdict::Inconclusive;
}

int exit_status(Verdict verdict) {
  if (verdict == Verdict::Pass) return 0;
  return verdict == Verdict::Fail ? 1 : 3;
}

}  // namespace rerunproof

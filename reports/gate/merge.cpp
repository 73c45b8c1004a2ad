#include "reports/gate/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include "model/error.h"
#include "model/text.h"
#include "reports/gate/redact.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMissingNamed = 10;

std::string why_foreign(const Report& one, const Report& other) {
  if (one.shard.count != other.shard.count) {
    return fmt::format("it is one of {}, not of {}", count_of(other.shard.count, "shard"), one.shard.count);
  }
  if (one.harness_version != other.harness_version) return "another version of rerunproof wrote it";
  if (one.seed != other.seed) return fmt::format("its seed is {}, not {}", other.seed, one.seed);
  if (one.coverage.quick != other.coverage.quick) return "only one of the two is of quick depth";
  if (one.plan_digest != other.plan_digest || one.name != other.name) return "its config, inputs or options differ";
  return "";
}

// Sorts them by index.
void require_one_whole_run(std::vector<ShardReport>& shards) {
  if (shards.empty()) throw UsageError("merge needs the report.json of every shard");
  for (const ShardReport& shard : shards) {
    const std::string why = why_foreign(shards.front().report, shard.report);
    if (why.empty()) continue;
    throw UsageError(
        printable(fmt::format("{}: not from the same run as {}: {}", shard.file, shards.front().file, why)));
  }
  const auto index_of = [](const ShardReport& shard) { return shard.report.shard.index; };
  const unsigned count = shards.front().report.shard.count;
  std::ranges::stable_sort(shards, {}, index_of);
  if (const auto twin = std::ranges::adjacent_find(shards, {}, index_of); twin != shards.end()) {
    throw UsageError(printable(fmt::format("{}: shard {} of {} is given twice, also as {}", twin[1].file,
                                           index_of(*twin), count, twin->file)));
  }
  if (shards.size() == count) return;
  std::vector<std::string> missing;
  for (unsigned index = 1; index <= count && missing.size() < kMissingNamed; ++index) {
    if (!std::ranges::binary_search(shards, index, {}, index_of)) missing.push_back(fmt::format("{}/{}", index, count));
  }
  const std::size_t absent = count - shards.size();
  throw UsageError(fmt::format("{} missing: {}{}", count_of(absent, "shard is", "shards are"), join(missing, ", "),
                               absent > missing.size() ? ", ..." : ""));
}

// Adds each item whose name is new, after the item that it follows in `items`, and joins the others with `fold`.
template <typename Item>
void unite(std::vector<Item>& united, std::vector<Item> items, const auto& name_of, const auto& fold) {
  auto place = united.end();
  for (Item& item : items) {
    const auto same = std::ranges::find(united, std::invoke(name_of, item), name_of);
    if (same == united.end()) {
      place = united.insert(place, std::move(item)) + 1;
    } else {
      fold(*same, std::move(item));
      place = same + 1;
    }
  }
}

template <typename Item>
void unite(std::vector<Item>& united, std::vector<Item> items, const auto& name_of) {
  unite(united, std::move(items), name_of, [](Item&, Item&&) {});
}

void add_check(CheckResult& sum, CheckResult&& share) {
  constexpr std::array kWeakestFirst = {Status::Skipped, Status::Pass, Status::Waived, Status::Inconclusive,
                                        Status::Fail};
  const auto weight = [&](Status status) { return std::ranges::find(kWeakestFirst, status); };
  if (!sum.reason) std::tie(sum.reason, sum.next_step) = std::tie(share.reason, share.next_step);
  if (sum.enable.empty()) sum.enable = share.enable;
  // A shard that skipped the check, for want of a package say, left its share of the cases untried.
  const bool partly_skipped = (sum.status == Status::Skipped) != (share.status == Status::Skipped);
  sum.status = std::ranges::max(sum.status, share.status, {}, weight);
  if (partly_skipped && sum.status != Status::Waived) {
    sum.status = std::ranges::max(sum.status, Status::Inconclusive, {}, weight);
    sum.reason = "only some shards ran it" + (sum.reason ? ": " + *sum.reason : "");
    sum.next_step = fmt::format("Give every shard the same packages, so that each can run {}.", sum.id);
  }
  sum.cases += share.cases;
  sum.not_judged += share.not_judged;
  sum.planned += share.planned;
  for (Finding& finding : share.findings) add_finding(sum.findings, std::move(finding));
  unite(sum.notes, std::move(share.notes), std::identity());
  unite(sum.untried, std::move(share.untried), std::identity());
}

void add_doubt(Report& report, const std::string& reason) {
  if (report.reason) return;
  report.reason = reason;
  report.next_step = "Run it without `--shard`.";
}

void add_coverage(Coverage& sum, const Coverage& share) {
  sum.points = std::max(sum.points, share.points);
  sum.points_covered += share.points_covered;
  sum.distinct_states += share.distinct_states;
  sum.pipeline_runs += share.pipeline_runs;
  sum.exhaustive = sum.exhaustive && share.exhaustive;
  sum.light = sum.light || share.light;
  sum.cut_short = sum.cut_short || share.cut_short;
}

// A target never had a row only if it had none in any shard. For the other kinds, one shard's sight is enough.
void add_blind_spots(std::vector<BlindSpot>& sum, const std::vector<BlindSpot>& share) {
  const auto identity = [](const BlindSpot& spot) { return std::tie(spot.name, spot.kind); };
  const auto is_empty_target = [](const BlindSpot& spot) { return spot.kind == BlindSpot::Kind::EmptyTarget; };
  std::erase_if(sum, [&](const BlindSpot& spot) {
    return is_empty_target(spot) && std::ranges::find(share, identity(spot), identity) == share.end();
  });
  std::ranges::remove_copy_if(share, std::back_inserter(sum), is_empty_target);
  std::ranges::sort(sum);
  const auto are_one = [&](const auto& one, const auto& other) { return identity(one) == identity(other); };
  sum.erase(std::unique(sum.begin(), sum.end(), are_one), sum.end());
}

void add_shard(Report& sum, Report share) {
  if (!sum.reason && share.reason) {
    sum.reason = share.reason;
    sum.next_step = share.next_step;
    sum.output = share.output;
  }
  if (sum.coverage.points != share.coverage.points) {
    add_doubt(sum,
              fmt::format("the shards saw different runs, with {} and {} kill points, so their shares do not add up",
                          sum.coverage.points, share.coverage.points));
  }
  if (!std::ranges::equal(sum.checks, share.checks, {}, &CheckResult::id, &CheckResult::id)) {
    add_doubt(sum, "the shards did not run the same checks");
  }
  sum.started = std::min(sum.started, share.started);
  sum.seconds = std::max(sum.seconds, share.seconds);
  sum.redacted = sum.redacted || share.redacted;
  sum.strict = sum.strict || share.strict;
  add_blind_spots(sum.blind_spots, share.blind_spots);
  add_coverage(sum.coverage, share.coverage);
  unite(sum.checks, std::move(share.checks), &CheckResult::id, add_check);
  unite(sum.timelines, std::move(share.timelines), &Timeline::run, [](Timeline& timeline, Timeline&& part) {
    timeline.points = std::max(timeline.points, part.points);
    for (const Stretch& stretch : part.stretches) add_stretch(timeline, stretch);
  });
  unite(sum.metrics, std::move(share.metrics), &Metric::name, [](Metric& metric, Metric&& part) {
    unite(metric.readings, std::move(part.readings), &MetricReading::moment);
  });
  unite(sum.masks, std::move(share.masks), &Mask::name);
  unite(sum.notes, std::move(share.notes), std::identity());
  for (const auto& [shape, count] : share.shapes) sum.shapes[shape] += count;
}

// Each shard of a quick run plays the whole sample, so there is nothing to add up, and the worst verdict stands.
void keep_the_worse(Report& kept, Report other) {
  constexpr std::array kBestFirst = {Verdict::Pass, Verdict::Inconclusive, Verdict::Fail};
  for (Report* report : {&kept, &other}) {
    report->baseline.reset();
    report->strict = kept.strict || other.strict;
    report->redacted = kept.redacted || other.redacted;
  }
  if (std::ranges::find(kBestFirst, verdict_of(other)) > std::ranges::find(kBestFirst, verdict_of(kept)))
    kept = std::move(other);
}

}  // namespace

Report merge_shards(std::vector<ShardReport> shards) {
  require_one_whole_run(shards);
  Report merged = std::move(shards.front().report);
  const auto add = merged.coverage.quick ? keep_the_worse : add_shard;
  for (std::size_t i = 1; i < shards.size(); ++i) add(merged, std::move(shards[i].report));
  merged.shard = {};
  merged.baseline.reset();
  for (CheckResult& check : merged.checks) {
    if (check.status != Status::Pass || check.cases > 0) continue;
    check.status = Status::Inconclusive;
    check.reason = "no shard judged any case";
    check.next_step = fmt::format("Run `--only {}` without `--shard`.", check.id);
  }
  if (merged.coverage.points_covered > merged.coverage.points)
    add_doubt(merged, "the shards' shares of the kill points overlap");
  if (merged.redacted) redact(merged);
  merged.verdict = verdict_of(merged);
  return merged;
}

}  // namespace rerunproof

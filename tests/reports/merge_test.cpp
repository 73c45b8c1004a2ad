#include "reports/gate/merge.h"

#include <gmock/gmock.h>

#include "model/error.h"
#include "reports/json.h"
#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

using namespace ::testing;

// One shard's share of a run of 10 points, in which a retry goes wrong after a kill at `first_bad` or later.
ShardReport shard(unsigned index, unsigned count, std::uint64_t first_bad = 11) {
  Report report = passing_report();
  report.shard = {index, count};
  report.coverage = {.points = 10};
  report.timelines[0].stretches.clear();
  CheckResult& recovery = report.checks[1];
  recovery.cases = recovery.planned = 0;
  if (index > 1) {
    report.checks[0].cases = report.checks[0].planned = 0;
    report.shapes.clear();
  }
  if (index < count) report.metrics[0].readings.pop_back();
  for (std::uint64_t point = index; point <= 10; point += count) {
    const std::string operation = "write " + std::to_string(point);
    add_stretch(report.timelines[0], {point, point, operation, operation, Seen::Before,
                                      point < first_bad ? Healing::Healed : Healing::Wrong});
    recovery.planned = report.coverage.pipeline_runs = report.coverage.points_covered = ++recovery.cases;
    if (point < first_bad) continue;
    recovery.status = Status::Fail;
    add_finding(recovery.findings,
                {.key = "doubled", .summary = operation, .ranges = {{"first batch", point, point}}, .order = point});
  }
  report.verdict = verdict_of(report);
  return {"s" + std::to_string(index), report};
}

Report merged_after(const auto& change) {
  ShardReport second = shard(2, 2);
  change(second.report);
  return merge_shards({shard(1, 2), second});
}

std::string refusal(const auto& merge) {
  try {
    merge();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Merge, GivesTheReportOfOneMachineInAnyOrder) {
  for (const std::uint64_t first_bad : {5, 10, 11}) {
    const std::string whole = render_json(shard(1, 1, first_bad).report);
    EXPECT_EQ(render_json(merge_shards({shard(3, 3, first_bad), shard(1, 3, first_bad), shard(2, 3, first_bad)})),
              whole);
  }
}

TEST(Merge, RefusesAMissingRepeatedOrForeignShard) {
  EXPECT_EQ(refusal([] { merge_shards({shard(2, 3)}); }), "2 shards are missing: 1/3, 3/3");
  EXPECT_THAT(refusal([] { merge_shards({shard(1, 2), shard(1, 2)}); }), HasSubstr("shard 1 of 2 is given twice"));
  EXPECT_THAT(refusal([] { merge_shards({shard(1, 2), shard(2, 3)}); }), StartsWith("s2: not from the same run as s1"));
  EXPECT_THAT(refusal([] { merged_after([](Report& report) { report.plan_digest = "other"; }); }),
              HasSubstr("config, inputs or options"));
  EXPECT_THAT(refusal([] { merged_after([](Report& report) { report.seed = 8; }); }), HasSubstr("seed is 8, not 7"));
  EXPECT_THAT(refusal([] { merge_shards({}); }), HasSubstr("every shard"));
}

TEST(Merge, NeverPassesOnDoubt) {
  const std::vector<void (*)(Report&)> changes = {
      [](Report& report) { --report.coverage.points_covered; },
      [](Report& report) { ++report.coverage.points_covered; },
      [](Report& report) { --report.coverage.points; },
      [](Report& report) { report.coverage.cut_short = true; },
      [](Report& report) { report.reason = "the clean run fails"; },
      [](Report& report) { report.checks[1].status = Status::Inconclusive; },
      [](Report& report) { report.checks[0].status = Status::Skipped; },
      [](Report& report) { report.checks[2].status = Status::Pass; },
      [](Report& report) { report.checks.erase(report.checks.begin()); }};
  EXPECT_EQ(merged_after([](Report&) {}).verdict, Verdict::Pass);
  for (std::size_t i = 0; i < changes.size(); ++i)
    EXPECT_EQ(merged_after(changes[i]).verdict, Verdict::Inconclusive) << i;
}

TEST(Merge, APassWithNoCaseInAnyShardIsDoubt) {
  ShardReport first = shard(1, 2);
  first.report.checks[0].cases = 0;
  const Report report = merge_shards({first, shard(2, 2)});
  EXPECT_EQ(report.checks[0].status, Status::Inconclusive);
  EXPECT_EQ(report.verdict, Verdict::Inconclusive);
}

TEST(Merge, OneRedactedShardRedactsTheWhole) {
  EXPECT_THAT(render_json(merged_after([](Report& report) { report.redacted = true; })), Not(HasSubstr("SECRET")));
}

}  // namespace
}  // namespace rerunproof::test

#pragma once

#include <concepts>
#include <type_traits>

#include "model/report.h"

// The members of report.json, listed once for both directions. `io` writes or reads one member; a reader insists on
// those given to `io.required`, and leaves the others at their defaults when they are absent.
namespace rerunproof::json_fields {

template <typename Value, typename Plain>
concept Is = std::same_as<std::remove_const_t<Value>, Plain>;

void list(auto& io, Is<RowChange> auto& change) {
  io("expected", change.expected);
  io("actual", change.actual);
  io("times", change.times);
}

void list(auto& io, Is<PointRange> auto& range) {
  io.required("run", range.run);
  io.required("first", range.first);
  io.required("last", range.last);
}

// These stand among the members of whatever has the diff.
void list(auto& io, Is<RowDiff> auto& diff) {
  io("missing_rows", diff.missing);
  io("extra_rows", diff.extra);
  io("changed_rows", diff.changed);
  io("doubled_rows", diff.doubled);
  io("key_columns", diff.key);
  io("changed_columns", diff.changed_columns);
  io("sample_columns", diff.columns);
  io("samples", diff.samples);
}

void list(auto& io, Is<RelationDiff> auto& other) {
  io.required("relation", other.relation);
  io("cause", other.cause);
  list(io, other.diff);
  io("inherits", other.inherits);
}

void list(auto& io, Is<Finding> auto& finding) {
  io("key", finding.key);
  io("cause", finding.cause);
  io.required("summary", finding.summary);
  io("detail", finding.detail);
  io("relation", finding.relation);
  io("columns", finding.columns);
  list(io, finding.diff);
  io("others", finding.others);
  io("fix", finding.fix);
  io("clean_up", finding.clean_up);
  io("steps", finding.steps);
  io("failing_step", finding.failing_step);
  io("output", finding.output);
  io("case", finding.case_file);
  io("replay", finding.replay);
  io("scenarios", finding.scenarios);
  io("ranges", finding.ranges);
  io("order", finding.order);
  io("rule", finding.rule);
  io("after_first_run", finding.after_first_run);
  io("after_publishing", finding.after_publishing);
  io("clean_up_cases", finding.clean_up_cases);
  io("mended_by_rebuild", finding.mended_by_rebuild);
  io("file", finding.file);
  io("line", finding.line);
  io("statement", finding.statement);
  io("largest_key", finding.largest_key);
  io("flaw", finding.flaw);
  io("step_failed", finding.step_failed);
}

void list(auto& io, Is<CheckResult> auto& check) {
  io.required("id", check.id);
  io.required("status", check.status);
  io("reason", check.reason);
  io("enable", check.enable);
  io("next_step", check.next_step);
  io("cases", check.cases);
  io("not_judged", check.not_judged);
  io("planned", check.planned);
  io("findings", check.findings);
  io("notes", check.notes);
  io("untried", check.untried);
}

void list(auto& io, Is<Stretch> auto& stretch) {
  io.required("first", stretch.first);
  io.required("last", stretch.last);
  io("first_operation", stretch.first_operation);
  io("last_operation", stretch.last_operation);
  io("seen", stretch.seen);
  io("retry", stretch.retry);
  io("rows", stretch.rows);
  io("retried_rows", stretch.retried_rows);
}

void list(auto& io, Is<Timeline> auto& timeline) {
  io.required("run", timeline.run);
  io("batch", timeline.batch);
  io.required("points", timeline.points);
  io("stretches", timeline.stretches);
}

void list(auto& io, Is<MetricReading> auto& reading) {
  io("moment", reading.moment);
  io.required("checksum", reading.checksum);
  io("rows", reading.rows);
  io("values", reading.values);
}

void list(auto& io, Is<Metric> auto& metric) {
  io.required("name", metric.name);
  io("columns", metric.columns);
  io("readings", metric.readings);
}

void list(auto& io, Is<Mask> auto& mask) {
  io.required("name", mask.name);
  io("reason", mask.reason);
  io("volatile", mask.is_volatile);
  io("compared_as", mask.compared_as);
}

void list(auto& io, Is<Tolerance> auto& tolerance) {
  io.required("name", tolerance.name);
  io.required("relative", tolerance.relative);
}

void list(auto& io, Is<BlindSpot> auto& spot) {
  io.required("name", spot.name);
  io.required("kind", spot.kind);
  io("reason", spot.reason);
  io("accepted", spot.accepted);
}

void list(auto& io, Is<Coverage> auto& coverage) {
  io("points", coverage.points);
  io("points_covered", coverage.points_covered);
  io("distinct_states", coverage.distinct_states);
  io("pipeline_runs", coverage.pipeline_runs);
  io("exhaustive", coverage.exhaustive);
  io("light", coverage.light);
  io("quick", coverage.quick);
  io("cut_short", coverage.cut_short);
  io("generated_cases", coverage.generated_cases);
}

void list(auto& io, Is<Shard> auto& shard) {
  io.required("index", shard.index);
  io.required("count", shard.count);
}

void list(auto& io, Is<ComparedFinding> auto& compared) {
  io.required("check", compared.check);
  io.required("key", compared.key);
  io.required("standing", compared.standing);
  io("note", compared.note);
}

void list(auto& io, Is<MovedMetric> auto& moved) {
  io.required("before", moved.before);
  io.required("after", moved.after);
}

void list(auto& io, Is<Comparison> auto& comparison) {
  io("file", comparison.file);
  io("findings", comparison.findings);
  io("lost_checks", comparison.lost_checks);
  io("loosened", comparison.loosened);
  io("same_batches", comparison.same_batches);
  io("moved_metrics", comparison.moved_metrics);
}

void list(auto& io, Is<Report> auto& report) {
  io("name", report.name);
  io.required("verdict", report.verdict);
  io("reason", report.reason);
  io("next_step", report.next_step);
  io("output", report.output);
  io("seed", report.seed);
  io("harness_version", report.harness_version);
  io("command", report.command);
  io("working_folder", report.working_folder);
  io("started", report.started);
  io("seconds", report.seconds);
  io("redacted", report.redacted);
  io("shard", report.shard);
  io("plan_digest", report.plan_digest);
  io("batches_digest", report.batches_digest);
  io("coverage", report.coverage);
  io.required("checks", report.checks);
  io("baseline", report.baseline);
  io("metrics", report.metrics);
  io("masks", report.masks);
  io("tolerances", report.tolerances);
  io("strict", report.strict);
  io("blind_spots", report.blind_spots);
  io("shapes", report.shapes);
  io("notes", report.notes);
  io("timelines", report.timelines);
}

}  // namespace rerunproof::json_fields

#include "reports/gate/redact.h"

namespace rerunproof {
namespace {

void drop_values(Metric& metric) {
  for (MetricReading& reading : metric.readings) reading.values.clear();
}

}  // namespace

void redact(Report& report) {
  report.redacted = true;
  report.output.clear();
  for (CheckResult& check : report.checks) {
    for (Finding& finding : check.findings) {
      finding.detail.clear();
      finding.output.clear();
      finding.statement.clear();
      finding.diff.samples.clear();
      if (!finding.others) continue;
      for (RelationDiff& other : *finding.others) other.diff.samples.clear();
    }
  }
  for (Metric& metric : report.metrics) drop_values(metric);
  if (!report.baseline) return;
  for (MovedMetric& moved : report.baseline->moved_metrics) {
    drop_values(moved.before);
    drop_values(moved.after);
  }
}

}  // namespace rerunproof

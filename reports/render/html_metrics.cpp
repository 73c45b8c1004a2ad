#include <algorithm>
#include <set>

#include "model/text.h"
#include "reports/metric_diff.h"
#include "reports/render/html.h"
#include "reports/safe_text.h"
#include "reports/wording.h"

namespace rerunproof {
namespace {

constexpr DiffLimits kMetricLimits = {.rows = 12, .columns = 40, .cell_length = 60};

// One line a reading, so that a phone shows every checksum at once.
Markup checksums_markup(const Metric& metric) {
  DiffTable table{{"after", "checksum", "rows"}};
  for (const MetricReading& reading : metric.readings) {
    const DiffTable::Entry checksum = {reading.checksum.substr(0, kChecksumShown),
                                       reading.checksum != metric.readings.front().checksum};
    table.lines.push_back({.values = {{reading.moment}, checksum, {with_commas(reading.rows)}}});
  }
  return markup(R"(<div class="checksums">{}</div>)", table_markup("Checksums of " + metric.name, table));
}

Markup first_values_markup(const Metric& metric) {
  const MetricReading& first = metric.readings.front();
  if (first.values.empty()) return {};
  DiffTable table{.columns = metric.columns};
  for (std::size_t i = 0; i < std::min(first.values.size(), kMetricLimits.rows); ++i) {
    DiffTable::Line& line = table.lines.emplace_back();
    for (const Cell& cell : first.values[i])
      line.values.push_back({printable(display(cell), kMetricLimits.cell_length)});
  }
  if (first.rows > table.lines.size())
    table.omitted = count_of(first.rows - table.lines.size(), "more row") + " not shown";
  return markup(R"(<p class="quiet">Values: {}</p>{})", first.moment, table_markup("Values of " + metric.name, table));
}

// Readings with one checksum have the same rows, so only the first of them is shown.
Markup differences_markup(const Metric& metric) {
  const MetricReading& first = metric.readings.front();
  std::set<std::string> shown = {first.checksum};
  Markup all;
  for (const MetricReading& reading : metric.readings) {
    if (!shown.insert(reading.checksum).second || (reading.values.empty() && first.values.empty())) continue;
    const bool is_cut = reading.values.size() < reading.rows || first.values.size() < first.rows;
    const DiffTable table = diff_table(metric_diff(metric.columns, first, reading), kMetricLimits);
    all += markup(R"(<p class="quiet">Expected: {}. Found: {}.{}</p>{})", first.moment, reading.moment,
                  is_cut ? " Only their first rows are compared here." : "",
                  table_markup("Changes to " + metric.name, table));
  }
  return all;
}

Markup metric_markup(const Metric& metric, const std::string& change) {
  if (metric.readings.empty()) return {};
  const auto is_other = [&](const MetricReading& reading) { return reading.checksum != metric.readings[0].checksum; };
  Markup badge;
  if (std::ranges::any_of(metric.readings, is_other) || !change.empty()) {
    badge = markup(R"(<span class="badge inconclusive">{}</span>)", change.empty() ? "checksums differ" : change);
  } else if (metric.readings.size() > 1) {
    badge = markup(R"(<span class="badge pass">same every time</span>)");
  }
  return markup("<div class=\"card metric\"><header><h3>{}</h3>{}</header>{}{}{}</div>\n", metric.name, badge,
                checksums_markup(metric), differences_markup(metric), first_values_markup(metric));
}

Markup moved_markup(const MovedMetric& moved) {
  Metric both = {moved.after.name, moved.after.readings.empty() ? moved.before.columns : moved.after.columns};
  for (const auto& [side, moment] : {std::pair(&moved.before, "baseline"), std::pair(&moved.after, "now")}) {
    if (side->readings.empty()) continue;
    both.readings.push_back(side->readings.front());
    both.readings.back().moment = moment;
    if (moved.before.columns != moved.after.columns) both.readings.back().values.clear();
  }
  return both.readings.size() < 2 ? Markup{} : metric_markup(both, "moved since the baseline");
}

}  // namespace

Markup metrics_markup(const Report& report) {
  Markup all;
  if (report.baseline) {
    for (const MovedMetric& moved : report.baseline->moved_metrics) all += moved_markup(moved);
  }
  for (const Metric& metric : report.metrics) all += metric_markup(metric, "");
  return all;
}

}  // namespace rerunproof

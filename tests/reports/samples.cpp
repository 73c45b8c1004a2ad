#include "tests/reports/samples.h"

namespace rerunproof::test {
namespace {

Row order(const std::string& id, const std::string& note) {
  return {{CellKind::Integer, id}, {CellKind::Text, note}, {CellKind::Real, "1.5"}, {CellKind::Blob, "\x01\xff"}, {}};
}

Finding doubled_rows() {
  return {.key = "doubled-rows:orders",
          .cause = "doubled-rows",
          .summary = "a retry adds the batch's rows a second time",
          .detail = "order SECRET is there twice",
          .relation = "orders",
          .columns = {"note"},
          .diff = {.columns = {"id", "note", "ratio", "tag", "coupon"},
                   .key = {"id"},
                   .changed_columns = {"note"},
                   .missing = 1,
                   .extra = 100,
                   .changed = 1,
                   .doubled = 99,
                   .samples = {{order("1", "SECRET old"), order("1", "SECRET new")},
                               {order("2", "SECRET lost"), std::nullopt},
                               {std::nullopt, order("3", "SECRET twice"), 2}}},
          .fix = "Upsert by key, in one transaction.",
          .clean_up = {"load.lock"},
          .steps = {"Run batch 1, and kill it at point 5.", "Retry batch 1."},
          .failing_step = 2,
          .output = "loading\nloaded SECRET\n",
          .case_file = "cases/recovery-1.json",
          .replay = "rerunproof replay rerunproof-out/cases/recovery-1.json",
          .scenarios = 4,
          .ranges = {{"first batch", 5, 8}},
          .order = 5,
          .rule = "recovery",
          .after_first_run = true,
          .clean_up_cases = 10};
}

}  // namespace

const std::string& hostile_text() {
  using namespace std::string_literals;
  static const std::string text =
      "::error::a\n::stop-commands::b\r##[group]c \x1b[31m\x07\0\xff\xc2\x9b\xe2\x80\xae\xef\xbf\xbf\xee\xbe\x80 "
      "</script><script>document.title='ran'</script><img src=x>HOSTILE]]>\"'&amp; | ``` [d](e) %0A @me $x$ *f*"s;
  return text;
}

Report passing_report() {
  const std::vector<Row> revenue = {{{CellKind::Text, "SECRET day"}, {CellKind::Integer, "1200"}}};
  return {
      .name = "orders",
      .harness_version = "0.1.0",
      .command = "python3 load.py {batch}",
      .verdict = Verdict::Pass,
      .seed = 7,
      .plan_digest = "plan",
      .batches_digest = "batches",
      .started = "2026-03-01T08:00:00Z",
      .seconds = 2.5,
      .coverage = {.points = 10, .points_covered = 10, .distinct_states = 3, .pipeline_runs = 19, .exhaustive = true},
      .checks = {{.id = "replay", .status = Status::Pass, .cases = 3, .planned = 3},
                 {.id = "recovery", .status = Status::Pass, .cases = 10, .planned = 10, .notes = {"a note"}},
                 {.id = "watermark", .reason = "there is no watermark query", .enable = "watermark: select ..."}},
      .timelines = {{"first batch",
                     "1",
                     10,
                     {{1, 4, "open app.db", "write app.db", Seen::Before, Healing::Healed, {{"orders", 0}}},
                      {5, 10, "sync app.db", "exit", Seen::After, Healing::Healed, {{"orders", 100}}}}}},
      .metrics = {{"revenue",
                   {"day", "cents"},
                   {{"clean run", "aaaa1111", 1, revenue}, {"replay 1", "aaaa1111", 1, revenue}}}},
      .masks = {{"ledger.at", "differs between clean runs", true}},
      .shapes = {{"empty batch", 2}},
      .notes = {"wrote outside the workspace"}};
}

Report failing_report() {
  Report report = passing_report();
  report.verdict = Verdict::Fail;
  report.output = "SECRET output";
  report.checks[1].status = Status::Fail;
  report.checks[1].findings = {doubled_rows()};
  add_stretch(report.timelines[0], {5, 8, "sync app.db", "unlink app.db-journal", Seen::Partial, Healing::Wrong});
  report.metrics[0].readings[1].checksum = "bbbb2222";
  report.metrics[0].readings[1].values[0][1].text = "2400";
  return report;
}

Report hostile_report() {
  const std::string& text = hostile_text();
  const Row row = {{CellKind::Text, text}};
  const Metric metric = {text, {text}, {{text, text, 1, {row}}}};
  Report report = failing_report();
  report.name = report.harness_version = report.command = report.output = report.started = text;
  report.reason = text;
  const RowDiff diff = {{text}, {text}, {text}, 0, 1, 0, 0, {{std::nullopt, row}}};
  const std::vector<RelationDiff> others = {{text + "2", text, diff}, {text + "3", text}};
  Finding finding = {text,   text,   text, text, text, {text}, diff, others,        text,
                     {text}, {text}, 1,    text, text, text,   1,    {{text, 1, 1}}};
  finding.after_publishing = true;
  report.checks[1].findings = {finding};
  finding.clean_up_cases = 1;
  report.checks.push_back({text, Status::Inconclusive, text, text, 1, 1, 2, {finding}, {text}, {text}});
  report.blind_spots = {{text, BlindSpot::Kind::Server, text}, {text, BlindSpot::Kind::Process, text, true}};
  report.timelines = {{text, text, 1, {{1, 1, text, text, Seen::Partial, Healing::Stuck, {{text, 1}}}}}};
  report.metrics = {metric};
  report.masks = {{text, text, false, Volatility::Clock}};
  report.shapes = {{text, 1}};
  report.notes = {text};
  report.working_folder = text;
  report.tolerances = std::vector<Tolerance>{{text, 0.5}};
  report.baseline = {text,
                     {{"recovery", text, Standing::Worse, text}, {text, "", Standing::Fixed, text}},
                     {text},
                     true,
                     {{metric, metric}},
                     {text}};
  return report;
}

}  // namespace rerunproof::test

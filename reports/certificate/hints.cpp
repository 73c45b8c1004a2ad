#include "reports/certificate/hints.h"

#include <algorithm>
#include <map>

#include "model/text.h"
#include "reports/advice/next_step.h"

namespace rerunproof {
namespace {

using Refused = std::vector<std::string_view>;

const Refused kRefusedKeys = {"`records",        "`batches",     "`extract",       "`manifest",
                              "promises.atomic", "promises.on_", "promises.order", "promises.max_lateness"};
const Refused kRefusedFlags = {"--exhaustive", "--depth", "--shard", "--skip", "--require", "--baseline", "--keep"};

// A capability needs the keys that serve it as well. No line is given where the publisher itself would have to change.
const std::map<std::string, std::string> kContractHints = {
    {"isolation", "certify: {datasets: {DATASET: {partition: COLUMN}}}"},
    {"id-reuse", "certify: {capabilities: [id-reuse], outcomes: {conflict: {exit: 4}}}"},
    {"watermark", "certify: {capabilities: [watermark]} and watermark: select source, upper_bound from watermarks"},
    {"raw-damage", ""},
    {"completeness", ""},
    {"attempts", ""},
    {"source-change", ""}};

// Drops each sentence that names something refused. What follows a semicolon is dropped alone.
std::string without(const Refused& refused, std::string text) {
  for (const std::string_view word : refused) {
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word)) {
      const auto after_last = [&](const char* mark) { return text.rfind(mark, at) + 1; };  // 0 if there is none.
      const std::size_t start = std::max(after_last(". "), after_last("; "));
      const std::size_t stop = text.find(". ", at);
      text = (start == 0 ? "" : text.substr(0, start - 1) + ".") +
             (stop == std::string::npos ? "" : text.substr(stop + 1));
    }
  }
  return std::string(trim(text));
}

void drop_advice(Report& report, const Refused& refused) {
  const auto drop_from = [&](std::vector<std::string>& notes) {
    for (std::string& note : notes) note = without(refused, note);
    std::erase(notes, "");
  };
  drop_from(report.notes);
  for (CheckResult& check : report.checks) {
    drop_from(check.notes);
    drop_from(check.untried);
    for (Finding& finding : check.findings) finding.fix = without(refused, finding.fix);
  }
  const std::string step = next_step(report);
  const std::string kept = without(refused, step);
  if (kept == step) return;
  report.next_step = report.coverage.cut_short ? "Raise `--budget`, or leave it out."
                     : kept.empty()            ? "Remove the cause that is given, and run again."
                                               : kept;
}

}  // namespace

std::string hint_for_a_publisher(const std::string& check, const std::string& usual) {
  return !usual.empty() && kContractHints.contains(check) ? kContractHints.at(check) : usual;
}

void fit_hints_to_the_contract(Report& report) {
  for (CheckResult& check : report.checks) check.enable = hint_for_a_publisher(check.id, check.enable);
  drop_advice(report, kRefusedKeys);
}

void fit_hints_to_certify(Report& report) {
  fit_hints_to_the_contract(report);
  drop_advice(report, kRefusedFlags);
}

}  // namespace rerunproof

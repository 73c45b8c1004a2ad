#include "reports/advice/next_step.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/advice/blind_spots.h"

namespace rerunproof {
namespace {

std::string next_step_for(const CheckResult& check) {
  if (!check.enable.empty()) return fmt::format("Enable {} with `{}`.", check.id, check.enable);
  if (!check.next_step.empty()) return check.next_step;
  return fmt::format(
      "Remove the cause that is given for {0}, and run `--only {0}` again; or, if that check does not apply, say why "
      "under `waive`.",
      check.id);
}

}  // namespace

std::string next_step(const Report& report) {
  if (report.verdict != Verdict::Inconclusive) return "";
  if (!report.next_step.empty()) return report.next_step;
  if (report.reason) return kUsualNextStep;
  if (report.coverage.cut_short)
    return "Raise `--budget`, use `--depth light`, or share the work among machines with `--shard`.";
  if (const auto unsure = std::ranges::find_if(report.checks, is_in_doubt); unsure != report.checks.end())
    return next_step_for(*unsure);
  if (is_incomplete(report))
    return "Make the pipeline write in the same order on every run, as with one thread, and run again.";
  if (report.strict && !blind_spot_phrase(report).empty())
    return "Make each blind spot a target, or say why it is harmless under `blind_spots`.";
  return "Choose a check that applies and is not waived. \"Not tested\" says what each one needs.";
}

}  // namespace rerunproof

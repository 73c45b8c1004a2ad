#include "reports/advice/next_step.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "reports/advice/blind_spots.h"

namespace rerunproof {
namespace {

struct Remedy {
  std::string_view phrase;  // In the reason. The first that is there counts.
  const char* step;
};

constexpr Remedy kRunRemedies[] = {
    {"timed out", "Raise `timeout` in the config, or give the pipeline smaller batches."},
    {"second clean run",
     "Look for something that the first run changed and the harness cannot reset, such as a server, and make it a "
     "target."},
    {"`setup`", "Make `setup` succeed when you run it by hand in a copy of the folder, and run again."},
    {"changes only what is ignored", "Take the data that matters out of `ignore` and `volatile`."},
    {"changes no rows",
     "Point `targets` at what the pipeline writes, and start from a folder that does not hold the batch yet. "
     "`rerunproof init` can find the targets."},
    {"cannot be read", "Check the kind and the path of that entry in `targets`, and any query that reads it."},
    {"clean run",
     "Make the command succeed when you run it by hand in a copy of the folder. If that status means success, add it "
     "to `ok_exit`."},
    {"the shards", "Run it without `--shard`."},
};

// Each takes the check's id.
constexpr Remedy kCheckRemedies[] = {
    {"the config waives it", "Take {0} out of `waive`, or out of `--require`."},
    {"only some shards", "Give every shard the same packages, so that each can run {0}."},
    {"no shard judged", "Run `--only {0}` without `--shard`."},
    {"first finding", "Run it without `--fail-fast`."},
    {"seen once", "The flaw may depend on timing: run `--only {0} --exhaustive` to look for it again."},
    {"timed out", "Raise `timeout` in the config, and run `--only {0}` again."},
    {"add a batch", "Add a batch with other content to `batches`, or leave the check out with `--skip {0}`."},
    {"`side_effects`", "List the paths that the pipeline really writes under `side_effects`, or remove that key."},
    {"watermark query", "Correct the `watermark` query, so that it gives a row after the clean run."},
};

const char* remedy_among(std::span<const Remedy> remedies, std::string_view reason, const char* otherwise) {
  const auto fits = [&](const Remedy& remedy) { return reason.find(remedy.phrase) != std::string_view::npos; };
  const auto found = std::ranges::find_if(remedies, fits);
  return found == remedies.end() ? otherwise : found->step;
}

std::string next_step_for(const CheckResult& check) {
  if (!check.enable.empty()) return fmt::format("Enable {} with `{}`.", check.id, check.enable);
  const char* step = remedy_among(kCheckRemedies, check.reason.value_or(""),
                                  "Remove the cause that is given for {0}, and run `--only {0}` again; or, if that "
                                  "check does not apply, say why under `waive`.");
  return fmt::format(fmt::runtime(step), check.id);
}

}  // namespace

std::string next_step_after(std::string_view reason) {
  return remedy_among(kRunRemedies, reason,
                      "Remove that cause and run again. `rerunproof doctor` shows what this machine lacks.");
}

std::string next_step(const Report& report) {
  if (report.verdict != Verdict::Inconclusive) return "";
  if (!report.next_step.empty()) return report.next_step;
  if (report.reason) return next_step_after(*report.reason);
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

#include "engine/explore/selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/exec/clock.h"
#include "model/error.h"
#include "model/text.h"

namespace rerunproof {
namespace {

bool lists(const std::vector<std::string>& ids, const std::string& id) {
  return std::count(ids.begin(), ids.end(), id) > 0;
}

bool is_named(const std::string& id, const ProofOptions& options) {
  return lists(options.only, id) || lists(options.require, id);
}

}  // namespace

void validate_selection(const ProofOptions& options) {
  std::vector<std::string> known;
  for (const Check& check : options.checks) known.emplace_back(check.id);
  for (const auto& [flag, ids] :
       {std::pair("--only", &options.only), {"--skip", &options.skip}, {"--require", &options.require}}) {
    for (const std::string& id : *ids) {
      if (lists(known, id)) continue;
      throw UsageError(fmt::format("{}: there is no check \"{}\"; did you mean {}?", flag, id, nearest(id, known)));
    }
  }
  for (const std::string& id : options.skip) {
    if (is_named(id, options))
      throw UsageError(fmt::format("--skip leaves out {}, which is also asked for by name", id));
  }
}

std::optional<CheckResult> excuse_for(const Check& check, const Config& config, const ProofOptions& options) {
  if (lists(options.skip, check.id)) return CheckResult{.id = check.id, .reason = "left out by --skip"};
  if (!options.only.empty() && !is_named(check.id, options))
    return CheckResult{.id = check.id, .reason = "left out by --only"};
  const std::optional<Unmet> unmet = check.needs != nullptr ? check.needs(config, machine_abilities()) : std::nullopt;
  if (!unmet) return std::nullopt;
  return CheckResult{.id = check.id, .reason = unmet->reason, .enable = unmet->enable};
}

void insist_on_named(CheckResult& result, const ProofOptions& options) {
  if (result.status == Status::Skipped && is_named(result.id, options)) result.status = Status::Inconclusive;
  if (result.status == Status::Waived && lists(options.require, result.id)) {
    result.status = result.findings.empty() ? Status::Inconclusive : Status::Fail;
    result.reason = "it is required, but the config waives it";
    result.next_step = fmt::format("Take {} out of `waive`, or out of `--require`.", result.id);
  }
}

}  // namespace rerunproof

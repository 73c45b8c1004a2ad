#include "cli/effort.h"

#include <fmt/core.h>

#include "model/error.h"
#include "model/text.h"

namespace rerunproof::cli {
namespace {

constexpr unsigned long kMostCases = 100000;
constexpr unsigned long kMostJobs = 1024;

unsigned in_range(const char* flag, unsigned long number, unsigned long most) {
  if (number < 1 || number > most) throw UsageError(fmt::format("{} takes a number from 1 to {}", flag, most));
  return static_cast<unsigned>(number);
}

}  // namespace

void declare_effort(Arguments& arguments, Effort& effort, unsigned default_cases) {
  arguments.list("--only", effort.only, "Run only these checks, separated by commas");
  arguments.number("--seed", effort.seed, "Chooses the generated scenarios; by default 1");
  arguments.number(
      "--cases", effort.cases,
      fmt::format("How many scenarios each generating check tries; by default {}, and fewer below full depth",
                  default_cases));
  arguments.number("--jobs", effort.jobs, "How many runs at once; by default one for each core");
  arguments.text("--budget", effort.budget, "Start no scenario after this long, such as 5m");
}

ProofOptions proof_options_for(const Effort& effort) {
  ProofOptions options{.only = ids_in(effort.only)};
  options.plan.seed = effort.seed.value_or(options.plan.seed);
  if (effort.cases)
    options.plan.cases = options.light_cases = options.quick_cases = in_range("--cases", *effort.cases, kMostCases);
  if (effort.jobs) options.jobs = in_range("--jobs", *effort.jobs, kMostJobs);
  if (!effort.budget.empty() && !(options.budget = parse_duration(effort.budget))) {
    throw UsageError("--budget takes a duration such as 90s or 5m, not " + effort.budget);
  }
  return options;
}

std::vector<std::string> ids_in(const std::vector<std::string>& lists) {
  std::vector<std::string> ids;
  for (const std::string& list : lists) {
    for (const std::string& id : split(list, ',')) ids.emplace_back(trim(id));
  }
  return ids;
}

}  // namespace rerunproof::cli

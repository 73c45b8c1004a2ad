#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "cli/command.h"
#include "cli/inspected.h"
#include "compare/fingerprint.h"
#include "model/error.h"
#include "reports/safe_text.h"

namespace rerunproof::cli {
namespace {

constexpr unsigned long kMostReaders = 256;

struct ChecksumArguments {
  std::string target;
  std::vector<std::string> ignored;
  std::optional<unsigned long> jobs;
};

int checksum(const ChecksumArguments& options) {
  if (options.jobs == 0UL) throw UsageError("--jobs must be at least 1");
  const unsigned long jobs = std::clamp(options.jobs.value_or(std::thread::hardware_concurrency()), 1UL, kMostReaders);
  const std::unique_ptr<Inspection> target = inspect(options.target, options.ignored);
  const std::map<std::string, Relation> relations = target->fingerprints(static_cast<unsigned>(jobs), false);
  target->finish();
  for (const auto& [name, relation] : relations)
    fmt::print("{}  {:>10}  {}\n", checksum_of(relation).hex(), relation.rows, printable(name));
  return 0;
}

}  // namespace

Action declare_checksum(Arguments& arguments) {
  const auto options = std::make_shared<ChecksumArguments>();
  arguments.required("TARGET", options->target, kInspectedHelp);
  arguments.list("--ignore", options->ignored, "Leave out a relation or relation.column");
  arguments.number("--jobs", options->jobs, "How many threads read a SQLite table (default: one for each core)");
  return [options] { return off_the_main_thread([&] { return checksum(*options); }); };
}

}  // namespace rerunproof::cli

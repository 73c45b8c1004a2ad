#include "setup/scratch_guess.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "model/text.h"
#include "setup/output_guess.h"

namespace rerunproof {
namespace {
using Names = std::vector<std::string>;

constexpr std::size_t kMostScratchParts = 16;

// The parts of a scratch entry that no later run reads.
Names unread_parts(const std::string& entry, const Tree& files, const std::set<std::string>& read) {
  if (std::ranges::none_of(read, [&](const std::string& path) { return is_within(path, entry); })) return {entry};
  Names parts;
  for (const std::string& name : read.contains(entry) ? Names() : files.names()) {
    std::ranges::copy(unread_parts(entry + "/" + name, files.at(name), read), std::back_inserter(parts));
  }
  return parts;
}

// Runs the first batch once more, from its own start but with these files as all the batches left them. A ledger then
// says that there is nothing to do.
bool does_the_same_work_with(const Names& paths, const Trace& trace, const CachedOracle& oracle) {
  const Snapshot& snapshot = oracle.snapshot();
  const StepTrace& first = trace.steps.front();
  Tree tree = first.before->tree;
  for (const std::string& path : paths) {
    const std::string in_tree = snapshot.layout.paths().in_tree(path);
    tree = tree.with(in_tree, trace.steps.back().after->tree.at(in_tree));
  }
  const World world = snapshot.layout.successor(*first.before, tree, first.before->time_marks);
  const BatchSpec& batch = snapshot.config.batches.front();
  const Invocation invocation{
      Stage::Run, {{"batch", batch.id}, {"input", snapshot.inputs.place_of(batch.input)}, {"attempt", "1"}}};
  const ReadOptions reading;
  Executor& executor = oracle.runs().executor();
  const Run run = executor.run({world, invocation, reading, snapshot.config.timeout});
  const auto row_counts = [&](const World& after) {
    std::map<std::string, std::uint64_t> counts;
    for (const auto& [name, relation] : executor.read(after, reading).relations) counts[name] = relation.rows;
    return counts;
  };
  // Where the batch adds no row, the counts cannot tell.
  const auto expected = row_counts(*first.after);
  return run.exit.succeeded && row_counts(*run.after) == expected && row_counts(*first.before) != expected;
}

}  // namespace

void keep_only_true_scratch(Draft& draft, const CachedOracle& oracle) {
  const Names guessed = std::exchange(draft.config.scratch, {});
  if (guessed.empty()) return;
  Scenario replayed = oracle.clean_run().scenario;
  replayed.steps.push_back(replayed.steps.back());
  const Trace trace = oracle.trace_of(replayed);
  const Paths& paths = oracle.snapshot().layout.paths();
  const auto last = [&](const std::string& path) { return trace.steps.back().after->tree.at(paths.in_tree(path)); };

  // A log that rotates itself looks at its own age or size, and lists its folder.
  std::set<std::string> read = oracle.runs().executor().notes().scratch_read();
  Names logs;
  std::ranges::copy_if(read, std::back_inserter(logs), [&](const std::string& path) {
    const Names names = last(path).kind() == Tree::Kind::Folder ? last(path).names() : Names{path};
    return std::ranges::all_of(names, is_named_like_a_log);
  });
  if (!logs.empty() && does_the_same_work_with(logs, trace, oracle)) {
    for (const std::string& log : logs) read.erase(log);
  }
  for (const std::string& written : guessed) {
    const std::string entry = paths.name(written);
    const Names parts = unread_parts(entry, last(entry), read);
    if (parts.size() <= kMostScratchParts) std::ranges::copy(parts, std::back_inserter(draft.config.scratch));
  }
}

}  // namespace rerunproof

#include "setup/account.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/exec/clock.h"
#include "model/buckets.h"
#include "model/text.h"
#include "scenarios/check.h"
#include "servers/kind.h"

namespace rerunproof {
namespace {
using Names = std::vector<std::string>;

constexpr std::size_t kMostNamed = 6;

// Every pipeline should get these, so each has its own reason. The rest wait for a line that only the user can write.
const Names kExpectedChecks = {"raw-damage", "id-reuse", "late-batch", "completeness", "rebatch"};

Names checks_not_run(const Config& config) {
  Names lines, others;
  for (const Check& check : all_checks()) {
    const std::optional<Unmet> unmet = check.needs != nullptr ? check.needs(config, machine_abilities()) : std::nullopt;
    if (!unmet) continue;
    if (std::ranges::count(kExpectedChecks, check.id) > 0) {
      const bool is_inbox = config.deliver && check.id == kExpectedChecks.front();
      lines.push_back(fmt::format(
          "{}: {}.", check.id, is_inbox ? "the pipeline takes what it finds, and cannot miss a file" : unmet->reason));
    } else {
      others.emplace_back(check.id);
    }
  }
  if (!others.empty()) lines.push_back(join(others, ", ") + ": the report says what each needs.");
  return lines;
}

}  // namespace

std::string some_of(Names names) {
  if (names.size() > kMostNamed + 1) {
    names[kMostNamed] = fmt::format("and {} more", names.size() - kMostNamed);
    names.resize(kMostNamed + 1);
  }
  return names.empty() ? "nothing" : join(names, ", ");
}

void give_account(Draft& draft, const Survey& survey, const RunNotes& notes) {
  const Config config = config_of(draft);
  Names written, reached = survey.posted_to, unstruck;
  for (const auto& [server, use] : survey.servers) {
    const std::string noun = find_server_kind(server.kind)->noun;
    if (use != ServerUse::None) reached.push_back(noun + " (a throwaway)");
    if (use == ServerUse::Run) written.push_back(noun);
  }
  for (const Refusal& refusal : notes.refusals()) reached.push_back(refusal.place + " (refused)");
  for (const std::string& path : survey.written) {
    const auto holds_it = [&](const std::string& entry) { return is_within(path, entry); };
    const auto scratch = std::ranges::find_if(config.scratch, holds_it);
    const std::string name = scratch != config.scratch.end() ? *scratch : with_bucket_urls(path);
    if (!is_bytecode_cache(path) && std::ranges::count(written, name) == 0) written.push_back(name);
  }
  for (const std::string& path : survey.inputs) {
    const auto holds_it = [&](const BatchSpec& batch) { return !batch.input.empty() && is_within(path, batch.input); };
    if (std::ranges::none_of(config.batches, holds_it) && !(config.cut && config.cut->file == path))
      unstruck.push_back(path);
  }
  Names read = survey.inputs;
  for (const auto& [table, column] : config.cut.value_or(CutSpec()).tables) read.push_back("the table " + table);
  draft.account = {{"It read", read.empty() ? "no data file" : some_of(read)},
                   {"It wrote", some_of(written)},
                   {"It dialled", some_of(reached)}};
  Names untested = checks_not_run(config);
  if (!unstruck.empty()) untested.insert(untested.begin(), some_of(unstruck) + ": in no batch, so never late or lost.");
  for (const std::string& line : untested) draft.account.emplace_back(line == untested[0] ? "Not tested" : "", line);
}

}  // namespace rerunproof

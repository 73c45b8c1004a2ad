#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "engine/explore/clean_up.h"
#include "engine/explore/explain.h"
#include "engine/explore/scheduler.h"
#include "scenarios/saved_case.h"

namespace rerunproof {

struct Confirmed {
  Finding finding;
  SavedCase saved;  // Without its project.
  Tree workspace;   // After the scenario's last step.
};

// What the check finds in a trace of this oracle, with row diffs. With `only_key`, just that finding, or failing that
// the first. `searcher` is as Explainer::explain has it.
std::vector<Confirmed> findings_in(const CachedOracle& oracle, const Check& check, const Trace& trace,
                                   const Explainer& explainer, const CachedOracle& searcher,
                                   const std::string& only_key = {});

// Writes the workspace to a new folder under `parent`, for a person to look at, and gives its path.
std::string keep_workspace(const Snapshot& snapshot, const Tree& workspace, const std::string& parent,
                           const std::string& name);

// Shrinks each suspect and plays it again from the start, with real faults and no run shared with the search.
class Confirmer {
 public:
  Confirmer(const Search& search, const std::vector<PlannedCheck>& checks)
      : search_(search), oracles_(search.oracles), checks_(checks), options_(search.options), clean_ups_(search.plan) {}

  // Those of the tally's suspects that it has not met yet. False if ProofOptions::on_finding wants no more.
  bool confirm_new(const RunTally& tally);

  // Once a round of scenarios is over. A finding shows the example that comes first in its check's plan, whichever was
  // played first, so that baselines and shards agree on it. Each then gets its clean-up.
  bool complete(const RunTally& tally);

  // The findings, each with all the scenarios that it stands for. A suspect that never recurred leaves its check in
  // doubt.
  std::vector<Confirmed> results(RunTally& tally) const;

 private:
  struct Confirmation {
    const Check* check;
    std::string key;
    std::optional<Confirmed> confirmed;
    Unsettled doubt;
    const CachedOracle* real = nullptr;  // The oracle that confirmed it.
    std::uint64_t order = 0;             // Of the best example that the suspect had when it was tried.
    std::size_t examples = 0;            // How many it had.
    bool is_complete = false;
  };

  bool confirm(const std::vector<Confirmation*>& due, const RunTally& tally);
  bool try_once(Confirmation& confirmation, const Suspect& suspect, std::size_t round);
  const CachedOracle& fresh_oracle(const Check& check, std::size_t round, bool is_of_the_second_run);
  void add_clean_up(Confirmation& confirmation);
  void announce(const Confirmed& confirmed);

  const Search& search_;
  const Oracles& oracles_;
  const std::vector<PlannedCheck>& checks_;
  const ProofOptions& options_;
  CleanUpFinder clean_ups_;
  Explainer explainer_;
  std::deque<Confirmation> confirmations_;
  Memo<std::shared_ptr<const CachedOracle>> fresh_;
  Guarded<std::set<std::pair<std::string, std::string>>> announced_;  // By check and key.
  std::atomic<bool> goes_on_ = true;
};

}  // namespace rerunproof

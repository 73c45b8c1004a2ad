#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/cache/equivalence.h"
#include "engine/cache/state_cache.h"
#include "support/guarded.h"

namespace rerunproof {

// A real run, and the world that it found.
struct KnownRun {
  WorldPtr found;
  Run run;
  Digest view;  // Equal for the worlds that it stands for.
};
using KnownRunPtr = std::shared_ptr<const KnownRun>;

// The real runs with no fault, made or under way. It finds one that stands for a world. For any thread.
class RunIndex {
 public:
  struct Query {
    WorldPtr world;
    Digest command;
    RunKey key;
    Recording recording = Recording::None;
    bool takes_footprint = false;  // If it has to be run.
  };

  RunIndex(const Equivalence& equivalence, const std::shared_ptr<StateCache>& states)
      : equivalence_(equivalence), states_(states) {}

  // Calls `run` unless another run will do. An exception reaches all who waited, and is not remembered.
  KnownRunPtr find_or_run(const Query& query, const std::function<Run()>& run);

 private:
  struct Entry {
    Query query;
    std::shared_future<KnownRunPtr> result;
  };
  using EntryPtr = std::shared_ptr<const Entry>;
  struct Contents {
    std::map<Digest, std::vector<EntryPtr>> groups;             // By command and stores. Null: it failed.
    std::map<Digest, std::shared_ptr<const Footprint>> latest;  // By command.
    std::map<std::set<std::string>, bool> ignores_lengths;      // By appended files, once they have been tried.
  };

  KnownRunPtr if_it_stands_for(const Entry& entry, const Query& query) const;
  bool ignores_lengths(const Query& query, const Digest& group, const std::vector<KnownRunPtr>& runs);
  bool took_one_course(const KnownRun& one, const KnownRun& other) const;

  const Equivalence& equivalence_;
  const std::shared_ptr<StateCache>& states_;  // Its owner may replace it.
  Guarded<Contents> contents_;
};

}  // namespace rerunproof

#pragma once

#include "engine/explore/cached_oracle.h"
#include "scenarios/causes/statements.h"

namespace rerunproof {

// Makes findings of confirmed violations: where each starts, what would fix it, which flaw it belongs to, and whether
// `rebuild` mends it. Safe to share between threads.
class Explainer {
 public:
  // `oracle` gave the history. What else is needed is asked of `searcher`, which has most likely played it already.
  Finding explain(Violation violation, const Check& check, const History& history, const CachedOracle& oracle,
                  const CachedOracle& searcher) const;

 private:
  mutable Memo<std::shared_ptr<const PipelineCode>> code_;
};

}  // namespace rerunproof

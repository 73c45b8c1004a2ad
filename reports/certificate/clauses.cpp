#include "reports/certificate/clauses.h"

#include <algorithm>

namespace rerunproof {
namespace {

constexpr std::size_t kFactsClause = 5;
constexpr std::size_t kSideEffectsClause = 11;

const std::vector<Clause>& all_clauses() {
  using enum Level;
  using enum contract::Capability;
  static const std::vector<Clause> all = {
      {1, "The manifest decides", ReplaySafe, {}, {"model", "raw-damage"}, {"unlisted-file"}, Manifest},
      {2, "Validation comes first", ReplaySafe, {"raw-damage"}, {"model"}, {"invalid-accepted"}, Manifest},
      {3,
       "A ledger makes replays harmless",
       ReplaySafe,
       {"replay"},
       {"model"},
       {"wrong-replay", "wrong-ledger", "repeated-side-effect"},
       Ledger},
      {4, "An id is never reused", ReplaySafe, {"id-reuse"}, {"model"}, {"conflict-missed"}, IdReuse},
      {5, "Facts are upserted by natural key", ReplaySafe, {"model", "late-batch", "rebatch", "isolation"}},
      {6, "History is complete", ReplaySafe, {}, {"model"}, {"wrong-history"}, History},
      {7, "Watermarks only move forward", ReplaySafe, {"watermark"}, {"model"}, {"wrong-watermark"}, Watermark},
      {8, "The same input gives the same warehouse", ReplaySafe, {"determinism"}},
      {9, "One transaction", CrashSafe, {"atomicity"}, {"model", "watermark"}, {"partial-state", "watermark-ahead"}},
      {10, "A retry finishes the job", CrashSafe, {"recovery", "sequences"}, {"model"}, {"wrong-retry"}},
      {.number = 11,
       .title = "Side effects stay outside the transaction",
       .level = Hardened,
       .owned = {"side-effect"},
       .causes = {"early-notice", "lost-notice", "repeated-notice"},
       .takes_causes_anywhere = true},
      {12, "Success is never claimed falsely", Hardened, {"interrupt", "io-error", "connection"}},
      {13, "Runs may overlap", Hardened, {"overlap"}},
      {14, "The clock does not matter", Hardened, {"clock"}},
      {15, "Changed columns do no harm", Hardened, {"schema-drift"}},
      {16, "Success is durable", Hardened, {"power-loss"}},
  };
  return all;
}

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

}  // namespace

std::vector<std::string> Clause::checks() const {
  std::vector<std::string> all = owned;
  all.insert(all.end(), shared.begin(), shared.end());
  return all;
}

std::vector<Clause> clauses_for(const contract::Mapping& mapping) {
  std::vector<Clause> clauses = all_clauses();
  for (Clause& clause : clauses) {
    if (clause.capability && !mapping.claims(*clause.capability)) clause.owned = clause.shared = {};
    if (!mapping.claims(contract::Capability::Watermark)) std::erase(clause.shared, "watermark");
  }
  // A replay must be harmless all the same.
  if (!mapping.claims(contract::Capability::Ledger)) {
    clauses[kFactsClause - 1].owned.emplace_back("replay");
    clauses[kSideEffectsClause - 1].causes.emplace_back("repeated-side-effect");
  }
  return clauses;
}

bool is_in_the_contract(const std::string& check) {
  return std::ranges::any_of(all_clauses(), [&](const Clause& clause) { return is_among(clause.owned, check); });
}

const Clause* clause_broken_by(const std::vector<Clause>& clauses, const std::string& check, const Finding& finding) {
  if (!is_in_the_contract(check)) return nullptr;
  const Clause* owner = nullptr;
  for (const Clause& clause : clauses) {
    const bool listens = clause.takes_causes_anywhere || is_among(clause.shared, check);
    if (listens && is_among(clause.causes, finding.cause)) return &clause;
    if (is_among(clause.owned, check)) owner = &clause;
  }
  return owner;
}

std::string capability_of_clause(unsigned number) {
  const auto found = std::ranges::find(all_clauses(), number, &Clause::number);
  return found != all_clauses().end() && found->capability ? contract::name_of(*found->capability) : "";
}

}  // namespace rerunproof

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/certificate/certificate.h"

// The clauses of docs/vendors/contract.md, and the checks that test each.
namespace rerunproof {

struct Clause {
  unsigned number = 0;
  const char* title = "";
  Level level = Level::None;
  std::vector<std::string> owned;   // Checks whose findings break this clause, unless another clause claims the cause.
  std::vector<std::string> shared;  // Checks that it needs too, whose findings break it only with one of its causes.
  std::vector<std::string> causes;
  std::optional<contract::Capability> capability;
  bool takes_causes_anywhere = false;  // A finding with one of its causes breaks it, in whichever check.

  std::vector<std::string> checks() const;
};

// As they apply to a publisher that claims what this one does.
std::vector<Clause> clauses_for(const contract::Mapping& mapping);

// Whether any clause needs the check. Others have no say in a level.
bool is_in_the_contract(const std::string& check);

// Null for a check that none of the clauses uses.
const Clause* clause_broken_by(const std::vector<Clause>& clauses, const std::string& check, const Finding& finding);

// The name of the capability that this clause belongs to. Empty if every publisher must meet it.
std::string capability_of_clause(unsigned number);

}  // namespace rerunproof

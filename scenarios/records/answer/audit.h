#pragma once

#include <map>
#include <optional>
#include <string>

#include "scenarios/records/answer/keyed_table.h"

namespace rerunproof::records {

// Holds `records.table` against the answer: each live key once, at its newest version, and no live row for any other.
// Rows whose keys no batch had are left alone. A value is wrong only if it is an older record's, or NULL, since any
// other may be the pipeline's own work.
class TableAudit {
 public:
  // Throws UsageError if the clean run leaves no such table, and Doubt if none of its columns holds the key.
  explicit TableAudit(const Oracle& oracle);

  // The most telling thing that is wrong, with a diff of the keys that it concerns. The caller adds the rule and step.
  std::optional<Violation> audit(const State& state, const Answer& answer) const;

 private:
  const Oracle& oracle_;
  std::shared_ptr<const Profile> profile_;
  std::string table_;
  std::optional<LiveRows> live_;
  std::map<std::size_t, std::string> copied_;
};

// The audit of a history's last state, against the batches that it published.
std::optional<Violation> audit_of(const History& history, const Oracle& oracle);

// Whether a key's newest record has the same `version` as another, and wins by its tie-breakers alone.
bool is_won_by_tie(const KeyAnswer& key);

// Whether an older record of a key that is gone came after its delete.
bool is_followed_by_older(const KeyAnswer& key);

}  // namespace rerunproof::records

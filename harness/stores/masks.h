#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compare/fingerprint.h"
#include "model/config.h"

namespace rerunproof {

// Says which of the config's `ignore`, `volatile` and `tolerance` entries apply to a relation or a column. An entry
// is in any case, and * matches any text. Of several that match, the one that spells out the most counts.
class Masks {
 public:
  explicit Masks(std::set<std::string> masked) : masked_(std::move(masked)) {}
  // `varying` has no wildcards, and comes before `volatile` and `tolerance`.
  Masks(std::set<std::string> masked, const std::set<std::string>& varying, const Config& config);

  // `names` are the ways to name one relation: TARGET/table, and the table alone.
  bool hides(const std::vector<std::string>& names) const;
  bool may_have_surrogates(const std::vector<std::string>& names) const;
  bool calls_surrogate(const std::vector<std::string>& names, const std::string& column) const;
  // Without surrogates and references, which take a look at the rows.
  ColumnRules rules(const std::vector<std::string>& names, const std::vector<std::string>& columns) const;

 private:
  std::set<std::string> masked_;
  std::set<std::string> varying_;
  std::map<std::string, Volatility> volatiles_;
  std::map<std::string, double> tolerance_;
};

}  // namespace rerunproof

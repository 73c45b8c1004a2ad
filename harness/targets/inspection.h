#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compare/row_diff.h"
#include "compare/row_sketch.h"
#include "support/files.h"
#include "targets/masks.h"
#include "targets/store.h"

namespace rerunproof {

// One of the user's own targets, read where it stands and never changed. Errors name the target.
class Inspection {
 public:
  // Throws UsageError if it does not exist. `ignored` names relations and columns to leave out.
  Inspection(const TargetSpec& spec, const std::set<std::string>& ignored);

  // Every relation, on up to `jobs` threads.
  std::map<std::string, Relation> fingerprints(unsigned jobs, bool may_be_diffed = false);
  // These give nothing for a relation that is not there.
  RowSource rows(const std::string& relation, const RowSieve& sieve);
  std::vector<std::string> key_of(const std::string& relation) const;

  // A database is read without locks. This throws Doubt if it has been written since it was opened.
  void confirm_unchanged() const;

 private:
  Relation fingerprint(const Table& table, const ColumnRules& rules, unsigned jobs);
  Digest stamp() const;
  void naming_target(const std::function<void()>& action) const;

  Masks masks_;
  TempFolder scratch_;
  std::unique_ptr<Store> store_;
  Digest first_stamp_;
  std::unique_ptr<Reader> reader_;
  std::map<std::string, Table> tables_;
};

}  // namespace rerunproof

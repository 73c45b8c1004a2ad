#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compare/row_diff.h"
#include "compare/row_sketch.h"
#include "stores/masks.h"
#include "stores/store.h"
#include "support/files.h"

namespace rerunproof {

// The data that `checksum` and `diff` look at.
class Inspection {
 public:
  virtual ~Inspection() = default;

  // Every relation, on up to `jobs` threads.
  virtual std::map<std::string, Relation> fingerprints(unsigned jobs, bool may_be_diffed) = 0;
  // These give nothing for a relation that is not there.
  virtual RowSource rows(const std::string& relation, const RowSieve& sieve) = 0;
  virtual std::vector<std::string> key_of(const std::string& relation) = 0;

  // Whether its relation has the name of a file or folder, and none of its own.
  virtual bool is_named_by_path() const = 0;

  // After the last look. Throws Doubt if what was read cannot be relied on.
  virtual void finish() = 0;
};

// One of the user's own targets, read where it stands and never changed. Errors name the target.
class TargetInspection : public Inspection {
 public:
  // Throws UsageError if it does not exist. `ignored` names relations and columns to leave out.
  TargetInspection(const TargetSpec& spec, const std::set<std::string>& ignored);

  std::map<std::string, Relation> fingerprints(unsigned jobs, bool may_be_diffed) override;
  RowSource rows(const std::string& relation, const RowSieve& sieve) override;
  std::vector<std::string> key_of(const std::string& relation) override;
  bool is_named_by_path() const override { return is_named_by_path_; }
  void finish() override { confirm_unchanged(); }

 private:
  Relation fingerprint(const Table& table, const ColumnRules& rules, unsigned jobs);
  // A database is read without locks. This throws Doubt if it has been written since it was opened.
  void confirm_unchanged() const;
  Digest stamp() const;
  void naming_target(const std::function<void()>& action) const;

  bool is_named_by_path_;
  Masks masks_;
  TempFolder scratch_;
  std::unique_ptr<Store> store_;
  Digest first_stamp_;
  std::unique_ptr<Reader> reader_;
  std::map<std::string, Table> tables_;
};

}  // namespace rerunproof

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cli/project.h"
#include "cli/secret_references.h"
#include "engine/explore/prove.h"

namespace rerunproof::cli {

// Reads a saved case, with its project's path made absolute. Throws UsageError.
SavedCase load_case(const std::filesystem::path& file);

// Null if the case was withheld from the cache that the proof comes from.
SavedCase* case_of(Proof& proof, const CheckResult& check, const Finding& finding);

// Whether a redacted report must go without this case, since batches made from the samples are part of it. If so, the
// finding loses its case and the check says why.
bool withhold_case(const SavedCase& saved, CheckResult& check, Finding& finding);

// Has a redacted report name the cases with sample values that are in its folder already. They are the user's, and
// stay.
void note_unredacted_cases(const std::filesystem::path& out, Report& report);

// Has the report name the variables that its cases need, and that nobody has set yet.
void note_variables_to_set(const SecretReferences& references, Report& report);

// The saved cases in an output folder. They stay once they pass, and so guard against the flaw's return.
class CaseFolder {
 public:
  CaseFolder(std::filesystem::path out, const Project& project);

  // Those that were saved for this project, and are still fair to try on it.
  std::vector<SavedCase> to_replay() const;

  // Saves each finding's case, over an earlier one of the same finding or else under a new name, and tells the finding.
  // A redacted run saves none that holds sample values.
  void save(Proof& proof, bool is_redacted);

 private:
  std::string name_for(const SavedCase& saved) const;

  std::filesystem::path out_;
  const Project& project_;
  std::map<std::string, SavedCase> own_;  // By path below `out_`.
  std::vector<std::string> notes_;
};

}  // namespace rerunproof::cli

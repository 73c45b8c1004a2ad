#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/scenario.h"

namespace rerunproof {

// How to find the pipeline again.
struct CaseProject {
  // The config, or with no config the folder, relative to the case's own folder so that a checkout can move.
  std::string path;
  std::vector<std::string> command;  // With no config.
  std::vector<std::string> targets;  // With no config, as --target takes them.
  std::vector<std::string> ignore;   // From --ignore.

  bool operator==(const CaseProject&) const = default;
};

// What differs between two clean runs, each as relation or relation.column.
struct Volatiles {
  std::set<std::string> names;   // A relation is left out, and a column is compared as a clock.
  std::set<std::string> hidden;  // Those of the columns that differ even so, and are left out.

  bool operator==(const Volatiles&) const = default;
};

// A scenario that broke a check's rule, with all that is needed to judge it again.
struct SavedCase {
  std::string check;
  std::string finding;  // Finding::key
  std::string summary;
  CaseProject project;
  std::string terms;  // terms_of the config that it was planned for.
  Volatiles volatiles;
  Scenario scenario;
  // For each step, how many points were like that of its fault. It is 0 where there is none, or that is not known.
  std::vector<std::uint64_t> like_points;

  bool operator==(const SavedCase&) const = default;
};

// A digest of the parts of a config that decide which scenarios are fair to try.
std::string terms_of(const Config& config);

std::string to_json(const SavedCase& saved);

// Throws UsageError, naming `file` and the cause.
SavedCase case_from_json(const std::string& text, const std::string& file);

}  // namespace rerunproof

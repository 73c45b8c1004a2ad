#pragma once

#include <string_view>
#include <vector>

namespace rerunproof {

// What the reports know of a check.
struct CheckProfile {
  // What its failure means to someone who is about to rerun a dead run.
  enum class Bearing {
    PlainRerun,  // A kill, then the same command again, goes wrong. The run may also have died after it had published.
    SomeReruns,  // A rerun goes wrong only after some deaths, or in some circumstances.
    Caveat,      // The rerun itself is sound.
    None,
  };

  std::string_view id;
  std::string_view question;  // What it asks of a pipeline, in a few words.
  Bearing bearing;
  std::string_view warning;  // For the 3 a.m. answer, if it has a bearing.
  // Its scenarios come from the seed, so another seed gives other row counts for the same flaw.
  bool is_seeded = false;
};

// In the order in which their warnings are given.
const std::vector<CheckProfile>& all_check_profiles();

// An empty one, with no bearing, for an id that this release does not know: a report may come from another.
const CheckProfile& profile_of_check(std::string_view id);

}  // namespace rerunproof

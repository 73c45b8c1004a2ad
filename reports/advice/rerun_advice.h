#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace rerunproof {

constexpr const char* kRerunQuestion = "It died at 3 a.m. May I just rerun it?";

// The answer to that question. A waiver or a baseline does not change it: they excuse a flaw, and do not remove it.
struct RerunAdvice {
  Verdict tone = Verdict::Inconclusive;  // Pass only for a bare "Yes."
  std::string answer;                    // "Yes.", "No." and so on.
  std::string because;
  std::vector<std::string> first;  // What to clean up or check before a rerun, a sentence each.
};

RerunAdvice rerun_advice(const Report& report);

// Whether it names files to remove, and their removal was played.
bool has_clean_up(const Finding& finding);

// Those files, and how they were tested. Empty if there are none.
std::string clean_up_line(const Finding& finding);

}  // namespace rerunproof

#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace rerunproof {

constexpr const char* kRerunQuestion = "It died at 3 a.m. May I just rerun it?";

// The answer to that question. A waiver or a baseline does not change it: they excuse a flaw, and do not remove it.
struct RerunAdvice {
  Verdict safety = Verdict::Inconclusive;  // Pass only if recovery and replay both passed, with no open blind spot.
  std::string answer;                      // "Yes.", "No." and so on.
  std::string because;
  std::vector<std::string> first;  // What to clean up or check before a rerun, a sentence each.
};

RerunAdvice rerun_advice(const Report& report);

}  // namespace rerunproof

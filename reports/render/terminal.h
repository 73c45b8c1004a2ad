#pragma once

#include <string>

#include "model/report.h"

namespace rerunproof {

struct TerminalStyle {
  bool colour = false;
  std::size_t width = 0;  // Prose wraps here. With 0 it stays on one line, which a log can be searched for.
};

// The whole report, with the verdict first and last. `saved_in`, if given, is a file with more to read.
std::string render_terminal(const Report& report, const TerminalStyle& style, const std::string& saved_in = {});

// Only the findings of one check. `report` is there for its baseline.
std::string render_findings(const Report& report, const CheckResult& check, const TerminalStyle& style);

}  // namespace rerunproof

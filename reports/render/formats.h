#pragma once

#include <string>
#include <vector>

#include "reports/render/document.h"

namespace rerunproof {

struct Format {
  const char* name;  // For `rerunproof report --format`.
  const char* file;  // In the output folder; null for a format that a run only prints.
  std::string (*render)(const Document&);
};

const std::vector<Format>& report_formats();

struct TerminalStyle {
  bool colour = false;
  std::size_t width = 0;  // Prose wraps here. With 0 it stays on one line, which a log can be searched for.
};

// The verdict comes first and last. If `saved_in` names a file with the whole report, only what is needed to act is
// printed.
std::string render_terminal(const Document& document, const TerminalStyle& style, const std::string& saved_in = {});

// Parts of a document, in full, as the terminal shows them.
std::string render_findings(const Document& document, const std::string& check, const TerminalStyle& style = {});
std::string render_sections(const std::vector<Section>& sections);

// Small enough for a GitHub comment (64 KiB), and so for a job summary (1 MiB).
constexpr std::size_t kLargestMarkdown = 60'000;

// GitHub Flavored Markdown. What does not fit is left out in whole parts, and the summary says so.
std::string render_markdown(const Document& document);

// JUnit XML for Jenkins and GitLab. There is one test for each check, and one named whole-run, so that names stay the
// same whatever is found. A violation is a failure, and doubt an error.
std::string render_junit(const Document& document);

// GitHub Actions workflow commands, one a line: an error for each cause of a red gate, a warning for each known or
// waived finding, and a notice for each fix or moved metric.
std::string render_annotations(const Document& document);

}  // namespace rerunproof

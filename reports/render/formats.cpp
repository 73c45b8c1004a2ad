#include "reports/render/formats.h"

#include "reports/json.h"
#include "reports/render/html.h"

namespace rerunproof {

const std::vector<Format>& report_formats() {
  static const std::vector<Format> all = {
      {"json", "report.json", [](const Document& document) { return render_json(document.report); }},
      {"html", "report.html", [](const Document& document) { return render_html(document); }},
      {"junit", "junit.xml", render_junit},
      {"markdown", "summary.md", render_markdown},
      {"text", nullptr, [](const Document& document) { return render_terminal(document, {}); }},
      {"annotations", nullptr, render_annotations},
  };
  return all;
}

}  // namespace rerunproof

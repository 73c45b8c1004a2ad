#include "reports/render/formats.h"

#include "reports/json.h"
#include "reports/render/annotations.h"
#include "reports/render/html.h"
#include "reports/render/junit.h"
#include "reports/render/markdown.h"
#include "reports/render/terminal.h"

namespace rerunproof {

const std::vector<Format>& report_formats() {
  static const std::vector<Format> all = {
      {"json", "report.json", render_json},
      {"html", "report.html", [](const Report& report) { return render_html(report); }},
      {"junit", "junit.xml", render_junit},
      {"markdown", "summary.md", render_markdown},
      {"text", nullptr, [](const Report& report) { return render_terminal(report, {}); }},
      {"annotations", nullptr, render_annotations},
  };
  return all;
}

}  // namespace rerunproof

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/publish_report.h"
#include "model/error.h"
#include "model/text.h"
#include "reports/gate/redact.h"
#include "reports/render/formats.h"

namespace rerunproof::cli {
namespace {

struct ReportOptions {
  std::string file;
  std::string format = "text";
  bool redact = false;
};

std::string format_names() {
  std::vector<std::string> names;
  for (const Format& format : report_formats()) names.emplace_back(format.name);
  return join(names, ", ");
}

int print_report(const ReportOptions& options) {
  const auto format = std::ranges::find(report_formats(), options.format, &Format::name);
  if (format == report_formats().end()) {
    throw UsageError(fmt::format("--format {}: no such format; use one of {}", options.format, format_names()));
  }
  Report report = load_report(options.file);
  if (options.redact) redact(report);
  print(format->render(report));
  return 0;
}

}  // namespace

Action declare_report(Arguments& arguments) {
  const auto options = std::make_shared<ReportOptions>();
  arguments.required("REPORT", options->file, "A report.json");
  arguments.text("--format", options->format, "One of " + format_names());
  arguments.flag("--redact", options->redact, "Drop cell values and the pipeline's output");
  return [options] { return print_report(*options); };
}

}  // namespace rerunproof::cli

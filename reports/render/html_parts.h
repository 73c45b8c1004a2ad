#pragma once

#include "model/report.h"
#include "reports/render/diff_table.h"
#include "reports/render/markup.h"

// The larger sections of the HTML report, one source file each.
namespace rerunproof {

Markup timelines_markup(const Report& report);
Markup metrics_markup(const Report& report);

// The findings in the order of listed_findings, with the ids finding-1, finding-2 and so on.
Markup findings_markup(const Report& report);

// For the first screen: a line for each of the first flaws, with the checks that saw it.
Markup flaws_markup(const Report& report);

// Rows of data. Lines without a label get no column for it. In print, a table that is too wide is set as a list.
Markup table_markup(const std::string& label, const DiffTable& table);

// The end of a pipeline's output, folded away unless `open`. Nothing if there is none.
Markup output_markup(const std::string& output, bool open);

// Text whose `backticks` become code.
Markup prose_markup(const std::string& text);

// A table that scrolls sideways, by keyboard too, when it is wider than the page.
Markup scrolling_table(const std::string& label, const Markup& header_cells, const Markup& rows);

}  // namespace rerunproof

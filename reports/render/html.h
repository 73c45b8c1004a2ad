#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/render/diff_table.h"
#include "reports/render/document.h"
#include "reports/render/markup.h"

namespace rerunproof {

// A titled part of the page, with an entry in its menu. One with an empty body is left out.
struct HtmlSection {
  std::string id;
  std::string title;
  Markup body;
};

// One self-contained page, which needs its script only to select on a timeline. `extra` sections, such as a
// certificate's, come straight after the verdict, and `cover` stands in for the cards under the verdict.
std::string render_html(const Document& document, const std::vector<HtmlSection>& extra = {},
                        const std::optional<Markup>& cover = std::nullopt);

Markup elements_markup(const Elements& elements);
Markup timelines_markup(const Document& document);
Markup metrics_markup(const Report& report);

// Rows of data. It scrolls sideways, by keyboard too. Lines without a label get no column for it. In print, a table
// that is too wide is set as a list.
Markup table_markup(const std::string& label, const DiffTable& table);

}  // namespace rerunproof

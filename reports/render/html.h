#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "reports/render/markup.h"

namespace rerunproof {

// A titled part of the page, with an entry in its menu. One with an empty body is left out.
struct HtmlSection {
  std::string id;
  std::string title;
  Markup body;
};

// Stands in for the verdict, at the top of the page and in its title.
struct HtmlCover {
  std::string word;
  Markup section;
};

// One self-contained page, which needs its script only to select on a timeline. `extra` sections, such as a
// certificate, come straight after the verdict; they can use the classes card, facts and badge.
std::string render_html(const Report& report, const std::vector<HtmlSection>& extra = {},
                        const std::optional<HtmlCover>& cover = std::nullopt);

}  // namespace rerunproof

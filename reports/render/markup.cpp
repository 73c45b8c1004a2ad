#include "reports/render/markup.h"

#include "reports/render/assets.h"
#include "reports/safe_text.h"

namespace rerunproof {

std::string as_html(std::string_view text) {
  constexpr std::size_t kLongestText = 4000;
  std::string html;
  for (const char letter : printable(text, kLongestText)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      html += letter;
    } else {
      html += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return html;
}

std::string html_page(const std::string& title, const Markup& body) {
  return markup(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}<script>
{}</script>
</body>
</html>
)",
                title, Markup{kReportStyle}, body, Markup{kReportScript})
      .html;
}

}  // namespace rerunproof

#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string>
#include <string_view>

namespace rerunproof {

// A piece of HTML. Plain text becomes one only through `markup`, which escapes it.
struct Markup {
  std::string html;

  Markup& operator+=(const Markup& more) {
    html += more.html;
    return *this;
  }
  bool empty() const { return html.empty(); }
};

// As it must be written in an element or a quoted attribute.
std::string as_html(std::string_view text);
inline std::string as_html(const Markup& piece) { return piece.html; }
std::string as_html(std::integral auto number) { return std::to_string(number); }

// markup("<td>{}</td>", value): the pattern is HTML; a value is text, a whole number or Markup.
template <std::size_t kSize>
Markup markup(const char (&pattern)[kSize], const auto&... values) {
  return {fmt::format(fmt::runtime(pattern), as_html(values)...)};
}

// The same for one value, but nothing at all if the value is empty.
template <std::size_t kSize>
Markup markup_if(const char (&pattern)[kSize], const auto& value) {
  return value.empty() ? Markup{} : markup(pattern, value);
}

// A whole page with the report's style and script inside it, and a policy that forbids every request.
std::string html_page(const std::string& title, const Markup& body);

}  // namespace rerunproof

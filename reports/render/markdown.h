#pragma once

#include <string>

#include "model/report.h"

namespace rerunproof {

// Small enough for a GitHub comment (64 KiB), and so for a job summary (1 MiB).
constexpr std::size_t kLargestMarkdown = 60'000;

// GitHub Flavored Markdown. What does not fit is left out in whole parts, and the summary says so.
std::string render_markdown(const Report& report);

}  // namespace rerunproof

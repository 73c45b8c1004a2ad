#pragma once

#include <string>

#include "reports/gate/index.h"

// Several pipelines at a glance, with the worst first.
namespace rerunproof {

// It links to each pipeline's report.html, in the folder of that name.
std::string render_index_html(const Index& index);

// A table, and then as many summaries of those that did not pass as fit in a GitHub comment.
std::string render_index_markdown(const Index& index);

// One suite for each pipeline.
std::string render_index_junit(const Index& index);

std::string render_index_terminal(const Index& index, const std::string& saved_in);

}  // namespace rerunproof

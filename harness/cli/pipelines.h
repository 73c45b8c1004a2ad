#pragma once

#include <string>
#include <vector>

#include "reports/gate/index.h"

namespace rerunproof::cli {

// Whether these arguments of `run` get an index: there are several, or a folder with configs only further down.
bool names_several_pipelines(const std::vector<std::string>& paths);

// Each config that they name, once, with a name for its output folder. A path that names none is listed all the same.
std::vector<IndexedPipeline> pipelines_in(const std::vector<std::string>& paths);

}  // namespace rerunproof::cli

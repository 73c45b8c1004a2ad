#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "setup/draft.h"

namespace rerunproof {

// What `init` knows of one tool's own bookkeeping.
struct Preset {
  std::string tool;
  std::vector<std::string> signs;  // Text in the command, or in a script or a file's name, that shows the tool's use.
  std::set<std::string> litter;    // Names of its logs and caches, in lower case.
  std::map<std::string, std::string> env;
  std::map<std::string, std::string> ignore;
  std::string warning;
};

const std::vector<Preset>& all_presets();

// Adds the variables, ignored names and warnings of each tool that the draft's project shows signs of.
void apply_presets(Draft& draft, const std::string& text);

}  // namespace rerunproof

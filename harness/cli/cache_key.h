#pragma once

#include <map>
#include <string>

#include "cli/file_facts.h"
#include "cli/project.h"
#include "engine/explore/prove.h"

// What a verdict depends on, beside what the runs' traces show.
namespace rerunproof::cli {

// Takes the variables that differ from one CI job or shell to the next out of the environment, while it exists. They
// are in no key, so no pipeline may see them. One that the config or the command names stays. No other thread may run.
class HiddenVariables {
 public:
  explicit HiddenVariables(const Project& project);
  HiddenVariables(const HiddenVariables&) = delete;
  HiddenVariables& operator=(const HiddenVariables&) = delete;
  ~HiddenVariables();

 private:
  std::map<std::string, std::string> hidden_;
};

// A SHA-256 of the version, the config, the options, the environment and the kind of machine. The budget and the
// number of jobs are left out, since neither changes a verdict that is complete. So is the depth, which two options may
// agree on.
std::string cache_key_of(const Project& project, const ProofOptions& options, bool is_redacted);

// Adds the files that the harness reads or runs for this config, which no trace shows.
void add_untraced_reads(QuestionLog& log, const Config& config);

// Why no verdict on this config can be kept, as the end of a sentence. Empty if one can.
std::string why_never_kept(const Config& config);

}  // namespace rerunproof::cli

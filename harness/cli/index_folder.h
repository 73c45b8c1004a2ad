#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/output_folder.h"
#include "reports/gate/index.h"

namespace rerunproof::cli {

// The pipelines that a folder's index.json lists. None if it has no index. Throws UsageError.
std::vector<IndexedPipeline> pipelines_listed_in(const std::filesystem::path& folder);

// For a command about one pipeline: if the baseline is a folder, the options then name that pipeline's report in it.
// `config` may be empty.
OutputOptions with_baseline_of(const std::string& config, OutputOptions options);

// The folder of --out for several pipelines: an ordinary output folder for each, beside one index.
class IndexFolder {
 public:
  // Removes every old verdict, as remove_old_verdict does. Throws UsageError for what concerns all the pipelines.
  IndexFolder(OutputOptions options, std::vector<IndexedPipeline> pipelines,
              const std::vector<std::string>& inputs = {});

  const OutputOptions& options() const { return options_; }
  const std::vector<IndexedPipeline>& pipelines() const { return index_.pipelines; }
  const OutputOptions& options_of(std::size_t pipeline) const { return outputs_.at(pipeline); }

  // Calls `publish`, which is to write that pipeline's report. What it throws becomes the pipeline's result, except
  // Cancelled.
  void settle(std::size_t pipeline, const std::function<void()>& publish);

  // Writes and prints the index, and returns the exit status.
  int publish() const;

 private:
  OutputOptions options_;
  Index index_;
  std::vector<OutputOptions> outputs_;
};

}  // namespace rerunproof::cli

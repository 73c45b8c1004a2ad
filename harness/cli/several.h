#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/run_project.h"

// `run` and `merge` for several pipelines. Both return the exit status.
namespace rerunproof::cli {

struct PlannedRun {
  Project project;
  ProofOptions options;
};

// Opens a config, and applies the command line to it. Throws UsageError.
using RunPlanner = std::function<PlannedRun(const std::string& config, const OutputOptions&)>;

// Checks one pipeline after another, each with all the jobs. Those that must run get equal shares of the budget. What
// one leaves goes to the rest, and what one overruns is taken from none.
int run_several(const std::vector<std::string>& paths, const OutputOptions& output, std::optional<Duration> budget,
                const RunChoices& choices, const RunPlanner& plan);

// Merges the report.json files of one pipeline's shards, and publishes the result.
using ShardMerger = std::function<int(const std::vector<std::string>& reports, const OutputOptions&)>;

// Each shard is a report.json, an index.json, or the folder of either.
int merge_one_or_several(const std::vector<std::string>& shards, const OutputOptions& output, const ShardMerger& merge);

}  // namespace rerunproof::cli

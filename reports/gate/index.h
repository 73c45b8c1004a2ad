#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

// The result of checking several pipelines with one command.
namespace rerunproof {

struct IndexedPipeline {
  std::string name;    // Of its folder, beside the index.
  std::string config;  // From the working folder.
  std::optional<Report> report;
  std::string error;       // Why it has no report.
  bool is_broken = false;  // That error is bad usage or a bad config, and not doubt.
};

struct Index {
  std::string harness_version;
  std::vector<IndexedPipeline> pipelines;
  std::string baseline;              // The folder, if one was given.
  std::vector<std::string> dropped;  // The configs that the baseline has, and this run does not.
};

// In the order in which one outranks another.
enum class IndexVerdict { Fail, Broken, Inconclusive, Pass };

IndexVerdict verdict_of(const IndexedPipeline& pipeline);
IndexVerdict verdict_of(const Index& index);
std::string index_verdict_name(IndexVerdict verdict);
int exit_status(IndexVerdict verdict);

// Whether a name can be that of a pipeline's folder, and stand in a link or a code span as it is.
bool is_pipeline_name(const std::string& name);

// The budget of the next of `sharing` pipelines, of which `waiting` have yet to run. No budget stops a clean run or a
// confirmation, so what an earlier pipeline overran is not taken from it.
Duration share_of_budget(Duration budget, Duration spent, std::ptrdiff_t sharing, std::ptrdiff_t waiting);

// The text of index.json. It names each report, and holds none.
std::string render_index_json(const Index& index);

// The pipelines, without their reports. Throws UsageError, naming `file`.
std::vector<IndexedPipeline> parse_index(std::string_view text, const std::string& file);

}  // namespace rerunproof
